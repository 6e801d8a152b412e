package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gatekeeper/internal/plan"
	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
)

// confine returns the name, from the checkout's root and with links followed, of a path that exists
// inside the checkout and outside its git folder.
func (p *Project) confine(given string) (string, error) {
	outside := invalid("%s leads out of the repository; choose a path inside %s", given, p.Repo.Root)
	file := given
	if !filepath.IsAbs(file) {
		file = filepath.Join(p.Repo.Root, file)
	}
	inside := func(file string) (string, bool) {
		name, err := filepath.Rel(p.Repo.Root, file)
		return name, err == nil && filepath.IsLocal(name) && !slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git")
	}
	resolved, err := filepath.EvalSymlinks(file)
	if err != nil {
		if _, ok := inside(file); !ok {
			return "", outside
		}
		return "", notFound("there is no %s in this repository; check the path", given)
	}
	name, ok := inside(resolved)
	if !ok {
		return "", outside
	}
	return name, nil
}

// confinePlan also keeps the checkout's other files, such as .env, from being shown as plans.
func (p *Project) confinePlan(given string) (string, error) {
	name, err := p.confine(given)
	if err == nil && !plan.IsMarkdown(name) {
		return "", invalid("%q is not a markdown file; choose a plan whose name ends in .md", given)
	}
	return name, err
}

