package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"gatekeeper/internal/proc"
	"gatekeeper/internal/sandbox/enter"
)

// ownProgram is this process's file, even after an upgrade has replaced it.
const ownProgram = "/proc/self/exe"

// namespaces gives a process mounts of its own. It shares the system's process ids, so that it is
// found, signalled and waited for like any other child.
type namespaces struct {
	// asUser adds a user namespace, which all but a fully privileged root need in order to mount.
	asUser bool
}

func probeNamespaces() (Backend, error) {
	if os.Geteuid() == 0 && (namespaces{}).try() == nil {
		return namespaces{}, nil
	}
	backend := namespaces{asUser: true}
	return backend, backend.try()
}

// try makes each kind of mount. Ubuntu lets anyone make a namespace, and refuses only the mounts.
func (n namespaces) try() error {
	sample := rules{{"/dev", hidden, true}, {"/dev/null", readable, false}, {"/etc/passwd", hidden, false}}
	end, err := proc.Run(context.Background(), proc.Spec{
		Argv: []string{ownProgram}, Dir: "/", KeepDescendants: true,
		Confine: func(launch *proc.Launch) error { return n.enter(launch, sample, nil) },
	})
	if err == nil && !end.OK() {
		return fmt.Errorf("a trial exited with code %d", end.ExitCode)
	}
	return err
}

func (namespaces) Name() string { return "Linux namespaces" }

func (namespaces) Gaps() []string { return nil }

func (namespaces) canCreateIn(rules, string) bool { return true }

func (n namespaces) start(launch *proc.Launch, allowed rules) error {
	return n.enter(launch, allowed, append([]string{launch.Path}, launch.Argv...))
}

// enter starts package enter in new namespaces, and waits until it has become the command.
func (n namespaces) enter(launch *proc.Launch, allowed rules, command []string) error {
	status, theirs, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = status.Close() }()
	launch.Path = ownProgram
	launch.Argv = slices.Concat([]string{enter.Program}, n.mounts(allowed), []string{"--"}, command)
	launch.Files = []*os.File{theirs}
	launch.Attr.Cloneflags = syscall.CLONE_NEWNS
	if n.asUser {
		launch.Attr.Cloneflags |= syscall.CLONE_NEWUSER
		launch.Attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
		launch.Attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
		launch.Attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN}
	}
	err = launch.Start()
	_ = theirs.Close()
	if err != nil {
		return err
	}
	if failure, _ := io.ReadAll(status); len(failure) > 0 {
		return errors.New(string(failure))
	}
	return nil
}

// sshIncludes belong to root, whom a user namespace shows as nobody. ssh would refuse to run for that.
const sshIncludes = "/etc/ssh/ssh_config.d"

// mounts returns the rules as package enter reads them.
func (n namespaces) mounts(allowed rules) []string {
	// A program with a sandbox of its own, such as a browser, sets it up by writing to /proc.
	all := append(rules{{"/proc", writable, true}}, allowed...)
	if n.asUser && os.Geteuid() != 0 {
		all = append(all, rule{sshIncludes, hidden, true})
	}
	// A mount point cannot be renamed.
	for _, parent := range allowed.writableParents() {
		all = append(all, rule{parent, writable, true})
	}
	slices.SortStableFunc(all, func(a, b rule) int { return strings.Compare(a.path, b.path) })
	words := make([]string, len(all))
	for i, r := range all {
		words[i] = string(mountKind(r)) + r.path
	}
	return words
}

func mountKind(r rule) rune {
	switch {
	case r.access == writable:
		return enter.Writable
	case r.access == readable:
		return enter.ReadOnly
	case r.isFolder:
		return enter.HiddenFolder
	}
	return enter.HiddenFile
}
