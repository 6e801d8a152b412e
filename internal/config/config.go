// Package config reads gatekeeper's settings and says where its own files live.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"
	"github.com/bmatcuk/doublestar/v4"

	"gatekeeper/internal/text"
)

// ProjectFile is the repository's config, relative to the checkout's root.
const ProjectFile = ".gatekeeper/config.toml"

// The kinds of agent.
const (
	KindClaude  = "claude"
	KindCommand = "command"
)

// Config is every setting, with defaults filled in.
type Config struct {
	Agent    Agent       `toml:"agent"`
	Run      Run         `toml:"run"`
	Gates    []Gate      `toml:"gate"`
	Guards   Guards      `toml:"guards"`
	Review   Review      `toml:"review"`
	Assess   Assess      `toml:"assess"`
	Replan   Replan      `toml:"replan"`
	Worktree Worktree    `toml:"worktree"`
	Context  Context     `toml:"context"`
	MCP      []MCPServer `toml:"mcp"`
	Index    Index       `toml:"index"`
	Notify   Notify      `toml:"notify"`
}

// Agent is the [agent] table.
type Agent struct {
	Kind               string   `toml:"kind"`
	Preset             string   `toml:"preset"`
	Command            []string `toml:"command"`
	Model              string   `toml:"model"`
	Models             []string `toml:"models"`
	Args               []string `toml:"args"`
	Timeout            Duration `toml:"timeout"`
	IdleTimeout        Duration `toml:"idle_timeout"`
	Sandbox            bool     `toml:"sandbox"`
	AllowSharedChanges bool     `toml:"allow_shared_changes"`
}

// Run is the [run] table.
type Run struct {
	Attempts    int      `toml:"attempts"`
	MaxCost     float64  `toml:"max_cost"`
	MaxStepCost float64  `toml:"max_step_cost"`
	MaxBackoff  Duration `toml:"max_backoff"`
}

// Gate is one [[gate]] table.
type Gate struct {
	Name     string   `toml:"name"`
	Run      string   `toml:"run"`
	Dir      string   `toml:"dir"`
	Timeout  Duration `toml:"timeout"`
	Kind     string   `toml:"kind"`
	Baseline bool     `toml:"baseline"`
	JUnit    string   `toml:"junit"`
}

// Guards is the [guards] table.
type Guards struct {
	Tests     bool     `toml:"tests"`
	Secrets   bool     `toml:"secrets"`
	Notices   bool     `toml:"notices"`
	MaxFileMB float64  `toml:"max_file_mb"`
	Allow     []string `toml:"allow"`
	Protected []string `toml:"protected"`
}

// Review is the [review] table.
type Review struct {
	Enabled bool     `toml:"enabled"`
	Rounds  int      `toml:"rounds"`
	Kind    string   `toml:"kind"`
	Preset  string   `toml:"preset"`
	Command []string `toml:"command"`
	Model   string   `toml:"model"`
	Args    []string `toml:"args"`
}

// Reviewer returns the settings of the agent that reviews: the [agent]'s, but for what [review] sets.
func (c Config) Reviewer() Agent {
	a := c.Agent
	a.become(c.Review.Kind, c.Review.Preset, c.Review.Command)
	a.Model = cmp.Or(c.Review.Model, a.Model)
	if c.Review.Command != nil {
		a.Command, a.Args = c.Review.Command, nil
	}
	if c.Review.Args != nil {
		a.Args = c.Review.Args
	}
	return a
}

// Worktree is the [worktree] table.
type Worktree struct {
	Copy    []string `toml:"copy"`
	Setup   string   `toml:"setup"`
	Timeout Duration `toml:"timeout"`
}

// Notify is the [notify] table.
type Notify struct {
	URLs    []string `toml:"urls"`
	Command []string `toml:"command"`
}

// Duration is a positive length of time, written as "90s" or "1h30m".
type Duration struct{ time.Duration }

// UnmarshalText refuses bare numbers, whose unit would be a guess.
func (d *Duration) UnmarshalText(written []byte) error {
	parsed, err := time.ParseDuration(string(written))
	if err != nil || parsed <= 0 {
		return fmt.Errorf("%q is not a length of time; write one such as \"90s\", \"10m\" or \"1h30m\"", written)
	}
	d.Duration = parsed
	return nil
}

