// Package sandbox confines a process to a workspace, so that a careless one can neither damage the
// user's files nor read their credentials. It is no defence against a hostile one: the network is
// open, and most of the disk can be read.
//
// A Sandbox works out the rules for each process, and a Backend has the system enforce them.
//
// No process stands between gatekeeper and its child, so signals, exit codes and the sweep need no help. bubblewrap
// would be such a process, and one more program to install.
package sandbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"gatekeeper/internal/config"
	"gatekeeper/internal/proc"
)

// Options describe one workspace's sandbox.
type Options struct {
	Backend Backend
	// Caches is the folder for the toolchains' caches. Maven needs its path to have no space.
	Caches string
	// Workspace is the work tree. Tools are further folders that belong to it.
	Workspace string
	Tools     []string
	// Hidden are the user's checkout, its git folder, and gatekeeper's own folders.
	Hidden []string
	// Readable can be read even inside a hidden folder, and cannot be changed even inside the temporary one.
	Readable []string

	Settings config.Sandbox
	// SharedChanges gives the credentials for pushing and deploying to all but a read-only process.
	SharedChanges bool
	// Environ is the user's environment, if it is not this process's.
	Environ []string
}

// Sandbox runs processes in one workspace.
type Sandbox struct {
	Options
	env    environment
	caches caches
	// temporary are the folders that every program may write to.
	temporary []string
}

// New makes a sandbox for a workspace that has its files, and readies the caches for them.
func New(o Options) (*Sandbox, error) {
	s := &Sandbox{Options: o, env: o.Environ, temporary: []string{"/tmp", "/var/tmp", "/dev/shm", "$TMPDIR"}}
	if s.env == nil {
		s.env = os.Environ()
	}
	s.caches = caches{dir: o.Caches, user: s.env}
	if err := s.caches.create(); err != nil {
		return nil, fmt.Errorf("make the sandbox's caches: %w", err)
	}
	s.caches.prepareFor(o.Workspace)
	return s, nil
}

// Run is proc.Run inside the sandbox. The variables of spec.Env are never withheld.
func (s *Sandbox) Run(ctx context.Context, spec proc.Spec) (proc.Result, error) {
	for _, folder := range spec.Needs.Folders {
		_ = os.MkdirAll(s.env.expand(folder), 0o700) // If it is missed, the program says so.
	}
	if program, err := proc.Find(spec.Argv[0], spec.Dir); err == nil {
		spec.Needs = spec.Needs.With(proc.Needs{Read: []string{program}})
	}
	allowed := s.rules(spec.Needs)
	spec.Inherit, _ = s.variables(spec.Needs)
	spec.Inherit = append(spec.Inherit, s.caches.variables(s.Workspace)...)

	if !s.Backend.canCreateIn(allowed, s.tempDir()) {
		private, err := spec.Scope.TempDir("sandbox")
		if err != nil {
			return proc.Result{}, fmt.Errorf("make the sandbox's temporary folder: %w", err)
		}
		defer func() { _ = os.RemoveAll(private) }()
		allowed = s.rules(spec.Needs.With(proc.Needs{Write: []string{private}}))
		spec.Inherit = append(spec.Inherit, temporaryFolderVariables(spec.Inherit, private)...)
	}
	spec.Confine = func(launch *proc.Launch) error { return s.Backend.start(launch, allowed) }
	return proc.Run(ctx, spec)
}

// CacheVariables returns the NAME=value pairs that lead its processes to the caches.
func (s *Sandbox) CacheVariables() []string { return s.caches.variables(s.Workspace) }

func (s *Sandbox) mayChangeShared(needs proc.Needs) bool {
	return needs.Credentials || s.SharedChanges && !needs.ReadOnly
}

func (s *Sandbox) variables(needs proc.Needs) (kept environment, withheld []string) {
	if s.mayChangeShared(needs) {
		return slices.Clone(s.env), nil
	}
	return s.env.split(slices.Concat(s.Settings.Env, needs.Env))
}

// rules are worked out for each process, since a path that does not exist can have none.
func (s *Sandbox) rules(needs proc.Needs) rules {
	book := ruleBook{env: s.env, byPath: map[string]rule{}}
	ownState := slices.Concat(needs.Folders, needs.Write)

	book.set(readable, "~") // It may lie inside the temporary folder.
	book.set(writable, s.temporary...)
	book.set(readable, s.Readable...)
	book.set(hidden, s.Hidden...)
	book.allow(readable, "~") // It has the toolchains, even where it is itself a checkout.
	s.hideCredentials(book, s.mayChangeShared(needs))
	hideOtherLogins(book, ownState)

	book.allow(readable, slices.Concat(s.Readable, needs.Read, s.Settings.Read)...)
	book.allow(writable, slices.Concat(s.caches.writable(), ownState, s.Settings.Write)...)
	inWorkspace := writable
	if needs.ReadOnly {
		inWorkspace = readable
	}
	for _, folder := range append([]string{s.Workspace}, s.Tools...) {
		book.setThroughout(inWorkspace, folder)
	}
	return book.finish()
}

func (s *Sandbox) tempDir() string {
	dir, err := filepath.EvalSymlinks(s.env.expand("$TMPDIR"))
	if err != nil || !filepath.IsAbs(dir) {
		return "/tmp"
	}
	return dir
}

// temporaryFolderVariables send temporary files to a folder. Java does not read TMPDIR.
func temporaryFolderVariables(env environment, dir string) []string {
	return []string{
		"TMPDIR=" + dir,
		fmt.Sprintf(`JAVA_TOOL_OPTIONS=%s -Djava.io.tmpdir="%s"`, env.get("JAVA_TOOL_OPTIONS"), dir),
	}
}
