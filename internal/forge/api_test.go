package forge

import (
	"context"
	"errors"
	"io"
	"testing"

	"gatekeeper/internal/proc"
)

// endlessList is a forge's program that always has a next page.
type endlessList struct {
	proc.Runner
	asked int
}

func (l *endlessList) Run(_ context.Context, spec proc.Spec) (proc.Result, error) {
	l.asked++
	_, err := io.WriteString(spec.Stdout, "HTTP/1.1 200 OK\r\nX-Next-Page: 2\r\n\r\n[1]")
	return proc.Result{Ending: proc.Exited}, err
}

func TestAListThatNeverEndsIsGivenUp(t *testing.T) {
	list := &endlessList{}
	_, err := pages[[]int](t.Context(), api{Shell: Shell{Runner: list}}, "checks")
	if !errors.Is(err, errTooManyPages) || list.asked != maxPages {
		t.Errorf("after %d pages: %v", list.asked, err)
	}
}
