package queue

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"gatekeeper/internal/config"
	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
	"gatekeeper/internal/text"
)

var notInName = text.Pattern(`^[^A-Za-z0-9]|[^\w.-]`)

// CheckName says whether a worker can have a name, which is also its folder's.
func CheckName(name string) error {
	if name == "" || len(name) > 64 || notInName().MatchString(name) {
		return errors.New("give a short name of letters, digits, - and ., such as build-1")
	}
	return nil
}

var errNameInUse = errors.New("another process here has the name")

// enrol finds the worker a name that no live process has. It comes first, since DBOS takes every
// workflow under its executor's name for a dead process's, and would run a live one a second time.
func (q *Queue) enrol(ctx context.Context, o Options) error {
	q.self = &record.Worker{
		Machine: q.store.Machine, Process: rand.Text(), Slots: o.Slots, LocalOnly: o.Server,
		Lease: cmp.Or(o.Lease, DefaultLease), Version: o.Version, Since: time.Now(),
	}
	stem := cmp.Or(o.Name, q.defaultName(o.Server))
	for n := 1; ; n++ {
		if q.self.Name = stem; n > 1 {
			q.self.Name = fmt.Sprint(stem, "-", n)
		}
		switch err := q.claim(ctx, o.Name != "" || !q.store.Shared()); {
		case errors.Is(err, errNameInUse) && o.Server:
			return fmt.Errorf("another `gatekeeper serve` is using %s; one server shows every repository, so open that one, or stop it first", q.registry.Home.DataDir)
		case !errors.Is(err, errNameInUse) && !errors.Is(err, store.ErrStale):
			return err
		case o.Name != "":
			return fmt.Errorf("a worker named %s is already up; stop it, or give this one another --name", o.Name)
		}
	}
}

func (q *Queue) defaultName(server bool) string {
	switch host := notInName().ReplaceAllString(config.HostName(), ""); {
	case q.store.Shared() && server:
		return host + "-server"
	case q.store.Shared():
		return host
	case server:
		return "server"
	}
	return "worker"
}

// claim takes the name in q.self. With evict, it takes it even from a worker elsewhere that is down.
func (q *Queue) claim(ctx context.Context, evict bool) (err error) {
	dir := q.registry.Home.WorkerDir(q.self.Name)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	q.lock = flock.New(filepath.Join(dir, "lock"))
	// Long enough for a process that has just been killed to be gone.
	patience, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if _, err := q.lock.TryLockContext(patience, 20*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return errNameInUse
	} else if err != nil {
		return err
	}
	if q.self.Place, err = placeOf(dir); err == nil {
		err = q.store.EnrolWorker(ctx, q.self, evict)
	}
	if err != nil {
		_ = q.lock.Unlock()
	}
	return err
}

// placeOf tells a worker's folder from one at the same path on a machine of the same name.
func placeOf(dir string) (string, error) {
	file := filepath.Join(dir, "id")
	if id, _ := os.ReadFile(file); len(id) > 0 {
		return string(id), nil
	}
	id := rand.Text()
	return id, os.WriteFile(file, []byte(id), 0o600)
}
