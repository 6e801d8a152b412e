package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"gatekeeper/internal/author"
	"gatekeeper/internal/control"
	"gatekeeper/internal/web/page"
)

// writer serves the ways to start a plan.
type writer struct {
	backend
	drafts *author.Drafts
}

func (w writer) route(mux *http.ServeMux, api huma.API, pages *screens) {
	const repository = "/repositories/{repository}"
	for way, serve := range map[string]struct {
		load func(*http.Request, control.Repository) (page.Screen, error)
		act  func(context.Context, *http.Request) (string, error)
	}{
		"template": {w.loadTemplates, w.useTemplate}, "blank": {loadBlank, w.startBlank}, "draft": {w.loadIdea, w.startDraft},
	} {
		pages.routeStatic(mux, repository+"/plans/new/"+way, w.ofRepository(serve.load))
		mux.Handle("POST "+repository+"/plans/new/"+way, act(serve.act))
	}
	pages.routeLive(mux, "/drafts/{draft}", w.loadDraft, sensor{every: 200 * time.Millisecond, read: w.senseDraft})
	mux.Handle("POST /drafts/{draft}/continue", act(w.continueDraft))
	mux.Handle("POST /drafts/{draft}/stop", act(func(_ context.Context, r *http.Request) (string, error) {
		d, err := w.drafts.Stop(r.PathValue("draft"))
		return page.DraftURL(d.ID), err
	}))
	mux.Handle("POST /drafts/{draft}/save", act(func(ctx context.Context, r *http.Request) (string, error) {
		d, err := w.drafts.Save(ctx, r.PathValue("draft"), roundIn(r))
		return page.EditorURL(d.RepositoryID, d.Name), err
	}))
	w.routeWritingAPI(api)
}

func (w writer) loadTemplates(r *http.Request, repository control.Repository) (page.Screen, error) {
	p, err := w.Registry.Project(r.Context(), repository.ID)
	if err != nil {
		return page.Screen{}, err
	}
	all := author.NewWriter(p).Templates()
	name := cmp.Or(r.URL.Query().Get("name"), "feature")
	chosen := slices.IndexFunc(all, func(t author.Template) bool { return t.Name == name })
	if chosen < 0 && r.URL.Query().Has("name") || err != nil {
		return page.Screen{}, cmp.Or[error](err, missing{fmt.Errorf("there is no template %q; choose one from the list",
			name)})
	}
	return page.Templates(repository, all, all[max(chosen, 0)]), nil
}

func (w writer) useTemplate(ctx context.Context, r *http.Request) (string, error) {
	request := author.TemplateRequest{
		Name: strings.TrimSpace(r.PostFormValue("name")), Template: r.PostFormValue("template"), Values: map[string]string{},
	}
	for field := range r.PostForm {
		if variable, is := strings.CutPrefix(field, "value."); is && strings.TrimSpace(r.PostFormValue(field)) != "" {
			request.Values[variable] = r.PostFormValue(field)
		}
	}
	p, err := w.Registry.Project(ctx, r.PathValue("repository"))
	if err != nil {
		return "", err
	}
	name, err := author.NewWriter(p).CreateFromTemplate(request)
	return page.EditorURL(r.PathValue("repository"), name), err
}

func loadBlank(_ *http.Request, repository control.Repository) (page.Screen, error) {
	return page.Blank(repository), nil
}

func (w writer) startBlank(ctx context.Context, r *http.Request) (string, error) {
	id := r.PathValue("repository")
	p, err := w.Registry.Project(ctx, id)
	if err != nil {
		return "", err
	}
	name, err := author.NewWriter(p).CreateOutline(r.PostFormValue("title"), r.PostFormValue("goal"), r.PostFormValue("step"))
	return page.EditorURL(id, name) + "&step=1", err
}

func (w writer) loadIdea(_ *http.Request, repository control.Repository) (page.Screen, error) {
	return page.Idea(repository, w.drafts.Unsaved(repository.ID)), nil
}

func (w writer) startDraft(ctx context.Context, r *http.Request) (string, error) {
	request := author.DraftRequest{Name: strings.TrimSpace(r.PostFormValue("name"))}
	request.Idea, request.Interview = r.PostFormValue("idea"), r.PostForm.Has("interview")
	d, err := w.drafts.Start(ctx, r.PathValue("repository"), request)
	return page.DraftURL(d.ID), err
}

func (w writer) loadDraft(r *http.Request) (page.Screen, error) {
	d, err := w.drafts.Get(r.PathValue("draft"))
	if err != nil {
		return page.Screen{}, err
	}
	repository, err := w.Registry.Repository(r.Context(), d.RepositoryID)
	return page.Draft(repository, d), err
}

func (w writer) senseDraft(r *http.Request) (body, log any) {
	d, _ := w.drafts.Get(r.PathValue("draft")) // The loader meets the same error.
	return fmt.Sprint(d.Round, d.Working, d.Saved, d.Activity), nil
}

// roundIn returns the round of the draft that a form was shown with.
func roundIn(r *http.Request) int {
	round, _ := strconv.Atoi(r.PostFormValue("round")) // With none, any round will do.
	return round
}

// continueDraft prefers a person's own words to the suggestion that is ticked.
func (w writer) continueDraft(ctx context.Context, r *http.Request) (string, error) {
	var answers []string
	for i, own := range r.PostForm["own"] {
		answers = append(answers, cmp.Or(strings.TrimSpace(own), r.PostFormValue(fmt.Sprint("answer-", i))))
	}
	d, err := w.drafts.Continue(ctx, r.PathValue("draft"), roundIn(r), answers, r.PostFormValue("change"))
	return page.DraftURL(d.ID), err
}
