package web

import (
	"context"

	"gatekeeper/internal/author"
	"gatekeeper/internal/control"
	"gatekeeper/internal/explore"
	"gatekeeper/internal/queue"
)

// How handlers reach the operations, given the id of a run or of a repository.

func (s *Server) runs() control.Runs         { return s.Registry.Everywhere().Runs() }
func (s *Server) steering() control.Steering { return s.Registry.Everywhere().Steering() }
func (s *Server) schedules() queue.Schedules { return queue.NewSchedules(s.Registry.Everywhere()) }

func codebaseOf(p *control.Project) explore.Codebase {
	return explore.Codebase{Home: p.Home, Repo: p.Repo}
}

// plans returns none for a remote repository, whose files only workers have.
func (s *Server) plans(ctx context.Context, repositoryID string) ([]control.PlanProgress, error) {
	repository, err := s.Registry.Repository(ctx, repositoryID)
	if err != nil || repository.Remote {
		return nil, err
	}
	p, err := s.Registry.Project(ctx, repositoryID)
	if err != nil {
		return nil, err
	}
	return p.Plans().List(ctx)
}

func (s *Server) editorOf(ctx context.Context, repositoryID string) (author.Editor, error) {
	p, err := s.Registry.Project(ctx, repositoryID)
	return author.NewEditor(p), err
}
