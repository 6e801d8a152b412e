package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

func (c *Config) validate() error {
	if err := cmp.Or(c.Agent.checkKind("agent"), c.Reviewer().checkKind("review")); err != nil {
		return err
	}
	if err := c.Agent.checkBilling(); err != nil {
		return err
	}
	switch {
	case len(c.Agent.Command) > 0 && c.Agent.Command[0] == "":
		return errors.New("agent.command starts with an empty string; name a program")
	case c.Review.Rounds < 1:
		return fmt.Errorf("review.rounds is %d; it must be at least 1", c.Review.Rounds)
	case !slices.Contains([]string{ProofFlag, ProofRequire, ProofOff}, c.Guards.Proof):
		return fmt.Errorf("guards.proof cannot be %q; give %q, %q or %q", c.Guards.Proof, ProofFlag, ProofRequire, ProofOff)
	case !(c.Guards.MaxFileMB >= 0):
		return errors.New("guards.max_file_mb cannot be negative; give megabytes, or 0 for no limit")
	case c.Run.Attempts < 1:
		return fmt.Errorf("run.attempts is %d; it must be at least 1", c.Run.Attempts)
	}
	if err := c.Run.checkCaps(); err != nil {
		return err
	}
	for _, pattern := range slices.Concat(c.Guards.Allow, c.Guards.Protected) {
		if !doublestar.ValidatePattern(pattern) {
			return fmt.Errorf(`[guards] has the pattern %q, which is not valid; write one such as "migrations/**"`, pattern)
		}
	}
	for _, pattern := range c.Worktree.Copy {
		if !filepath.IsLocal(pattern) {
			return fmt.Errorf("worktree.copy has %q, which is outside the checkout; give a path relative to its root", pattern)
		}
	}
	if err := c.Sandbox.validate(); err != nil {
		return err
	}
	if err := c.PullRequest.validate(); err != nil {
		return err
	}
	var names []string
	for i := range c.Gates {
		g := &c.Gates[i]
		g.Name = cmp.Or(g.Name, g.Run)
		switch {
		case strings.TrimSpace(g.Run) == "":
			return fmt.Errorf(`[[gate]] number %d has no command; add one, such as run = "make test"`, i+1)
		case !slices.Contains([]string{"", "build", "lint", "test"}, g.Kind):
			return fmt.Errorf(`gate %q has kind %q; use "build", "lint" or "test"`, g.Name, g.Kind)
		case slices.Contains(names, g.Name):
			return fmt.Errorf("two gates are named %q; give each its own name", g.Name)
		case g.Dir != "" && !filepath.IsLocal(g.Dir):
			return fmt.Errorf("gate %q has dir %q, which is outside the checkout; give a folder relative to its root",
				g.Name, g.Dir)
		}
		names = append(names, g.Name)
	}
	return cmp.Or(c.Replan.validate(), c.Index.validate(), c.Context.validate(), validateServers(c.MCP),
		validateServices(c.Services))
}
