package proc

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"regexp"
	"slices"
	"sync/atomic"
	"syscall"
	"time"
)

const markerPrefix = "GATEKEEPER_MARK_"

// Scope ties processes to one run. The marker's unique part is in the variable's name, so a run
// started by another run's gate carries both markers.
//
// A process group would not do, since Claude Code puts each shell command in a session of its own.
type Scope struct {
	id       string
	children atomic.Int64
	// sessions is the open list of its children's sessions, once it is guarded.
	sessions atomic.Pointer[os.File]
}

// NewScope returns a scope that no process belongs to yet.
func NewScope() *Scope { return &Scope{id: rand.Text()} }

// ID identifies the scope to a later Sweep.
func (s *Scope) ID() string { return s.id }

func (s *Scope) nextMarker() string {
	return fmt.Sprintf("%s%s=%d", markerPrefix, s.id, s.children.Add(1))
}

var scopeID = regexp.MustCompile(`^[A-Z2-7]{26,}$`)

// Sweep ends every process that carries a scope's marker, with their descendants, and returns how
// many it found. It then removes the scope's temporary folders.
func Sweep(id string) int {
	if !scopeID.MatchString(id) {
		return 0
	}
	defer func() { _ = os.RemoveAll(scratchOf(id)) }()
	return sweep(family{marker: markerPrefix + id + "=", known: livingLeaders(id)})
}

// process is a row of the system's process table.
type process struct {
	pid, parent, session int
	// started orders processes by age. It is zero where the system's clock for it can be set back.
	started int
}

// family describes the processes that came from one child or one scope.
type family struct {
	// marker is the start of an entry in their environment.
	marker string
	// leader is a session that is theirs alone.
	leader int
	// known are members found a moment ago.
	known []int
	// ours says that this process began the family, so that no older one can have its marker.
	ours bool
}

func (f family) members() []int {
	table := processTable()
	self := os.Getpid()
	earliest := 0
	if i := slices.IndexFunc(table, func(p process) bool { return p.pid == self }); i >= 0 && f.ours {
		earliest = table[i].started
	}
	inFamily := map[int]bool{}
	for _, p := range table {
		if p.pid != self && (p.session == f.leader && f.leader != 0 || slices.Contains(f.known, p.pid) ||
			f.marker != "" && p.started >= earliest && hasMarker(p.pid, f.marker)) {
			inFamily[p.pid] = true
		}
	}
	for grew := len(inFamily) > 0; grew; {
		grew = false
		for _, p := range table {
			if !inFamily[p.pid] && p.pid != self && (inFamily[p.parent] || inFamily[p.session]) {
				inFamily[p.pid], grew = true, true
			}
		}
	}
	var pids []int
	for _, p := range table {
		if inFamily[p.pid] {
			pids = append(pids, p.pid)
		}
	}
	return pids
}

// sweep terminates a family, then kills what remains. The first signal lets git remove its locks.
func sweep(f family) int {
	const patience, giveUp = 500 * time.Millisecond, 5 * time.Second
	signalled := map[int]bool{}
	for began := time.Now(); time.Since(began) < giveUp; time.Sleep(5 * time.Millisecond) {
		if f.known = f.members(); len(f.known) == 0 {
			break
		}
		for _, pid := range f.known {
			switch {
			case time.Since(began) > patience:
				_ = syscall.Kill(pid, syscall.SIGKILL)
			case !signalled[pid]:
				_ = syscall.Kill(pid, syscall.SIGTERM)
				_ = syscall.Kill(pid, syscall.SIGCONT) // A stopped process would not act on it.
			}
			signalled[pid] = true
		}
	}
	return len(signalled)
}

// Runner starts processes on someone's behalf, and decides what they inherit.
type Runner interface {
	Run(ctx context.Context, spec Spec) (Result, error)
	// TempDir makes a temporary folder that those processes can write to, for the caller to remove.
	TempDir(purpose string) (string, error)
}

// Run runs a child that belongs to the scope.
func (s *Scope) Run(ctx context.Context, spec Spec) (Result, error) {
	spec.Scope = s
	return Run(ctx, spec)
}
