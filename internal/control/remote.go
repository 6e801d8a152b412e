package control

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// scpLike is git's short form for SSH, as in git@example.com:team/app.git.
var scpLike = text.Pattern(`^(\w[\w.+-]*@)?\w[\w.-]*:[^:-]`)

var scpWithPassword = text.Pattern(`^[^@/]*:[^@/]*@`)

func looksLikeURL(given string) bool {
	return strings.Contains(given, "://") || scpLike().MatchString(given)
}

// checkURL refuses one that holds a credential, or that git would take for a command.
func checkURL(given string) error {
	address, err := url.Parse(given)
	switch schemed := strings.Contains(given, "://"); {
	case strings.ContainsFunc(given, unicode.IsControl):
	case !schemed && scpLike().MatchString(given) && !scpWithPassword().MatchString(given):
		return nil
	case !schemed, err != nil, !slices.Contains([]string{"https", "http", "ssh", "git", "file"}, address.Scheme), strings.HasPrefix(address.Host, "-"):
	case holdsCredential(address):
		return invalid("the repository's URL holds a user name, a password or a query, and would put it in the database; leave that out, and give each worker a git credential helper or an SSH key")
	default:
		return nil
	}
	return invalid("that is not a repository's URL; give one such as https://example.com/team/app.git or git@example.com:team/app.git")
}

func holdsCredential(address *url.URL) bool {
	_, password := address.User.Password()
	return password || address.RawQuery != "" || address.User != nil && address.Scheme != "ssh"
}

// remoteURL returns the URL that a person means by a URL, one of the checkout's remotes, or a path.
func (p *Project) remoteURL(ctx context.Context, given string) (string, error) {
	dir := p.dir
	if p.Repo != nil && !looksLikeURL(given) {
		if configured, err := p.Repo.Run(ctx, "config", "--get", "remote."+given+".url"); err == nil {
			given, dir = configured, p.Repo.Root
			// The user's own login is not the workers'.
			if address, err := url.Parse(given); err == nil && strings.HasPrefix(address.Scheme, "http") {
				address.User = nil
				given = address.String()
			}
		}
	}
	if looksLikeURL(given) {
		return strings.TrimRight(given, "/"), checkURL(given)
	}
	folder := given
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(dir, folder)
	}
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return "", invalid("%q is not a URL, a remote of this checkout or a folder; give a URL such as git@example.com:team/app.git", given)
	}
	return (&url.URL{Scheme: "file", Path: filepath.Clean(folder)}).String(), nil
}

// remotePlanName returns a plan's path within a remote. Only a worker can tell whether it is there.
func (p *Project) remotePlanName(given string) (string, error) {
	name := path.Clean(given)
	if p.Repo != nil {
		if here := p.PlanName(given); exists(plan.File(p.Repo.Root, here)) {
			name = here
		}
	}
	if !filepath.IsLocal(name) || !plan.IsMarkdown(name) {
		return "", invalid("%q cannot be a plan in a remote repository; give a markdown file's path from its root, such as docs/plans/search.md", given)
	}
	return name, nil
}

// draftRemoteJob describes a new run that a worker will make a clone for.
func (p *Project) draftRemoteJob(ctx context.Context, ref PlanRef, order record.Order) (*record.Job, error) {
	if order.Merge || order.Worktree {
		return nil, invalid("a run of a remote repository has a clone of its own and stays on its branch; leave out --merge and --worktree, or use --pr")
	}
	address, urlErr := p.remoteURL(ctx, ref.Remote)
	name, nameErr := p.remotePlanName(ref.Plan)
	if err := cmp.Or(urlErr, nameErr); err != nil {
		return nil, err
	}
	for _, branch := range []string{order.Branch, order.Base} {
		if branch == "" {
			continue
		}
		if err := workspace.CheckBranchName(ctx, &git.Repo{Root: "/"}, branch); err != nil {
			return nil, invalid("%w", err)
		}
	}
	// Every clone of a remote has the same id, so that its runs learn from one another.
	job := &record.Job{Origin: address, Clone: "remote-" + store.RepositoryID(address), Plan: name, Title: name, Order: order}
	nameRun(job)
	return job, nil
}

// unfinishedOn returns the id of the run, if any, that has yet to finish a new job's plan on its branch.
// A second one would commit the same steps again.
func (p *Project) unfinishedOn(ctx context.Context, job *record.Job) (string, error) {
	if job.Order.Branch == "" || job.Order.Again {
		return "", nil
	}
	// Jobs are read before runs, so that one that starts meanwhile is found among one or the other.
	jobs, jobsErr := p.Store.UnstartedJobs(ctx, job.Origin)
	runs, err := p.Store.Runs(ctx, store.Filter{Clone: job.Clone, Plan: job.Plan, Unfinished: true})
	if err := cmp.Or(jobsErr, err); err != nil {
		return "", err
	}
	if i := slices.IndexFunc(runs, func(r *record.Run) bool { return r.Branch == job.Branch }); i >= 0 {
		return runs[i].ID, nil
	}
	// One that could not start may have been given a wrong base, which only a new job can put right.
	if i := slices.IndexFunc(jobs, func(j *record.Job) bool {
		return j.Plan == job.Plan && j.Branch == job.Branch && (j.State.Active() || j.State == record.RunPaused)
	}); i >= 0 {
		return jobs[i].RunID, nil
	}
	return "", nil
}

// nameRun gives a job the id of a new run, and in a remote that run's branch.
func nameRun(job *record.Job) {
	if job.RunID = newRunID(); job.IsRemote() {
		job.Branch = cmp.Or(job.Order.Branch, fmt.Sprintf("%s-%s", branchFor(job.Plan), job.RunID))
		job.Checkout = remoteLane(job.Origin, job.Branch)
	}
}

func remoteLane(address, branch string) string { return address + "#" + branch }
