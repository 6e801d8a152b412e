package web

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/a-h/templ"

	"gatekeeper/internal/errkind"
	"gatekeeper/internal/web/page"
)

// missing is an address, or a part of one, that names nothing.
type missing struct{ error }

func (missing) Is(kind error) bool { return kind == errkind.ErrNotFound }

func noPage(r *http.Request) error {
	return missing{fmt.Errorf("there is no page at %s; check the address",
		strings.TrimPrefix(r.URL.Path, page.LivePrefix))}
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
