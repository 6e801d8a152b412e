package proc

import (
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// children are the families of the processes that Run is waiting for, by marker.
type children struct {
	// starting is held for writing during a stop, so that no child starts unseen.
	starting sync.RWMutex
	families sync.Map
}

var running children

func (c *children) start(cmd *exec.Cmd, confine func(*Launch) error, marker string) error {
	c.starting.RLock()
	defer c.starting.RUnlock()
	if err := start(cmd, confine); err != nil {
		return err
	}
	c.families.Store(marker, family{marker: marker + "\x00", leader: cmd.Process.Pid, ours: true})
	return nil
}

func (c *children) forget(marker string) { c.families.Delete(marker) }

// stop stops every child and its descendants, and returns the function that lets them go on.
func (c *children) stop() (resume func()) {
	c.starting.Lock()
	var order []int
	stopped := map[int]bool{}
	// A process may start another between the listing and its signal. The passes are limited, since a process
	// of another user's cannot be stopped.
	for pass, grew := 0, true; grew && pass < 20; pass++ {
		grew = false
		for _, value := range c.families.Range {
			f, _ := value.(family)
			for _, pid := range f.members() {
				if !stopped[pid] {
					_ = syscall.Kill(pid, syscall.SIGSTOP)
					order = append(order, pid)
					stopped[pid], grew = true, true
				}
			}
		}
	}
	return func() {
		for _, pid := range order {
			_ = syscall.Kill(pid, syscall.SIGCONT)
		}
		c.starting.Unlock()
	}
}

// ShareStops makes Ctrl-Z stop the children along with this process, and `fg` continue them. The terminal's
// signal does not reach them, since each has a session of its own.
func ShareStops() {
	// Without a shell above it, as under `ssh -t`, nothing could continue this process, and the system ignores Ctrl-Z.
	session, _ := unix.Getsid(0)
	if signal.Ignored(syscall.SIGTSTP) || session == syscall.Getpgrp() {
		return
	}
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, syscall.SIGTSTP, syscall.SIGCONT)
	go func() {
		for received := range signals {
			if received == syscall.SIGTSTP {
				resume := running.stop()
				stopUntilContinued(signals)
				resume()
			}
		}
	}()
}

func stopUntilContinued(signals <-chan os.Signal) {
	for len(signals) > 0 {
		if <-signals == syscall.SIGCONT {
			return
		}
	}
	// Once Go has caught SIGTSTP, it cannot give that signal its usual effect back.
	_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
	for received := range signals {
		if received == syscall.SIGCONT {
			return
		}
	}
}
