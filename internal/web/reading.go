package web

import (
	"context"
	"net/http"

	"gatekeeper/internal/control"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/web/page"
)

// chooseReading answers the question that the preview of a doubtful plan asks.
func (s *Server) chooseReading(ctx context.Context, r *http.Request) (string, error) {
	id := r.PathValue("repository")
	p, err := s.Registry.Project(ctx, id)
	if err != nil {
		return "", err
	}
	name, err := p.ConfinePlan(r.PostFormValue("plan"))
	if err != nil {
		return "", err
	}
	err = control.ChooseReading(plan.File(p.Repo.Root, name), name, r.PostFormValue("reading"))
	return page.PreviewURL(id, name), err
}
