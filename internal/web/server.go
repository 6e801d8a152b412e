// Package web is the dashboard and the HTTP API. It translates a request, calls down, and renders
// the answer.
//
// Pages are rendered on the server, once for all who watch an address. Their producer polls the store, since the run
// may be another process's.
package web

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"gatekeeper/internal/author"
	"gatekeeper/internal/control"
	"gatekeeper/internal/errkind"
	"gatekeeper/internal/queue"
	"gatekeeper/internal/symbol"
)

// Server serves one store's repositories and runs.
type Server struct {
	Registry *control.Registry
	Queue    *queue.Queue
	// Token is what every request must carry.
	Token string
	// Hosts are the names, beside this machine's own addresses, by which it may be reached.
	Hosts []string
	// First is the id of the repository to list before the others.
	First   string
	Version string
	Log     *slog.Logger
}

// Serve answers requests until ctx ends.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	drafts := author.NewDrafts(ctx, s.Registry)
	defer drafts.Close()
	consultations := s.Registry.NewConsultations(ctx)
	defer consultations.Close()
	var languageServers symbol.Checkouts
	defer languageServers.Close()

	b := backend{Registry: s.Registry, Queue: s.Queue, First: s.First}
	mux := http.NewServeMux()
	api, pages := newAPI(mux, s.Version), &screens{backend: b}
	repositoriesAPI{b}.route(api)
	plansAPI{b}.route(api)
	runsAPI{b}.route(api)
	(&eventsAPI{backend: b}).route(api)
	listPages{b}.route(mux, pages)
	runPages{b, consultations}.route(mux, pages)
	editorPages{b}.route(mux, pages)
	actions{b}.route(mux)
	writer{b, drafts}.route(mux, api, pages)
	consultingRoutes{consultations}.route(mux, api)
	codebaseRoutes{b, &languageServers}.route(mux, api, pages)
	queueRoutes{b}.route(mux, api)
	health{s.Registry}.route(mux)
	mux.HandleFunc("GET /static/{digest}/{name...}", serveAsset)
	pages.routeNowhere(mux)
	return s.serve(ctx, listener, mux)
}

func (s *Server) serve(ctx context.Context, listener net.Listener, mux *http.ServeMux) error {
	server := &http.Server{
		Handler: newGuard(s.Token, s.Hosts, listener.Addr(), mux),
		// Event streams end with ctx. Each write has a deadline of its own.
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}

// statusOf returns the status for an error. One of no known kind is the server's own fault when it
// answers a question, and a conflict with how things stand when it answers an order.
func statusOf(err error, method string) int {
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case tooLarge:
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, errkind.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, errkind.ErrInvalid):
		return http.StatusBadRequest
	case method == http.MethodGet, method == http.MethodHead:
		return http.StatusInternalServerError
	}
	return http.StatusConflict
}

// window returns one page of a list, and whether more follow.
func window[T any](all []T, offset, limit int) (page []T, more bool) {
	rest := all[min(offset, len(all)):]
	return append([]T{}, rest[:min(limit, len(rest))]...), len(rest) > limit
}

// ServeHealth answers only what monitoring asks, until ctx ends.
func (s *Server) ServeHealth(ctx context.Context, listener net.Listener) error {
	mux := http.NewServeMux()
	health{s.Registry}.route(mux)
	return s.serve(ctx, listener, mux)
}
