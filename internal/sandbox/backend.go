package sandbox

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"gatekeeper/internal/proc"
)

// Backend is a way in which this system can confine a process.
type Backend interface {
	// Name is a word or two for a run's header.
	Name() string
	// Gaps lists what it cannot stop on this system.
	Gaps() []string

	start(launch *proc.Launch, allowed rules) error
	// canCreateIn reports whether a process can make files directly in a folder that the rules let it write to.
	canCreateIn(allowed rules, folder string) bool
}

// BackendVariable names the one backend to try: namespaces, landlock or seatbelt. Any other word,
// such as none, finds no backend. No value turns the sandbox off.
const BackendVariable = "GATEKEEPER_SANDBOX"

// candidate is a backend that may work here.
type candidate struct {
	name  string
	probe func() (Backend, error)
}

var probeOnce = sync.OnceValues(func() (Backend, error) { return Choose(os.Getenv(BackendVariable)) })

// Probe returns the best backend that works here. The error says how to run without one.
func Probe() (Backend, error) { return probeOnce() }

// Choose tries the named backend, or with no name each in turn.
func Choose(name string) (Backend, error) {
	var reasons []string
	for _, c := range candidates {
		if name != "" && name != c.name {
			continue
		}
		backend, err := c.probe()
		if err == nil {
			return backend, nil
		}
		reasons = append(reasons, fmt.Sprintf("%s: %v", c.name, reasonOf(err)))
	}
	if name != "" {
		reasons = append(reasons, fmt.Sprintf("%s is %q", BackendVariable, name))
	}
	return nil, fmt.Errorf("no sandbox is available here (%s); to let agents and gates do whatever you can, "+
		"start the run with --no-sandbox, or set agent.sandbox = false in the config", strings.Join(reasons, ", "))
}

// reasonOf leaves out the name of a probe's program.
func reasonOf(err error) error {
	if failed, ok := errors.AsType[*proc.StartError](err); ok {
		return failed.Err
	}
	return err
}
