package store

import (
	"errors"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"gatekeeper/internal/record"
)

func open(t *testing.T, path string) *Store {
	t.Helper()
	s, err := Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func TestAStaleSaveChangesNothing(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "odd ?#% name", "store.db"))
	run := &record.Run{ID: "a", Origin: "/repo", State: record.RunRunning}
	const document = "bytes \x00 and 'quotes'"
	if err := s.Save(t.Context(), run, Change{Documents: map[string]string{"d": document}, Events: []record.Event{{Text: "first"}}}); err != nil {
		t.Fatal(err)
	}
	stale := *run
	if err := s.Save(t.Context(), run, Change{Events: []record.Event{{Text: "second"}}}); err != nil {
		t.Fatal(err)
	}
	stale.State = record.RunCancelled
	if err := s.Save(t.Context(), &stale, Change{Documents: map[string]string{"d": ""}, Events: []record.Event{{Text: "third"}}}); !errors.Is(err, ErrStale) {
		t.Fatalf("got %v, want ErrStale", err)
	}
	saved, _ := s.Run(t.Context(), "a")
	events, _ := s.Events(t.Context(), "a", 0, 10)
	documents, _ := s.Documents(t.Context(), "a")
	if saved.State != record.RunRunning || len(events) != 2 || events[1].Seq != 2 || documents["d"] != document {
		t.Errorf("got %+v, %d events and %q", saved, len(events), documents)
	}
}

func TestANewStoreCanBeOpenedByManyAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "store.db")
	var all sync.WaitGroup
	for i := range 8 {
		all.Go(func() {
			s, err := Open(t.Context(), path)
			if err == nil {
				err = errors.Join(s.Save(t.Context(), &record.Run{ID: string(rune('a' + i)), Origin: "/repo"}, Change{}), s.Close())
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if runs, err := open(t, path).Runs(t.Context(), Filter{Checkout: "/repo"}); len(runs) != 8 {
		t.Errorf("got %d runs, %v", len(runs), err)
	}
}

func TestAStoreFromANewerVersionIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "store.db")
	if _, err := open(t, path).db.ExecContext(t.Context(), "INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, 1)"); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(t.Context(), path); err == nil || !strings.Contains(err.Error(), "newer gatekeeper") {
		t.Errorf("got %v", err)
	}
}
