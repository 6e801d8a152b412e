package web

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"gatekeeper/internal/control"
	"gatekeeper/internal/web/page"
)

// listPages are those that list repositories, plans, runs and the queue.
type listPages struct{ backend }

func (h listPages) route(mux *http.ServeMux, pages *screens) {
	for path, load := range map[string]loader{
		"/{$}":                               h.loadHome,
		"/repositories/{repository}":         h.loadRepository,
		"/repositories/{repository}/preview": h.loadPreview,
		"/runs":                              h.loadHistory,
		page.QueueURL:                        queueRoutes(h).loadQueue,
	} {
		pages.routeLive(mux, path, load, sensor{every: 300 * time.Millisecond, read: h.senseLists})
	}
	pages.routeStatic(mux, "/repositories/new", func(*http.Request) (page.Screen, error) {
		return page.AddRepository(), nil
	})
	pages.routeStatic(mux, "/repositories/{repository}/browse", h.loadBrowser)
	pages.routeStatic(mux, "/repositories/{repository}/run", h.loadRemoteRun)
	pages.routeStatic(mux, "/repositories/{repository}/plans/new", h.loadNewPlan)
}

const (
	repositoriesPerPage = 8
	rowsPerPage         = 30
	entriesPerPage      = 200
)

// senseLists leaves errors to the loader, which meets the same ones.
func (h listPages) senseLists(r *http.Request) (body, log any) {
	activity, _ := h.Registry.Monitor().Activity(r.Context())
	repositories, _ := h.shownRepositories(r)
	return [2]any{activity, control.PlansStamp(repositories.Items)}, nil
}

// pageNumber counts from one.
func pageNumber(r *http.Request) int {
	n, _ := strconv.Atoi(r.URL.Query().Get("page"))
	return min(max(n, 1), 1<<20)
}

func paged[T any](r *http.Request, all []T, size int) page.List[T] {
	list := page.List[T]{Pager: page.Pager{Page: pageNumber(r), Query: r.URL.Query()}}
	list.Items, list.More = window(all, (list.Page-1)*size, size)
	return list
}

func (h listPages) shownRepositories(r *http.Request) (page.List[control.Repository], error) {
	if id := r.PathValue("repository"); id != "" {
		repository, err := h.Registry.Repository(r.Context(), id)
		if err != nil {
			return page.List[control.Repository]{}, err
		}
		return page.List[control.Repository]{Items: []control.Repository{repository}}, nil
	}
	all, err := h.repositories(r.Context())
	return paged(r, all, repositoriesPerPage), err
}

func (h listPages) loadHome(r *http.Request) (page.Screen, error) {
	const plansShown = 8
	repositories, err := h.shownRepositories(r)
	shelves := page.List[page.Shelf]{Pager: repositories.Pager}
	for _, repository := range repositories.Items {
		plans, err := h.plans(r.Context(), repository.ID)
		shelf := page.Shelf{Repository: repository, Err: err, Total: len(plans)}
		shelf.Plans.Items, _ = window(page.UnderWayFirst(plans), 0, plansShown)
		shelf.Runs = h.recentRuns(r, repository, plansShown/2)
		shelves.Items = append(shelves.Items, shelf)
	}
	return page.Home(shelves, h.lastNight(r)), err
}

func (h listPages) loadRepository(r *http.Request) (page.Screen, error) {
	repository, err := h.Registry.Repository(r.Context(), r.PathValue("repository"))
	if err != nil {
		return page.Screen{}, err
	}
	plans, plansErr := h.plans(r.Context(), repository.ID)
	return page.Repository(page.Shelf{Repository: repository, Err: plansErr, Total: len(plans), Plans: paged(r,
		page.UnderWayFirst(plans), rowsPerPage),
		Runs: h.recentRuns(r, repository, rowsPerPage)}), nil
}

// recentRuns stand in for a remote's plans, which only workers can list.
func (h listPages) recentRuns(r *http.Request, repository control.Repository, limit int) (runs []control.Standing) {
	if repository.Remote {
		runs, _ = h.runs().History(r.Context(), repository.ID, 0, limit) // The history's own page says what is wrong.
	}
	return runs
}

func (h listPages) loadPreview(r *http.Request) (page.Screen, error) {
	p, err := h.Registry.Project(r.Context(), r.PathValue("repository"))
	if err != nil {
		return page.Screen{}, err
	}
	prospect, err := p.Plans().Prospect(r.Context(), r.URL.Query().Get("plan"))
	if err != nil {
		return page.Screen{}, err
	}
	return page.Preview(prospect), nil
}

func (h listPages) loadBrowser(r *http.Request) (page.Screen, error) {
	id, folder := r.PathValue("repository"), r.URL.Query().Get("path")
	repository, err := h.Registry.Repository(r.Context(), id)
	if err != nil {
		return page.Screen{}, err
	}
	p, err := h.Registry.Project(r.Context(), id)
	if err != nil {
		return page.Screen{}, err
	}
	entries, err := p.Plans().Browse(folder)
	return page.Browser(repository, folder, paged(r, entries, entriesPerPage)), err
}

func (h listPages) loadNewPlan(r *http.Request) (page.Screen, error) {
	repository, err := h.Registry.Repository(r.Context(), r.PathValue("repository"))
	return page.NewPlan(repository), err
}

func (h listPages) loadRemoteRun(r *http.Request) (page.Screen, error) {
	repository, err := h.Registry.Repository(r.Context(), r.PathValue("repository"))
	if err == nil && !repository.Remote {
		err = noPage(r)
	}
	return page.NewRemoteRun(repository, r.URL.Query().Get("plan")), err
}

func (h listPages) loadHistory(r *http.Request) (page.Screen, error) {
	chosen := r.URL.Query().Get("repository")
	runs := page.List[control.Standing]{Pager: page.Pager{Page: pageNumber(r), Query: r.URL.Query()}}
	found, err := h.runs().History(r.Context(), chosen, (runs.Page-1)*rowsPerPage, rowsPerPage+1)
	if err != nil {
		return page.Screen{}, err
	}
	runs.Items, runs.More = window(found, 0, rowsPerPage)
	repositories, err := h.repositories(r.Context())
	return page.History(runs, repositories, chosen), err
}

// lastNight returns the runs to look at first: the few that were active in the last day, or else the latest.
func (h listPages) lastNight(r *http.Request) []control.Standing {
	const most = 3
	if pageNumber(r) > 1 {
		return nil
	}
	runs, _ := h.runs().History(r.Context(), "", 0, 2*most) // The history's own page says what is wrong.
	runs = slices.DeleteFunc(runs, func(s control.Standing) bool { return !s.Run.HasStarted() })
	recent := 1
	for recent < most && recent < len(runs) && time.Since(runs[recent].Run.UpdatedAt) < 24*time.Hour {
		recent++
	}
	return runs[:min(recent, len(runs))]
}
