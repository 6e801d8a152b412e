// Package forge opens, reads and answers pull requests on GitHub and GitLab. It goes through their own
// programs, gh and glab, which have the user's login.
package forge

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"

	"gatekeeper/internal/config"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// Shell is where a forge's program runs: for a run, in its checkout.
type Shell struct {
	Runner proc.Runner
	Dir    string
}

// Proposal asks for a pushed branch to be merged into another.
type Proposal struct {
	// Head is in the repository From, and Base in the repository Into. They differ for a fork.
	Head, Base  string
	From, Into  Repository
	Title, Body string
}

// PullRequest is one that has been opened. None of its methods tries again by itself: see BusyError.
type PullRequest interface {
	// Read returns all that it has now.
	Read(ctx context.Context) (record.PullRequest, error)
	// Log returns the end of a failed check's log, or "" if it has none.
	Log(ctx context.Context, check record.ForgeCheck) (string, error)
	SetBody(ctx context.Context, body string) error
	// Answer posts in a thread. Read then shows the comment as an answer.
	Answer(ctx context.Context, thread record.Thread, markdown string) error
}

// KindOf returns which forge has a repository, unless the config says.
func KindOf(settings config.PullRequest, repository Repository) string {
	if settings.Forge != "" {
		return settings.Forge
	}
	host := strings.ToLower(repository.Host)
	if strings.Contains(host, "gitlab") || host != "" && strings.HasSuffix(os.Getenv("GITLAB_HOST"), host) {
		return config.ForgeGitLab
	}
	return config.ForgeGitHub
}

// Program returns the name of the program for a kind of forge.
func Program(kind string) string {
	if kind == config.ForgeGitLab {
		return "glab"
	}
	return "gh"
}

// Check says whether a pull request can be opened from this machine.
func Check(kind string) error {
	name := map[string]string{config.ForgeGitHub: "GitHub", config.ForgeGitLab: "GitLab"}[kind]
	if _, err := proc.Find(Program(kind), ""); err != nil {
		return fmt.Errorf("--pr opens the pull request with %s's CLI, but %w; install it and run `%s auth login`",
			name, err, Program(kind))
	}
	return nil
}

// Open opens a pull request, or finds the one that is open for the same branches, and returns its address.
func Open(ctx context.Context, shell Shell, kind string, p Proposal) (string, error) {
	p.Title, p.Body = text.Line(p.Title, 200), WithSection("", p.Body)
	if kind == config.ForgeGitLab {
		return openOnGitLab(ctx, shell, p)
	}
	return openOnGitHub(ctx, shell, p)
}

var (
	gitLabPath = text.Pattern(`^/(.+)/-/merge_requests/(\d+)$`)
	gitHubPath = text.Pattern(`^/([^/]+)/([^/]+)/pull/(\d+)$`)
)

// At returns the pull request that has an address.
func At(shell Shell, address string) (PullRequest, error) {
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, fmt.Errorf("read the pull request's address: %w", err)
	}
	if m := gitLabPath().FindStringSubmatch(parsed.Path); m != nil {
		return &gitLab{api: gitLabAPI(shell, parsed.Host), project: projectPath(m[1]), number: m[2]}, nil
	}
	if m := gitHubPath().FindStringSubmatch(parsed.Path); m != nil {
		return &gitHub{api: gitHubAPI(shell, parsed.Host), owner: m[1], name: m[2], number: m[3]}, nil
	}
	return nil, fmt.Errorf("%s is not the address of a pull request on GitHub or GitLab", address)
}

// Repository is a repository's place on a forge. It is empty for a remote that is a folder.
type Repository struct {
	// Path is such as "team/app".
	Host, Path string
}

var scpAddress = text.Pattern(`^(?:[^@/]+@)?([^:/]+):(.+)$`)

// RepositoryAt reads a remote's URL.
func RepositoryAt(remote string) Repository {
	var r Repository
	parsed, err := url.Parse(remote)
	switch m := scpAddress().FindStringSubmatch(remote); {
	case err == nil && strings.HasPrefix(parsed.Scheme, "http"):
		r = Repository{parsed.Host, parsed.Path}
	case err == nil && parsed.Host != "":
		r = Repository{parsed.Hostname(), parsed.Path} // Its port is SSH's, and not the API's.
	case m != nil && !strings.Contains(remote, "://"):
		r = Repository{m[1], m[2]}
	}
	r.Path = strings.TrimSuffix(strings.Trim(r.Path, "/"), ".git")
	return r
}

func (p Proposal) isFromFork() bool {
	return p.From.Path != "" && !strings.EqualFold(p.From.Path, p.Into.Path)
}
