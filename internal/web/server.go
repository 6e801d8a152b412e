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

	frames feeds[*frame]
	news   feeds[news]

	consultations   *control.Consultations
	languageServers symbol.Checkouts
}

// Serve answers requests until ctx ends.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	mux := http.NewServeMux()
	api, drafts := s.routeAPI(mux), author.NewDrafts(ctx, s.Registry)
	defer drafts.Close()
	s.routeWriting(mux, api, drafts)
	s.consultations = s.Registry.NewConsultations(ctx)
	defer s.consultations.Close()
	s.routeConsulting(mux, api)
	s.routeCodebase(mux, api)
	defer s.languageServers.Close()
	s.routePages(mux)
	s.routeActions(mux)
	s.routeQueue(mux, api)
	s.routeHealth(mux)
	mux.HandleFunc("GET /static/{digest}/{name...}", serveAsset)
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

// repositories returns them all, with the one that the server was started in first.
func (s *Server) repositories(ctx context.Context) ([]control.Repository, error) {
	all, err := s.Registry.Repositories(ctx)
	for i, repository := range all {
		if repository.ID == s.First {
			copy(all[1:], all[:i])
			all[0] = repository
		}
	}
	return all, err
}

// window returns one page of a list, and whether more follow.
func window[T any](all []T, offset, limit int) (page []T, more bool) {
	rest := all[min(offset, len(all)):]
	return append([]T{}, rest[:min(limit, len(rest))]...), len(rest) > limit
}
