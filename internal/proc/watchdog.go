package proc

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

// WatchdogCommand is the hidden subcommand that must call Watchdog with its two arguments.
const WatchdogCommand = "watchdog"

const heartbeat = 250 * time.Millisecond

// Guard starts a second gatekeeper process that ends the scope's processes if this one is killed,
// and that keeps the time of this one's death in pulseFile. It also keeps the machine awake, where
// the platform allows. The returned function ends the scope.
func (s *Scope) Guard(pulseFile string) (end func(), err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("find gatekeeper's own program: %w", err)
	}
	if err := os.WriteFile(pulseFile, nil, 0o600); err != nil {
		return nil, fmt.Errorf("start the watchdog: %w", err)
	}
	if err := s.listSessions(); err != nil {
		return nil, fmt.Errorf("start the watchdog: %w", err)
	}
	stopWatchdog, err := startCompanion([]string{self, WatchdogCommand, s.id, pulseFile})
	if err != nil {
		return nil, err
	}
	stopAwake, err := startCompanion(stayAwake)
	if err != nil {
		stopAwake = func() {}
	}
	return func() {
		stopAwake()
		Sweep(s.id)
		_ = s.sessions.Swap(nil).Close()
		stopWatchdog()
	}, nil
}

// startCompanion starts a program whose input closes when this process ends, however it ends.
func startCompanion(argv []string) (stop func(), err error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = "/"
	cmd.Env = inheritable(cmd.Environ())
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	lifeline, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, &StartError{Program: argv[0], Err: err}
	}
	return func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = lifeline.Close()
		_ = cmd.Wait()
	}, nil
}

// Watchdog touches pulseFile until lifeline closes, then sweeps the scope and records when the
// last of its processes was alive.
func Watchdog(lifeline io.Reader, scopeID, pulseFile string) {
	signal.Ignore(syscall.SIGINT, syscall.SIGHUP)
	closed := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, lifeline)
		close(closed)
	}()
	for {
		select {
		case now := <-time.After(heartbeat):
			_ = os.Chtimes(pulseFile, now, now)
		case <-closed:
			death := time.Now()
			if Sweep(scopeID) > 0 {
				death = time.Now()
			}
			// Without O_CREATE: a run that has taken over since has removed the file.
			if f, err := os.OpenFile(pulseFile, os.O_WRONLY, 0); err == nil {
				_, _ = f.WriteString(death.Format(time.RFC3339Nano))
				_ = f.Close()
			}
			return
		}
	}
}

// Bury ends what is left of a scope whose owner died, and returns the latest time at which any of
// its processes can have been alive.
func Bury(scopeID, pulseFile string) (death time.Time, survivors int) {
	if survivors = Sweep(scopeID); survivors > 0 {
		return time.Now(), survivors
	}
	stamp, _ := os.ReadFile(pulseFile)
	if death, err := time.Parse(time.RFC3339Nano, string(stamp)); err == nil {
		return death, 0
	}
	if info, err := os.Stat(pulseFile); err == nil {
		return info.ModTime().Add(2 * heartbeat), 0
	}
	return time.Time{}, 0
}
