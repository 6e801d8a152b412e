package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

func (p *Pool) caches() string { return filepath.Join(filepath.Dir(p.Dir), cachesFolder) }

// holdCaches keeps the caches from being removed until the workspace is closed, and records that they are in use.
func (w *Workspace) holdCaches() error {
	if w.cachesLock != nil {
		return nil
	}
	lock := flock.New(w.pool.caches() + ".lock")
	if err := lock.RLock(); err != nil {
		return err
	}
	w.cachesLock = lock
	return os.Chtimes(lock.Path(), time.Time{}, time.Now())
}

// IdleCaches are the toolchains' caches, which all pools share, while no process is using them.
type IdleCaches struct {
	Dir  string
	Used time.Time
	// Needed says that an unfinished run, of any checkout, may have installed something there.
	Needed bool
	Remove func() error
}

// IfCachesIdle calls visit if there are caches and no process is using them. None can start to meanwhile.
func (p *Pool) IfCachesIdle(visit func(IdleCaches) error) error {
	dir := p.caches()
	if !exists(dir) {
		return nil
	}
	lock := flock.New(dir + ".lock")
	if free, err := lock.TryLock(); !free {
		return err
	}
	idle := IdleCaches{Dir: dir, Remove: slot(dir).remove}
	if info, err := os.Stat(lock.Path()); err == nil {
		idle.Used = info.ModTime()
	}
	pools, _ := os.ReadDir(filepath.Dir(dir))
	for _, entry := range pools {
		other := Pool{Dir: filepath.Join(filepath.Dir(dir), entry.Name())}
		idle.Needed = idle.Needed || slices.ContainsFunc(other.slots(), func(s slot) bool { return s.read().Run != "" })
	}
	err := visit(idle)
	return errors.Join(err, lock.Unlock())
}
