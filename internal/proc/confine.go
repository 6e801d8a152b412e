package proc

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
)

// Needs is how one process differs from the others in a sandbox. A path is absolute, or starts with "~/".
type Needs struct {
	// ReadOnly keeps the process from changing the workspace.
	ReadOnly bool
	// Credentials gives it those for the user's remotes and services.
	Credentials bool
	// Read and Write are paths that it may reach as well, if they exist.
	Read, Write []string
	// Folders are like Write, but are first made if they do not exist.
	Folders []string
	// Env names withheld variables that it gets, with * for any part of a name.
	Env []string
}

// With returns the needs of both.
func (n Needs) With(more Needs) Needs {
	return Needs{
		ReadOnly:    n.ReadOnly || more.ReadOnly,
		Credentials: n.Credentials || more.Credentials,
		Read:        slices.Concat(n.Read, more.Read),
		Write:       slices.Concat(n.Write, more.Write),
		Folders:     slices.Concat(n.Folders, more.Folders),
		Env:         slices.Concat(n.Env, more.Env),
	}
}

// Launch is a child that is about to start. Spec.Confine may change it, and then calls Start.
type Launch struct {
	// Path is the program's file.
	Path string
	Argv []string
	Attr *syscall.SysProcAttr
	// Files become the child's descriptors from 3 on.
	Files []*os.File

	cmd *exec.Cmd
}

// Start starts the child from the calling thread.
func (l *Launch) Start() error {
	l.cmd.Path, l.cmd.Args, l.cmd.SysProcAttr, l.cmd.ExtraFiles = l.Path, l.Argv, l.Attr, l.Files
	return l.cmd.Start()
}

func start(cmd *exec.Cmd, confine func(*Launch) error) error {
	if confine == nil || cmd.Err != nil {
		return cmd.Start()
	}
	err := confine(&Launch{Path: cmd.Path, Argv: cmd.Args, Attr: cmd.SysProcAttr, cmd: cmd})
	if err != nil && cmd.Process != nil {
		// A program that was to confine the child has started, and failed.
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	return err
}

// environment returns a copy of what a child inherits.
func environment(cmd *exec.Cmd, spec Spec) []string {
	if spec.Inherit == nil {
		return cmd.Environ()
	}
	env := slices.Clone(spec.Inherit)
	if dir, err := filepath.Abs(spec.Dir); err == nil {
		env = append(env, "PWD="+dir)
	}
	return env
}
