package web

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"

	"gatekeeper/internal/control"
	"gatekeeper/internal/errkind"
	"gatekeeper/internal/web/page"
)

const (
	repositoriesPerPage = 8
	rowsPerPage         = 30
	entriesPerPage      = 200
)

func (s *Server) routePages(mux *http.ServeMux) {
	listed := sensor{every: 300 * time.Millisecond, read: s.senseLists}
	running := sensor{every: pulseInterval, read: s.senseRun}
	live := func(path string, load loader, sense sensor) {
		mux.Handle("GET "+path, s.show(load, true))
		mux.Handle("GET "+page.LivePrefix+path, s.stream(load, sense))
	}
	live("/{$}", s.loadHome, listed)
	live("/repositories/{repository}", s.loadRepository, listed)
	live("/repositories/{repository}/preview", s.loadPreview, listed)
	live(page.QueueURL, s.loadQueue, listed)
	live("/runs", s.loadHistory, listed)
	live("/runs/{run}", s.ofRun(s.loadOverview), running)
	live("/runs/{run}/steps/{step}", s.ofRun(s.loadStep), running)
	live("/runs/{run}/attempts/{attempt}", s.ofRun(s.loadAttempt), running)
	live("/runs/{run}/attempts/{attempt}/{tab}", s.ofRun(s.loadAttempt), running)
	live("/runs/{run}/review", s.ofRun(s.loadReview), running)
	mux.HandleFunc("GET /runs/{run}/patch", s.showRunPatch)
	live("/runs/{run}/timeline", s.ofRun(loadTimeline), running)
	live("/runs/{run}/log", s.ofRun(loadLog), running)
	mux.HandleFunc("GET /runs/{run}/attempts/{attempt}/patch", s.showPatch)
	live("/runs/{run}/steps/{step}/commit", s.ofRun(loadCommit), running)
	mux.HandleFunc("GET /runs/{run}/steps/{step}/patch", s.showCommitPatch)
	mux.Handle("GET /runs/{run}/search", s.show(s.ofRun(s.loadSearch), false))
	mux.Handle("GET /repositories/new", s.show(func(*http.Request) (page.Screen, error) { return page.AddRepository(), nil }, false))
	mux.Handle("GET /repositories/{repository}/browse", s.show(s.loadBrowser, false))
	mux.Handle("GET /repositories/{repository}/run", s.show(s.loadRemoteRun, false))
	mux.Handle("GET /repositories/{repository}/plans/new", s.show(s.loadNewPlan, false))

	nowhere := s.show(func(r *http.Request) (page.Screen, error) { return page.Screen{}, noPage(r) }, false)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if isAPI(r) {
			refuse(w, r, http.StatusNotFound, "the API has no "+r.Method+" "+r.URL.Path+"; /api/openapi.json describes what it has")
			return
		}
		nowhere(w, r)
	})
}

// missing is an address, or a part of one, that names nothing.
type missing struct{ error }

func (missing) Is(kind error) bool { return kind == errkind.ErrNotFound }

func noPage(r *http.Request) error {
	return missing{fmt.Errorf("there is no page at %s; check the address", strings.TrimPrefix(r.URL.Path, page.LivePrefix))}
}

func render(w http.ResponseWriter, r *http.Request, status int, component templ.Component) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_ = component.Render(r.Context(), w) // The reader has gone.
}

// screenAt returns the screen at an address, or one that says why there is none.
func screenAt(r *http.Request, load loader) (page.Screen, int) {
	screen, err := load(r)
	if err != nil {
		status := statusOf(err, http.MethodGet)
		return page.Failure(status, err), status
	}
	return screen, http.StatusOK
}

func (s *Server) show(load loader, live bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		screen, status := screenAt(r, func(r *http.Request) (page.Screen, error) {
			screen, err := load(r)
			if err == nil && screen.Log != nil {
				err = s.fillLog(r.Context(), screen.Log)
			}
			return screen, err
		})
		stream := ""
		if live {
			stream = page.LivePrefix + r.URL.RequestURI()
		}
		render(w, r, status, page.Document(screen, assetsURL(), stream))
	}
}

