package lsp

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"gatekeeper/internal/proc"
)

// The real servers are driven by the tests of package symbol.

var aboutGo = Question{At: Place{"a.go", 1, 1}}

// poolWith has a shell script for gopls, unless that is empty. It counts the servers that start and end.
func poolWith(t *testing.T, script string, onStart func()) (p *Pool, started, ended *atomic.Int32) {
	dir := t.TempDir()
	if script != "" {
		if err := os.WriteFile(filepath.Join(dir, "gopls"), []byte(script), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	started, ended = new(atomic.Int32), new(atomic.Int32)
	p = &Pool{Root: dir, Env: []string{"PATH=" + dir}}
	p.Run = func(ctx context.Context, spec proc.Spec) (proc.Result, error) {
		started.Add(1)
		defer ended.Add(1)
		onStart()
		spec.Argv = []string{"/bin/sh", spec.Argv[0]}
		return proc.Run(ctx, spec)
	}
	t.Cleanup(p.Close)
	return p, started, ended
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %q", err, words)
	}
}

func TestAMissingServerIsNamed(t *testing.T) {
	p, _, _ := poolWith(t, "", func() {})
	_, err := p.Ask(t.Context(), aboutGo)
	wantError(t, err, "gopls is not installed")
	if _, err := p.Ask(t.Context(), Question{At: Place{"A.java", 1, 1}}); !errors.Is(err, ErrNoServer) {
		t.Errorf("got %v for a language with no server", err)
	}
}

func TestACrashedServerIsStartedAgainButNotForever(t *testing.T) {
	p, started, _ := poolWith(t, "echo 'out of memory' >&2; exit 7", func() {})
	for range mostCrashes + 2 {
		_, err := p.Ask(t.Context(), aboutGo)
		wantError(t, err, "gopls ended with exit code 7: out of memory")
	}
	if started.Load() != mostCrashes {
		t.Errorf("it was started %d times, want %d", started.Load(), mostCrashes)
	}
}

func TestAServerThatWritesNonsenseIsGivenUp(t *testing.T) {
	p, _, _ := poolWith(t, `printf 'Content-Length: 3\r\n\r\nabc'; while read -r line; do :; done`, func() {})
	_, err := p.Ask(t.Context(), aboutGo)
	wantError(t, err, "gopls ")
}

func TestASlowServerIsWaitedForOnceAndEndsWithThePool(t *testing.T) {
	waiting, giveUp := context.WithCancel(t.Context())
	p, started, ended := poolWith(t, "while read -r line; do :; done", giveUp)
	if started.Load() != 0 {
		t.Error("it started before it was needed")
	}
	_, err := p.Ask(waiting, aboutGo)
	wantError(t, err, "gopls did not answer in time")
	// This one has no limit, and would wait for good.
	_, err = p.Ask(t.Context(), aboutGo)
	wantError(t, err, "gopls did not answer in time")

	p.Close()
	if started.Load() != 1 || ended.Load() != 1 {
		t.Errorf("%d started and %d ended, want one of each", started.Load(), ended.Load())
	}
}

func TestOnlySomeChangesNeedANewServer(t *testing.T) {
	d := newDocuments(&server{language: languageOf("a.go")}, map[string]string{"go.mod": "1", "a.go": "1", "README": "1"})
	for name, c := range map[string]struct {
		versions map[string]string
		want     bool
	}{
		"an edit and a new file": {map[string]string{"go.mod": "1", "a.go": "2", "b.go": "1"}, true},
		"a deleted source file":  {map[string]string{"go.mod": "1", "README": "1"}, false},
		"a changed manifest":     {map[string]string{"go.mod": "2", "a.go": "1", "README": "1"}, false},
	} {
		if got := d.canFollow(c.versions); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
