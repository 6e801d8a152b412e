package store

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"gatekeeper/e2e/postgres"
)

func TestMain(m *testing.M) {
	code := m.Run()
	postgres.CloseShared()
	os.Exit(code)
}

// database is an empty one. Its file is set for SQLite, and its URL for PostgreSQL.
type database struct {
	*testing.T
	file, url string
}

func onPostgreSQL(t *testing.T) database {
	if testing.Short() {
		t.Skip("it starts PostgreSQL")
	}
	s, err := postgres.Shared()
	if errors.Is(err, postgres.ErrNotInstalled) && os.Getenv("GATEKEEPER_TEST_ALL") == "" {
		t.Skip(err)
	}
	d := database{T: t}
	if err == nil {
		d.url, err = s.Database()
	}
	d.must(err)
	return d
}

// onBoth runs a test on each database.
func onBoth(t *testing.T, test func(database)) {
	t.Run("SQLite", func(t *testing.T) {
		test(database{T: t, file: filepath.Join(t.TempDir(), "odd ?#% name", "store.db")})
	})
	t.Run("PostgreSQL", func(t *testing.T) { test(onPostgreSQL(t)) })
}

func (d database) tryOpen() (s *Store, err error) {
	if d.url != "" {
		s, err = Connect(d.Context(), d.url, "here", []string{"the-agent's-key"})
	} else {
		s, err = Open(d.Context(), d.file)
	}
	if err == nil {
		d.Cleanup(func() { _ = s.Close() })
	}
	return s, err
}

func (d database) open() *Store {
	d.Helper()
	s, err := d.tryOpen()
	d.must(err)
	return s
}

func (d database) must(errs ...error) {
	d.Helper()
	if err := errors.Join(errs...); err != nil {
		d.Fatal(err)
	}
}

// stale checks that each of some writes was refused for that reason.
func (d database) stale(errs ...error) {
	d.Helper()
	for i, err := range errs {
		if !errors.Is(err, ErrStale) {
			d.Errorf("write %d: got %v, want ErrStale", i+1, err)
		}
	}
}

// got is for a read that cannot fail unless the test is wrong.
func got[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
