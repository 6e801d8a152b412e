package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"gatekeeper/internal/record"
)

type gitLab struct {
	api
	// project is a path in the API.
	project, number string
}

func gitLabAPI(shell Shell, host string) api {
	return api{
		Shell: shell, program: "glab", env: []string{"GITLAB_HOST=" + host, "GLAB_CHECK_UPDATE=false", "NO_COLOR=1"},
	}
}

func projectPath(project string) string { return "projects/" + url.PathEscape(project) }

type mergeRequest struct {
	State, Description string
	SHA                record.CommitID
	URL                string `json:"web_url"`
	SourceProject      int    `json:"source_project_id"`
	HasConflicts       bool   `json:"has_conflicts"`
	Author             account
	Pipeline           *pipeline `json:"head_pipeline"`
}

type account struct {
	ID       int
	Username string
}

type pipeline struct {
	ID          int
	Project     int `json:"project_id"`
	SHA         record.CommitID
	Ref, Status string
	URL         string `json:"web_url"`
}

func openOnGitLab(ctx context.Context, shell Shell, p Proposal) (string, error) {
	if p.From.Path == "" || p.Into.Path == "" {
		return "", &RefusedError{Output: "the remote's URL names no project on GitLab; correct it, or pull_request.forge"}
	}
	a := gitLabAPI(shell, p.Into.Host)
	var projects [2]struct{ ID int }
	for i, repository := range []Repository{p.From, p.Into} {
		var err error
		projects[i], err = call[struct{ ID int }](ctx, a, http.MethodGet, projectPath(repository.Path), nil)
		if err != nil {
			return "", err
		}
	}
	from, into := projects[0].ID, projects[1].ID
	filter := url.Values{"state": {"opened"}, "source_branch": {p.Head}, "target_branch": {p.Base}, "per_page": {"100"}}
	open, err := call[[]mergeRequest](ctx, a, http.MethodGet, projectPath(p.Into.Path)+"/merge_requests?"+filter.Encode(), nil)
	if err != nil {
		return "", err
	}
	if i := slices.IndexFunc(open, func(mr mergeRequest) bool { return mr.SourceProject == from }); i >= 0 {
		return open[i].URL, nil
	}
	made, err := call[mergeRequest](ctx, a, http.MethodPost, projectPath(p.From.Path)+"/merge_requests", map[string]any{
		"source_branch": p.Head, "target_branch": p.Base, "target_project_id": into, "title": p.Title, "description": p.Body,
	})
	return made.URL, err
}

func (g *gitLab) path(rest string) string { return g.project + "/merge_requests/" + g.number + rest }

func (g *gitLab) Read(ctx context.Context) (pr record.PullRequest, err error) {
	found, err := call[mergeRequest](ctx, g.api, http.MethodGet, g.path(""), nil)
	if err != nil {
		return pr, err
	}
	pr = record.PullRequest{
		State: record.PullRequestOpen, Head: found.SHA, Body: found.Description, Conflicts: found.HasConflicts,
	}
	if state := record.PullRequestState(found.State); state == record.PullRequestMerged ||
		state == record.PullRequestClosed {
		pr.State = state
		return pr, nil
	}
	if pr.Checks, err = g.checks(ctx, found); err != nil {
		return pr, err
	}
	pr.Threads, err = g.threads(ctx, found.Author)
	return pr, err
}

// pipelineStates lacks the many in which a pipeline has yet to end.
var pipelineStates = map[string]record.CheckState{
	"success": record.CheckPassed, "skipped": record.CheckPassed, "failed": record.CheckFailed,
	"canceled": record.CheckStalled, "manual": record.CheckStalled,
}

// checks returns the jobs that have failed the pipeline, and the pipeline itself unless they say all.
func (g *gitLab) checks(ctx context.Context, mr mergeRequest) (checks []record.ForgeCheck, err error) {
	p := mr.Pipeline
	if p == nil {
		return nil, nil
	}
	if current, err := g.isOfHead(ctx, mr); err != nil || !current {
		return nil, err
	}
	type job struct {
		ID           int
		Name, Status string
		AllowFailure bool   `json:"allow_failure"`
		Reason       string `json:"failure_reason"`
		URL          string `json:"web_url"`
	}
	all, err := pages[[]job](ctx, g.api, fmt.Sprintf("projects/%d/pipelines/%d/jobs", p.Project, p.ID))
	for _, j := range slices.Concat(all...) {
		if j.Status == "failed" && !j.AllowFailure {
			checks = append(checks, record.ForgeCheck{
				Name: j.Name, State: record.CheckFailed, URL: j.URL, Details: j.Reason,
				LogPath: fmt.Sprintf("projects/%d/jobs/%d/trace", p.Project, j.ID),
			})
		}
	}
	if state := cmp.Or(pipelineStates[p.Status], record.CheckPending); state != record.CheckFailed || len(checks) == 0 {
		checks = append(checks, record.ForgeCheck{Name: "pipeline", State: state, URL: p.URL})
	}
	return checks, err
}

