package web

import (
	"context"
	"net/http"

	"gatekeeper/internal/author"
	"gatekeeper/internal/control"
	"gatekeeper/internal/explore"
	"gatekeeper/internal/queue"
	"gatekeeper/internal/web/page"
)

// backend is how handlers reach the operations, given the id of a run or of a repository.
type backend struct {
	Registry *control.Registry
	Queue    *queue.Queue
	// First is the id of the repository to list before the others.
	First string
}

func (b backend) runs() control.Runs         { return b.Registry.Everywhere().Runs() }
func (b backend) steering() control.Steering { return b.Registry.Everywhere().Steering() }
func (b backend) schedules() queue.Schedules { return queue.NewSchedules(b.Registry.Everywhere()) }

func codebaseOf(p *control.Project) explore.Codebase {
	return explore.Codebase{Home: p.Home, Repo: p.Repo}
}

// plans returns none for a remote repository, whose files only workers have.
func (b backend) plans(ctx context.Context, repositoryID string) ([]control.PlanProgress, error) {
	repository, err := b.Registry.Repository(ctx, repositoryID)
	if err != nil || repository.Remote {
		return nil, err
	}
	p, err := b.Registry.Project(ctx, repositoryID)
	if err != nil {
		return nil, err
	}
	return p.Plans().List(ctx)
}

func (b backend) editorOf(ctx context.Context, repositoryID string) (author.Editor, error) {
	p, err := b.Registry.Project(ctx, repositoryID)
	return author.NewEditor(p), err
}

// repositories returns them all, with the one that the server was started in first.
func (b backend) repositories(ctx context.Context) ([]control.Repository, error) {
	all, err := b.Registry.Repositories(ctx)
	for i, repository := range all {
		if repository.ID == b.First {
			copy(all[1:], all[:i])
			all[0] = repository
		}
	}
	return all, err
}

func (b backend) ofRepository(load func(*http.Request, control.Repository) (page.Screen, error)) loader {
	return func(r *http.Request) (page.Screen, error) {
		repository, err := b.Registry.Repository(r.Context(), r.PathValue("repository"))
		if err != nil {
			return page.Screen{}, err
		}
		return load(r, repository)
	}
}
