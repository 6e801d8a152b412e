package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

type gitHub struct {
	api
	owner, name, number string
}

func gitHubAPI(shell Shell, host string) api {
	return api{Shell: shell, program: "gh", env: append([]string{"GH_HOST=" + host}, plainGh...)}
}

// plainGh keeps the user's settings for a terminal out of what gh prints.
var plainGh = []string{"GH_NO_UPDATE_NOTIFIER=1", "GH_FORCE_TTY=", "CLICOLOR_FORCE=0", "GH_DEBUG="}

var pullRequestURL = text.Pattern(`https?://\S+/pull/\d+`)

// openOnGitHub leaves it to gh to choose the repository, as the user has set it up to.
func openOnGitHub(ctx context.Context, shell Shell, p Proposal) (string, error) {
	head := p.Head
	if owner, _, _ := strings.Cut(p.From.Path, "/"); p.isFromFork() {
		head = owner + ":" + head
	}
	output := proc.NewExcerpt(8 << 10)
	end, err := shell.Runner.Run(ctx, proc.Spec{
		Argv: []string{"gh", "pr", "create", "--head=" + head, "--base=" + p.Base, "--title=" + p.Title, "--body-file=-"},
		Dir:  shell.Dir, Env: plainGh, Stdin: strings.NewReader(p.Body),
		Stdout: output, Stderr: output, Timeout: 5 * time.Minute,
	})
	if err != nil {
		return "", err
	}
	if end.Ending == proc.Cancelled {
		return "", context.Cause(ctx)
	}
	// gh also prints the address when it fails because the pull request is already open.
	if address := pullRequestURL().FindString(text.Clean(output.String())); address != "" {
		return address, nil
	}
	return "", &RefusedError{Output: output.String()}
}

func (g *gitHub) path(rest string) string { return "repos/" + g.owner + "/" + g.name + "/" + rest }

func (g *gitHub) Read(ctx context.Context) (pr record.PullRequest, err error) {
	type pull struct {
		State, Body string
		Merged      bool
		Mergeable   *bool // It is null while GitHub works that out.
		Head        struct{ SHA record.CommitID }
	}
	found, err := call[pull](ctx, g.api, http.MethodGet, g.path("pulls/"+g.number), nil)
	if err != nil {
		return pr, err
	}
	pr = record.PullRequest{State: record.PullRequestOpen, Head: found.Head.SHA, Body: found.Body}
	switch {
	case found.Merged:
		pr.State = record.PullRequestMerged
		return pr, nil
	case found.State == "closed":
		pr.State = record.PullRequestClosed
		return pr, nil
	}
	pr.Conflicts = found.Mergeable != nil && !*found.Mergeable
	runs, err := g.checkRuns(ctx, pr.Head)
	if err != nil {
		return pr, err
	}
	statuses, err := g.statuses(ctx, pr.Head)
	if err != nil {
		return pr, err
	}
	pr.Checks = slices.Concat(runs, statuses)
	pr.Threads, err = g.threads(ctx)
	return pr, err
}

// gitHubStates has the conclusions of check runs, and the states of commit statuses. Any other needs a person.
var gitHubStates = map[string]record.CheckState{
	"": record.CheckPending, "pending": record.CheckPending,
	"success": record.CheckPassed, "neutral": record.CheckPassed, "skipped": record.CheckPassed,
	"failure": record.CheckFailed, "error": record.CheckFailed, "timed_out": record.CheckFailed,
}

func (g *gitHub) checkRuns(ctx context.Context, head record.CommitID) (checks []record.ForgeCheck, err error) {
	type run struct {
		ID               int64
		Name, Conclusion string
		URL              string `json:"html_url"`
		App              struct{ Slug string }
		Output           struct{ Title, Summary, Text string }
	}
	type page struct {
		Runs []run `json:"check_runs"`
	}
	all, err := pages[page](ctx, g.api, g.path("commits/"+string(head)+"/check-runs"))
	var runs []run
	for _, p := range all {
		runs = append(runs, p.Runs...)
	}
	for _, r := range runs {
		// A workflow that is started again cancels its jobs, and GitHub lists both sets.
		isLater := func(other run) bool { return other.Name == r.Name && other.ID > r.ID }
		if r.Conclusion == "cancelled" && slices.ContainsFunc(runs, isLater) {
			continue
		}
		check := record.ForgeCheck{
			Name: r.Name, State: cmp.Or(gitHubStates[r.Conclusion], record.CheckStalled), URL: r.URL,
			Details: strings.TrimSpace(r.Output.Title + "\n" + r.Output.Summary + "\n" + r.Output.Text),
		}
		if r.App.Slug == "github-actions" {
			check.LogPath = g.path(fmt.Sprintf("actions/jobs/%d/logs", r.ID))
		}
		checks = append(checks, check)
	}
	return checks, err
}

// statuses are how CI services other than apps report.
func (g *gitHub) statuses(ctx context.Context, head record.CommitID) (checks []record.ForgeCheck, err error) {
	type page struct {
		Statuses []struct {
			Context, State, Description string
			URL                         string `json:"target_url"`
		}
	}
	all, err := pages[page](ctx, g.api, g.path("commits/"+string(head)+"/status"))
	for _, p := range all {
		for _, s := range p.Statuses {
			state := cmp.Or(gitHubStates[s.State], record.CheckStalled)
			checks = append(checks, record.ForgeCheck{Name: s.Context, State: state, URL: s.URL, Details: s.Description})
		}
	}
	return checks, err
}

func (g *gitHub) Log(ctx context.Context, check record.ForgeCheck) (string, error) {
	return g.log(ctx, check)
}

func (g *gitHub) SetBody(ctx context.Context, body string) error {
	_, err := g.request(ctx, http.MethodPatch, g.path("pulls/"+g.number), map[string]string{"body": body})
	return err
}