// senseLists leaves errors to the loader, which meets the same ones.
func (s *Server) senseLists(r *http.Request) (body, log any) {
	activity, _ := s.Registry.Monitor().Activity(r.Context())
	repositories, _ := s.shownRepositories(r)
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

func (s *Server) shownRepositories(r *http.Request) (page.List[control.Repository], error) {
	if id := r.PathValue("repository"); id != "" {
		repository, err := s.Registry.Repository(r.Context(), id)
		if err != nil {
			return page.List[control.Repository]{}, err
		}
		return page.List[control.Repository]{Items: []control.Repository{repository}}, nil
	}
	all, err := s.repositories(r.Context())
	return paged(r, all, repositoriesPerPage), err
}

func (s *Server) loadHome(r *http.Request) (page.Screen, error) {
	const plansShown = 8
	repositories, err := s.shownRepositories(r)
	shelves := page.List[page.Shelf]{Pager: repositories.Pager}
	for _, repository := range repositories.Items {
		plans, err := s.plans(r.Context(), repository.ID)
		shelf := page.Shelf{Repository: repository, Err: err, Total: len(plans)}
		shelf.Plans.Items, _ = window(page.UnderWayFirst(plans), 0, plansShown)
		shelf.Runs = s.recentRuns(r, repository, plansShown/2)
		shelves.Items = append(shelves.Items, shelf)
	}
	return page.Home(shelves, s.lastNight(r)), err
}

func (s *Server) loadRepository(r *http.Request) (page.Screen, error) {
	repository, err := s.Registry.Repository(r.Context(), r.PathValue("repository"))
	if err != nil {
		return page.Screen{}, err
	}
	plans, plansErr := s.plans(r.Context(), repository.ID)
	return page.Repository(page.Shelf{Repository: repository, Err: plansErr, Total: len(plans), Plans: paged(r, page.UnderWayFirst(plans), rowsPerPage),
		Runs: s.recentRuns(r, repository, rowsPerPage)}), nil
}

// recentRuns stand in for a remote's plans, which only workers can list.
func (s *Server) recentRuns(r *http.Request, repository control.Repository, limit int) (runs []control.Standing) {
	if repository.Remote {
		runs, _ = s.runs().History(r.Context(), repository.ID, 0, limit) // The history's own page says what is wrong.
	}
	return runs
}

func (s *Server) loadPreview(r *http.Request) (page.Screen, error) {
	p, err := s.Registry.Project(r.Context(), r.PathValue("repository"))
	if err != nil {
		return page.Screen{}, err
	}
	prospect, err := p.Plans().Prospect(r.Context(), r.URL.Query().Get("plan"))
	if err != nil {
		return page.Screen{}, err
	}
	return page.Preview(prospect), nil
}

func (s *Server) loadBrowser(r *http.Request) (page.Screen, error) {
	id, folder := r.PathValue("repository"), r.URL.Query().Get("path")
	repository, err := s.Registry.Repository(r.Context(), id)
	if err != nil {
		return page.Screen{}, err
	}
	p, err := s.Registry.Project(r.Context(), id)
	if err != nil {
		return page.Screen{}, err
	}
	entries, err := p.Plans().Browse(folder)
	return page.Browser(repository, folder, paged(r, entries, entriesPerPage)), err
}

func (s *Server) loadNewPlan(r *http.Request) (page.Screen, error) {
	repository, err := s.Registry.Repository(r.Context(), r.PathValue("repository"))
	return page.NewPlan(repository), err
}

func (s *Server) loadRemoteRun(r *http.Request) (page.Screen, error) {
	repository, err := s.Registry.Repository(r.Context(), r.PathValue("repository"))
	if err == nil && !repository.Remote {
		err = noPage(r)
	}
	return page.NewRemoteRun(repository, r.URL.Query().Get("plan")), err
}

func (s *Server) loadHistory(r *http.Request) (page.Screen, error) {
	chosen := r.URL.Query().Get("repository")
	runs := page.List[control.Standing]{Pager: page.Pager{Page: pageNumber(r), Query: r.URL.Query()}}
	found, err := s.runs().History(r.Context(), chosen, (runs.Page-1)*rowsPerPage, rowsPerPage+1)
	if err != nil {
		return page.Screen{}, err
	}
	runs.Items, runs.More = window(found, 0, rowsPerPage)
	repositories, err := s.repositories(r.Context())
	return page.History(runs, repositories, chosen), err
}
