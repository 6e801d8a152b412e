package workspace

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gatekeeper/internal/config"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/sandbox"
)

// cachesFolder lies beside the pools, and is shared by all of them.
const cachesFolder = "caches"

// confinement is how a workspace's processes are sandboxed. Its zero value is the default: they are.
type confinement struct {
	off, sharedChanges bool
	settings           config.Sandbox
	configDir          string

	mu sync.Mutex
	// box is made for the first process, once the workspace has its files.
	box *sandbox.Sandbox
}

// Confine has the workspace's processes follow a config from now on.
func (w *Workspace) Confine(home config.Home, settings config.Config) {
	w.confinement = &confinement{
		off: !settings.Agent.Sandbox, sharedChanges: settings.Agent.AllowSharedChanges,
		settings: settings.Sandbox, configDir: home.ConfigDir,
	}
	w.Git.hasRemotes = settings.Agent.AllowSharedChanges
}

// Run runs a process in the workspace. Every agent, gate and hook starts here.
func (w *Workspace) Run(ctx context.Context, spec proc.Spec) (proc.Result, error) {
	if spec.Dir == "" {
		spec.Dir = w.Root
	}
	spec.Scope = w.terms.Scope
	w.Git.used.Store(true)
	if w.confinement.off {
		spec.Env = slices.Concat(w.ledger.Env, spec.Env)
		return proc.Run(ctx, spec)
	}
	box, err := w.confinement.sandboxOf(w)
	if err != nil {
		return proc.Result{}, err
	}
	spec.Argv = slices.Concat([]string{ownCopy(w, spec.Argv[0])}, spec.Argv[1:])
	return box.Run(ctx, spec)
}

// Variables returns NAME=value for those of some variables that the workspace's processes have.
func (w *Workspace) Variables(names ...string) (pairs []string) {
	env := w.ledger.Env
	if !w.confinement.off {
		if box, err := w.confinement.sandboxOf(w); err == nil {
			env = slices.Concat(env, box.CacheVariables())
		}
	}
	for _, name := range names {
		if value := proc.Getenv(env, name); value != "" {
			pairs = append(pairs, name+"="+value)
		}
	}
	return pairs
}

// Denials returns what the sandbox seems to have kept from a shell line that failed in a folder of the workspace.
func (w *Workspace) Denials(line, dir, output string) []sandbox.Denial {
	if w.confinement.off {
		return nil
	}
	box, err := w.confinement.sandboxOf(w)
	if err != nil {
		return nil
	}
	return box.Explain(line, filepath.Join(w.Root, dir), output)
}

// ownCopy returns the workspace's copy of a program that the PATH finds in the checkout, which is hidden.
func ownCopy(w *Workspace, program string) string {
	found, _ := proc.Find(program, "")
	inside, isInside := strings.CutPrefix(found, w.pool.checkout.Root+"/")
	if copied := filepath.Join(w.Root, inside); isInside && !strings.Contains(program, "/") && isProgram(copied) {
		return copied
	}
	return program
}

// forget has the sandbox made again, for a workspace that has been furnished anew.
func (c *confinement) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.box = nil
}

func (c *confinement) sandboxOf(w *Workspace) (*sandbox.Sandbox, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.box != nil {
		return c.box, nil
	}
	backend, err := sandbox.Probe()
	if err != nil {
		return nil, err
	}
	tools, pools, checkout := w.slot.path(toolsFolder), filepath.Dir(w.pool.Dir), w.pool.checkout
	if err := os.MkdirAll(tools, 0o755); err != nil {
		return nil, err
	}
	if err := w.holdCaches(); err != nil {
		return nil, err
	}
	c.box, err = sandbox.New(sandbox.Options{
		Backend: backend, Caches: w.pool.caches(), Workspace: w.Root, Tools: []string{tools},
		Hidden:   []string{checkout.Root, checkout.CommonDir, w.pool.dataDir, c.configDir, pools},
		Readable: borrowed(w),
		Settings: c.settings, SharedChanges: c.sharedChanges, Environ: slices.Concat(os.Environ(), w.ledger.Env),
	})
	return c.box, err
}

// borrowed returns what a workspace reads outside its own files, and must not change.
func borrowed(w *Workspace) []string {
	gitDir := w.pool.checkout.CommonDir
	paths := slices.Concat(
		[]string{string(w.slot), filepath.Join(gitDir, "lfs", "objects")},
		objectStores(filepath.Join(gitDir, "objects"), 0),
		submoduleStores(w.Root, 0))
	if main, isUsual := strings.CutSuffix(gitDir, "/.git"); isUsual && main != w.pool.checkout.Root {
		paths = append(paths, main) // The checkout is a linked worktree of this one.
	}
	entries, _ := os.ReadDir(string(w.slot))
	for _, entry := range entries {
		// These are the checkout's neighbours.
		if entry.Type() == os.ModeSymlink {
			paths = append(paths, w.slot.path(entry.Name()))
		}
	}
	return paths
}

// maxDepth is as far as git follows alternates. It also ends a loop of submodules.
const maxDepth = 6

// objectStores returns a folder of git's objects, with those that it borrows from.
func objectStores(objects string, depth int) []string {
	if depth > maxDepth || filepath.Base(objects) != "objects" {
		return nil
	}
	stores := []string{objects}
	alternates, _ := os.ReadFile(filepath.Join(objects, "info", "alternates"))
	for line := range strings.Lines(string(alternates)) {
		other := strings.TrimSuffix(line, "\n")
		if !filepath.IsAbs(other) {
			other = filepath.Join(objects, other)
		}
		stores = append(stores, objectStores(other, depth+1)...)
	}
	return stores
}

var submodulePath = regexp.MustCompile(`(?m)^\s*path\s*=\s*"?(.*?)"?\s*$`)

func submoduleStores(root string, depth int) (stores []string) {
	list, _ := os.ReadFile(filepath.Join(root, ".gitmodules"))
	for _, match := range submodulePath.FindAllStringSubmatch(string(list), -1) {
		if dir := filepath.Join(root, match[1]); depth <= maxDepth && filepath.IsLocal(match[1]) {
			stores = slices.Concat(stores, objectStores(filepath.Join(dir, ".git", "objects"), 0), submoduleStores(dir, depth+1))
		}
	}
	return stores
}