// Defaults returns the settings in force when no file sets any.
func Defaults() Config {
	return Config{
		Agent:    Agent{Kind: KindClaude, Timeout: Duration{time.Hour}, IdleTimeout: Duration{15 * time.Minute}},
		Run:      Run{Attempts: 3, MaxBackoff: Duration{2 * time.Hour}},
		Guards:   Guards{Tests: true, Secrets: true, Notices: true, MaxFileMB: 5},
		Review:   Review{Rounds: 3},
		Replan:   defaultReplan,
		Context:  defaultContext,
		Index:    DefaultIndex(),
		Worktree: Worktree{Timeout: Duration{30 * time.Minute}},
	}
}

// Source is the text of one config file. A file that does not exist has none.
type Source struct {
	Path, Text string
}

// Files returns the paths of the user's config and a checkout's, in that order.
func Files(home Home, root string) (user, project string) {
	return home.ConfigFile(), filepath.Join(root, ProjectFile)
}

// Read returns a config file's text.
func Read(path string) (Source, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Source{}, fmt.Errorf("read the config: %w", err)
	}
	return Source{Path: path, Text: text.Decode(data)}, nil
}

// Load reads the settings of a checkout.
func Load(home Home, root string) (Config, error) {
	userFile, projectFile := Files(home, root)
	user, userErr := Read(userFile)
	project, projectErr := Read(projectFile)
	if err := cmp.Or(userErr, projectErr); err != nil {
		return Config{}, err
	}
	return Parse(user, project)
}

// Parse lays each source over the ones before it.
func Parse(sources ...Source) (Config, error) {
	c := Defaults()
	for _, source := range sources {
		if err := c.overlay(source.Text); err != nil {
			return Config{}, fmt.Errorf("%s: %w", source.Path, err)
		}
	}
	if err := cmp.Or(c.Agent.checkProgram("agent"), c.Reviewer().checkProgram("review")); err != nil {
		return Config{}, err
	}
	return c, nil
}

func (c *Config) overlay(source string) error {
	// Decoded twice: alone, to learn what this file sets, and then over the earlier files.
	var alone Config
	meta, err := toml.Decode(source, &alone)
	if err != nil {
		return explain(err)
	}
	if unknown := meta.Undecoded(); len(unknown) > 0 {
		return unknownKey(unknown[0])
	}
	c.Agent.become(alone.Agent.Kind, alone.Agent.Preset, alone.Agent.Command)
	if meta.IsDefined("gate") {
		c.Gates = nil
	}
	if meta.IsDefined("mcp") {
		c.MCP = nil
	}
	if _, err := toml.Decode(source, c); err != nil {
		return explain(err)
	}
	return c.validate()
}

func (c *Config) validate() error {
	if err := cmp.Or(c.Agent.checkKind("agent"), c.Reviewer().checkKind("review")); err != nil {
		return err
	}
	switch {
	case len(c.Agent.Command) > 0 && c.Agent.Command[0] == "":
		return errors.New("agent.command starts with an empty string; name a program")
	case c.Review.Rounds < 1:
		return fmt.Errorf("review.rounds is %d; it must be at least 1", c.Review.Rounds)
	case !(c.Guards.MaxFileMB >= 0):
		return errors.New("guards.max_file_mb cannot be negative; give megabytes, or 0 for no limit")
	case c.Run.Attempts < 1:
		return fmt.Errorf("run.attempts is %d; it must be at least 1", c.Run.Attempts)
	case !(c.Run.MaxCost >= 0 && c.Run.MaxStepCost >= 0):
		return errors.New("run.max_cost and run.max_step_cost cannot be negative; give US dollars, or 0 for no cap")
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
			return fmt.Errorf("gate %q has dir %q, which is outside the checkout; give a folder relative to its root", g.Name, g.Dir)
		}
		names = append(names, g.Name)
	}
	return cmp.Or(c.Replan.validate(), c.Index.validate(), c.Context.validate(), validateServers(c.MCP))
}