// isOfHead is false just after a push, while the latest pipeline is still that of the commit before.
func (g *gitLab) isOfHead(ctx context.Context, mr mergeRequest) (bool, error) {
	p := mr.Pipeline
	if p.SHA == mr.SHA || !strings.HasSuffix(p.Ref, "/merge") {
		return p.SHA == mr.SHA, nil
	}
	// This kind of pipeline runs on a merge of the head with the base.
	type commit struct {
		Parents []record.CommitID `json:"parent_ids"`
	}
	merge, err := call[commit](ctx, g.api, http.MethodGet, fmt.Sprintf("projects/%d/repository/commits/%s",
		p.Project, p.SHA), nil)
	return slices.Contains(merge.Parents, mr.SHA), err
}

func (g *gitLab) threads(ctx context.Context, opener account) (threads []record.Thread, err error) {
	type discussion struct {
		ID    string
		Notes []struct {
			Body                         string
			Author                       account
			System, Resolvable, Resolved bool
			// Internal notes are hidden from some who can read the commits that would come of them.
			Internal bool
			Position struct {
				Path    string `json:"new_path"`
				NewLine int    `json:"new_line"`
				OldLine int    `json:"old_line"`
			}
		}
	}
	all, err := pages[[]discussion](ctx, g.api, g.path("/discussions"))
	if err != nil {
		return nil, err
	}
	writers := map[int]bool{}
	for _, d := range slices.Concat(all...) {
		if len(d.Notes) == 0 || !d.Notes[0].Resolvable || d.Notes[0].Internal {
			continue
		}
		first := d.Notes[0]
		thread := record.Thread{
			ID:       d.ID,
			File:     first.Position.Path,
			Line:     cmp.Or(first.Position.NewLine, first.Position.OldLine),
			Resolved: first.Resolved,
		}
		for _, note := range d.Notes {
			if note.System {
				continue
			}
			canWrite, err := g.canWrite(ctx, note.Author, writers)
			if err != nil {
				return nil, err
			}
			thread.Comments = append(thread.Comments, record.Comment{
				Author: note.Author.Username, CanWrite: canWrite, Body: note.Body,
				IsAnswer: (canWrite || note.Author == opener) && isAnswer(d.ID, note.Body),
			})
		}
		threads = append(threads, thread)
	}
	return threads, nil
}

// developerAccess is the lowest level that can push.
const developerAccess = 30

// canWrite keeps what it learns in known.
func (g *gitLab) canWrite(ctx context.Context, who account, known map[int]bool) (bool, error) {
	if can, asked := known[who.ID]; asked {
		return can, nil
	}
	type membership struct {
		Level int `json:"access_level"`
	}
	member, err := call[membership](ctx, g.api, http.MethodGet, fmt.Sprintf("%s/members/all/%d", g.project, who.ID), nil)
	if err != nil && !wasRefusedWith(err, http.StatusNotFound, http.StatusForbidden) {
		return false, err
	}
	known[who.ID] = member.Level >= developerAccess
	return known[who.ID], nil
}

func (g *gitLab) Log(ctx context.Context, check record.ForgeCheck) (string, error) {
	return g.log(ctx, check)
}

func (g *gitLab) SetBody(ctx context.Context, body string) error {
	_, err := g.request(ctx, http.MethodPut, g.path(""), map[string]string{"description": body})
	return err
}

func (g *gitLab) Answer(ctx context.Context, thread record.Thread, markdown string) error {
	path := g.path("/discussions/" + url.PathEscape(thread.ID) + "/notes")
	_, err := g.request(ctx, http.MethodPost, path, map[string]string{"body": asAnswer(thread.ID, markdown)})
	return err
}
