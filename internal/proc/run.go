// Package proc is the only place that starts processes. Each child gets its own session, so it has
// no terminal and sees no Ctrl-C, and a marker in its environment by which all of its descendants
// can be found and ended.
package proc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// grace is how long a child has between the interrupt and the kill.
	grace = 3 * time.Second
	// drainTimeout is how long a silent pipe is read after the child has gone.
	drainTimeout = 500 * time.Millisecond
)

// Spec describes a child process.
type Spec struct {
	Argv []string
	Dir  string
	// Env adds NAME=value pairs to the inherited environment.
	Env   []string
	Stdin io.Reader
	// Stdout and Stderr may be nil. When they are the same writer, they share one pipe.
	Stdout, Stderr io.Writer

	// Timeout bounds the whole process, and IdleTimeout the time between two outputs.
	Timeout, IdleTimeout time.Duration
	// Busy, if set, says when a silent child is not idle. It is called from another goroutine.
	Busy func() bool
	// Scope marks the child as belonging to a run. Without one it gets a scope of its own.
	Scope *Scope
	// KeepDescendants leaves what the child started (a signing agent, say) to the scope's end.
	KeepDescendants bool

	// Needs is for a Runner that has a sandbox. Run itself ignores it.
	Needs Needs
	// Inherit, if it is not nil, is inherited in place of this process's environment.
	Inherit []string
	// Confine, if it is set, starts the child under some restriction.
	Confine func(*Launch) error
}

// Ending says why a child ended.
type Ending int

// The ways a child ends.
const (
	Exited Ending = iota
	TimedOut
	Idle
	Cancelled
)

// Result is a child's end. A command that failed is a Result, not an error.
type Result struct {
	Ending Ending
	// ExitCode is 128 plus the signal's number for a child that was killed.
	ExitCode int
	Duration time.Duration
}

// OK reports whether the child ran to its end and exited 0.
func (r Result) OK() bool { return r.Ending == Exited && r.ExitCode == 0 }

// StartError means that a program could not be run at all.
type StartError struct {
	Program string
	Err     error
}

func (e *StartError) Error() string {
	if errors.Is(e.Err, exec.ErrNotFound) {
		return e.Program + " is not on the PATH"
	}
	return fmt.Sprintf("cannot start %s: %v", e.Program, e.Err)
}

func (e *StartError) Unwrap() error { return e.Err }

// Find returns the path of a program. A name with a slash in it is relative to dir.
func Find(program, dir string) (string, error) {
	name := program
	if strings.Contains(name, "/") && !strings.HasPrefix(name, "/") && dir != "" {
		name = dir + "/" + name
	}
	path, err := exec.LookPath(name)
	if err != nil {
		if cause, ok := errors.AsType[*exec.Error](err); ok {
			err = cause.Err
		}
		return "", &StartError{Program: program, Err: err}
	}
	return path, nil
}

// Shell returns the argv that runs a shell line.
func Shell(line string) []string { return []string{"/bin/sh", "-c", line} }

// Run runs a child to its end. When Run returns, the child's descendants have been ended too.
func Run(ctx context.Context, spec Spec) (Result, error) {
	if ctx.Err() != nil {
		return Result{Ending: Cancelled, ExitCode: -1}, nil
	}
	if spec.Scope == nil {
		spec.Scope = NewScope()
	}
	marker := spec.Scope.nextMarker()
	cmd := exec.Command(spec.Argv[0], spec.Argv[1:]...) // Not CommandContext: supervise stops it gently.
	cmd.Dir = spec.Dir
	cmd.Env = slices.Concat(inheritable(environment(cmd, spec)), spec.Env, []string{marker})
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}

	var p pipes
	defer p.close()
	if err := p.connect(cmd, spec); err != nil {
		return Result{}, err
	}
	started := time.Now()
	if err := running.start(cmd, spec.Confine, marker); err != nil {
		return Result{}, &StartError{Program: spec.Argv[0], Err: err}
	}
	defer running.forget(marker)
	spec.Scope.recordSession(cmd.Process.Pid)
	p.start()

	ending, stragglers := supervise(ctx, cmd, spec, &p.lastOutput)
	result := Result{Ending: ending, ExitCode: exitCode(cmd.ProcessState), Duration: time.Since(started)}
	if !spec.KeepDescendants || ending != Exited {
		sweep(family{marker: marker + "\x00", leader: cmd.Process.Pid, known: stragglers, ours: true})
	}
	return result, p.finish()
}

// withheld are variables that no child sees: gatekeeper's own secrets, and those that would point
// git at a repository other than the one that the child is started in.
var withheld = []string{
	"GATEKEEPER_TOKEN", "GATEKEEPER_DATABASE_URL",
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR",
}

func inheritable(env []string) []string {
	return slices.DeleteFunc(env, func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(withheld, name)
	})
}

// supervise waits for the child, stopping it if it must. It also returns the descendants that a
// stopped child had, since those that dropped the marker cannot be traced once it is gone.
func supervise(ctx context.Context, cmd *exec.Cmd, spec Spec, lastOutput *atomic.Int64) (Ending, []int) {
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // The state is read from cmd.ProcessState.
		close(exited)
	}()
	ending := awaitEnding(ctx, spec, exited, lastOutput)
	if ending == Exited {
		return Exited, nil
	}
	pid := cmd.Process.Pid
	descendants := family{leader: pid}.members()
	_ = syscall.Kill(-pid, syscall.SIGINT)
	select {
	case <-exited:
	case <-time.After(grace):
		_ = syscall.Kill(-pid, syscall.SIGKILL)
		<-exited
	}
	return ending, descendants
}

// awaitEnding measures the limits by counting short waits, not by the clock. However long gatekeeper is
// stopped for, that counts as one of them.
func awaitEnding(ctx context.Context, spec Spec, exited <-chan struct{}, lastOutput *atomic.Int64) Ending {
	const wait = 100 * time.Millisecond
	var elapsed, silence time.Duration
	for heard := lastOutput.Load(); ; {
		select {
		case <-exited:
			return Exited
		case <-ctx.Done():
			return Cancelled
		case <-time.After(wait):
		}
		elapsed += wait
		silence += wait
		if latest := lastOutput.Load(); latest != heard || spec.Busy != nil && spec.Busy() {
			heard, silence = latest, 0
		}
		if spec.Timeout > 0 && elapsed >= spec.Timeout {
			return TimedOut
		}
		if spec.IdleTimeout > 0 && silence >= spec.IdleTimeout {
			return Idle
		}
	}
}

var epoch = time.Now()

func monotonic() time.Duration { return time.Since(epoch) }

func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
