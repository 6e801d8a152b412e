package sandbox

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"

	"gatekeeper/internal/proc"
	"gatekeeper/internal/sandbox/enter"
)

// The versions of Landlock that first control an operation.
const (
	renameVersion   = 2
	truncateVersion = 3
	socketVersion   = 9
)

// landlock confines a process where no namespace can be made.
type landlock struct {
	version int
}

func probeLandlock() (Backend, error) {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return nil, errno
	}
	if version < renameVersion {
		return nil, errors.New("it forbids moving files before Linux 5.19")
	}
	backend := landlock{int(version)}
	return backend, backend.restricted(nil, func() error { return nil })
}

func (landlock) Name() string { return "Landlock" }

func (l landlock) Gaps() []string {
	gaps := []string{"listing a hidden folder", "changing a file's mode"}
	if l.version < truncateVersion {
		gaps = append(gaps, "truncating a file")
	}
	if l.version < socketVersion {
		gaps = append(gaps, "connecting to the socket of Docker or the SSH agent")
	}
	return gaps
}

// canCreateIn is false if a protected path lies in the folder, since a right to the folder would reach it.
func (landlock) canCreateIn(allowed rules, folder string) bool {
	return !slices.ContainsFunc(allowed, func(r rule) bool {
		return within(r.path, folder) && (r.access == hidden || r.access == readable)
	})
}

func (l landlock) start(launch *proc.Launch, allowed rules) error {
	return l.restricted(allowed, launch.Start)
}

// restricted calls a function on a thread that is under the rules. A child inherits them from the
// thread that starts it, so no program need run in between.
func (l landlock) restricted(allowed rules, do func() error) error {
	set, err := newRuleset(l.version, allowed)
	if err != nil {
		return fmt.Errorf("make Landlock's rules: %w", err)
	}
	defer set.close()
	return onDisposableThread(func() error {
		if err := enter.DropPrivileges(); err != nil {
			return err
		}
		if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(set.fd), 0, 0); errno != 0 {
			return os.NewSyscallError("apply Landlock's rules", errno)
		}
		return do()
	})
}

// onDisposableThread calls a function on a thread that ends with it.
func onDisposableThread(do func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread() // A goroutine that ends while it is locked takes its thread along.
		if unix.Gettid() != unix.Getpid() {
			result <- do()
			return
		}
		// The main thread never ends. While it is held here, the next goroutine must get another.
		defer runtime.UnlockOSThread()
		result <- onDisposableThread(do)
	}()
	return <-result
}
