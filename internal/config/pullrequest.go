package config

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// PullRequest is the [pull_request] table.
type PullRequest struct {
	Forge    string   `toml:"forge"`    // "github" or "gitlab". If not set, a host is GitLab if its name says so or it is `GITLAB_HOST`.
	Allow    []string `toml:"allow"`    // Accounts whose comments are acted on, though they have no write access.
	Rounds   int      `toml:"rounds"`   // How many times a run that follows it may take up new work.
	MaxCost  float64  `toml:"max_cost"` // US dollars for those rounds; 0 is no cap.
	Interval Duration `toml:"interval"` // Between two looks at it.
}

// The values of pull_request.forge.
const (
	ForgeGitHub = "github"
	ForgeGitLab = "gitlab"
)

var defaultPullRequest = PullRequest{Rounds: 5, MaxCost: 20, Interval: Duration{30 * time.Second}}

func (p PullRequest) validate() error {
	switch {
	case !slices.Contains([]string{"", ForgeGitHub, ForgeGitLab}, p.Forge):
		return fmt.Errorf("pull_request.forge cannot be %q; give %q or %q", p.Forge, ForgeGitHub, ForgeGitLab)
	case p.Rounds < 1:
		return fmt.Errorf("pull_request.rounds is %d; it must be at least 1", p.Rounds)
	case !(p.MaxCost >= 0):
		return errors.New("pull_request.max_cost cannot be negative; give US dollars, or 0 for no cap")
	}
	return nil
}