// Plans returns a repository's plans: those that are found, and any other that is queued or has an
// unfinished run.
func (g *Registry) Plans(ctx context.Context, repositoryID string) ([]PlanProgress, error) {
	if repository, err := g.Repository(ctx, repositoryID); err != nil || repository.Remote {
		return nil, err
	}
	p, err := g.project(ctx, repositoryID)
	if err != nil {
		return nil, err
	}
	unfinished, runsErr := p.runs(ctx, store.Filter{Unfinished: true})
	jobs, jobsErr := p.unstartedJobs(ctx)
	if err := cmp.Or(runsErr, jobsErr); err != nil {
		return nil, err
	}
	candidates := plan.Discover(p.Repo.Root)
	for _, r := range unfinished {
		candidates = append(candidates, r.Plan)
	}
	for _, job := range jobs {
		candidates = append(candidates, job.Plan)
	}
	var names []string
	for _, candidate := range candidates {
		if name, err := p.confinePlan(candidate); err == nil && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	plans, err := p.progressOf(ctx, names, StartOptions{}, p.readableCheckpoint())
	for i := range plans {
		err = cmp.Or(err, p.overlayJob(ctx, &plans[i], jobs))
	}
	return plans, err
}

// overlayJob shows a plan whose run is in the queue as pending.
func (p *Project) overlayJob(ctx context.Context, pp *PlanProgress, unstarted []*record.Job) error {
	if i := slices.IndexFunc(unstarted, func(j *record.Job) bool { return j.Plan == pp.Name && j.State.Active() }); i >= 0 {
		pp.Run = standingOfJob(unstarted[i]).Run
	} else if pp.Run != nil {
		job, err := p.Store.Job(ctx, pp.Run.ID)
		showQueued(pp.Run, job)
		return err
	}
	return nil
}

// PlansStamp changes whenever a plan file in any of the repositories does. It starts no process.
func PlansStamp(repositories []Repository) string {
	var stamp strings.Builder
	for _, repository := range repositories {
		if repository.Remote {
			continue
		}
		for _, name := range plan.Discover(repository.Path) {
			if info, err := os.Stat(plan.File(repository.Path, name)); err == nil {
				fmt.Fprintln(&stamp, name, info.Size(), info.ModTime().UnixNano())
			}
		}
	}
	return stamp.String()
}

// Prospect is a preview, with where its run would take place.
type Prospect struct {
	Preview
	Repository Repository
	// Branch is empty on a detached HEAD.
	Branch string
	// Finished says that only a run that ignores earlier progress has anything to do.
	Finished bool
}

// Preview works out a run without starting anything.
func (g *Registry) Preview(ctx context.Context, repositoryID, planPath string) (Prospect, error) {
	p, err := g.project(ctx, repositoryID)
	if err != nil {
		return Prospect{}, err
	}
	name, err := p.confinePlan(planPath)
	if err != nil {
		return Prospect{}, err
	}
	preview, err := p.Preview(ctx, plan.File(p.Repo.Root, name), StartOptions{})
	if err != nil {
		return Prospect{}, invalid("%w", err)
	}
	head, headErr := p.Repo.Head(ctx)
	jobs, jobsErr := p.unstartedJobs(ctx)
	if err := cmp.Or(headErr, jobsErr, p.overlayJob(ctx, &preview.PlanProgress, jobs)); err != nil {
		return Prospect{}, err
	}
	prospect := Prospect{Preview: preview, Repository: RepositoryAt(p.Repo.Root), Branch: head.Branch}
	if preview.Run == nil {
		err = p.checkWorkRemains(ctx, &record.Run{Plan: name, Branch: head.Branch}, preview.Plan, head.Commit, StartOptions{})
		if _, prospect.Finished = errors.AsType[*FinishedError](err); prospect.Finished {
			err = nil
		}
	}
	return prospect, err
}

// Finished reports whether a plan has no step left to do, and no run under way.
func (pp PlanProgress) Finished() bool { return pp.Err == nil && pp.Run == nil && isFinished(pp.Steps) }

// Entry is a folder or a markdown file.
type Entry struct {
	Name   string `json:"name"`
	Path   string `json:"path"`
	Folder bool   `json:"folder"`
}

// Browse lists the folders and then the markdown files in one of a repository's folders.
func (g *Registry) Browse(ctx context.Context, repositoryID, folder string) ([]Entry, error) {
	p, err := g.project(ctx, repositoryID)
	if err != nil {
		return nil, err
	}
	if folder, err = p.confine(folder); err != nil {
		return nil, err
	}
	found, err := os.ReadDir(filepath.Join(p.Repo.Root, folder))
	if err != nil {
		return nil, invalid("cannot list %s: %w; choose a folder", folder, errors.Unwrap(err))
	}
	var folders, files []Entry
	for _, one := range found {
		entry := Entry{Name: one.Name(), Path: path.Join(folder, one.Name())}
		target, err := p.confine(entry.Path)
		if err != nil {
			continue
		}
		if info, err := os.Stat(filepath.Join(p.Repo.Root, target)); err == nil && info.IsDir() {
			entry.Folder = true
			folders = append(folders, entry)
		} else if plan.IsMarkdown(target) {
			files = append(files, entry)
		}
	}
	return append(folders, files...), nil
}

// CreatePlan writes a new plan among a repository's own, and returns its path. With no file name,
// it is named after its title.
func (g *Registry) CreatePlan(ctx context.Context, repositoryID, fileName, content string) (string, error) {
	p, err := g.project(ctx, repositoryID)
	if err != nil {
		return "", err
	}
	if strings.ContainsAny(fileName, "/\\\x00") || strings.HasPrefix(fileName, ".") {
		return "", invalid("%q cannot be a plan's file name; give one such as add-search.md, with no folder", fileName)
	}
	if strings.ContainsRune(content, 0) {
		return "", invalid("the plan is not text; write it as markdown")
	}
	content = strings.TrimRight(strings.ReplaceAll(content, "\r\n", "\n"), "\n") + "\n"
	nameFor := func(file string) string {
		if !plan.IsMarkdown(file) {
			file += ".md"
		}
		return path.Join(plan.Folders[0], file)
	}
	parsed, err := plan.Parse(content, nameFor(cmp.Or(fileName, "plan")))
	if err != nil {
		return "", invalid("%w", err)
	}
	name := nameFor(cmp.Or(fileName, plan.Slug(parsed.Title), "plan"))
	if err := createInside(p.Repo.Root, name, content); errors.Is(err, fs.ErrExist) && exists(filepath.Join(p.Repo.Root, name)) {
		return "", fmt.Errorf("%s already exists, and was left as it is; give the new plan another file name", name)
	} else if err != nil {
		return "", invalid("cannot write %s inside the repository: %w", name, err)
	}
	return name, nil
}

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}

// createInside follows no link that leads out of dir.
func createInside(dir, name, content string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}
