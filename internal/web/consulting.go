package web

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"gatekeeper/internal/control"
	"gatekeeper/internal/web/page"
)

// consultingRoutes have an agent assess or replan a step.
type consultingRoutes struct{ consultations *control.Consultations }

type consultedStep struct {
	Step string `json:"step,omitempty" doc:"A position or an id. By default, the current step."`
}

type consulting struct {
	ByID
	Body *consultedStep
}

func (h consultingRoutes) route(mux *http.ServeMux, api huma.API) {
	for _, role := range []string{control.ConsultAssess, control.ConsultReplan} {
		mux.Handle("POST /runs/{run}/"+role, act(func(ctx context.Context, r *http.Request) (string, error) {
			_, err := h.consultations.Start(ctx, r.PathValue("run"), r.PostFormValue("step"), role)
			return page.RunURL(r.PathValue("run")), err
		}))
		route(api, "POST /api/runs/{id}/"+role, role, "Have an agent start to "+role+" a step of a stopped run",
			func(ctx context.Context, in *consulting) (control.Consultation, error) {
				if in.Body == nil {
					in.Body = &consultedStep{}
				}
				return h.consultations.Start(ctx, in.ID, in.Body.Step, role)
			})
	}
	mux.Handle("POST /runs/{run}/consultation/stop", act(func(_ context.Context, r *http.Request) (string, error) {
		_, err := h.consultations.Stop(r.PathValue("run"))
		return page.RunURL(r.PathValue("run")), err
	}))
	route(api, "GET /api/runs/{id}/consultation", "getConsultation", "Get the answer to the last assess or replan",
		func(_ context.Context, in *ByID) (control.Consultation, error) { return h.consultations.Get(in.ID) })
	route(api, "POST /api/runs/{id}/consultation/stop", "stopConsultation", "Stop the agent of an assess or a replan",
		func(_ context.Context, in *ByID) (control.Consultation, error) { return h.consultations.Stop(in.ID) })
}
