package symbol

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"sync"
	"time"

	"gatekeeper/internal/config"
	"gatekeeper/internal/lsp"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/sandbox"
)

// Servers are a tree's language servers. The zero Servers has none.
type Servers struct {
	Pool *lsp.Pool
	// Wait is how long one question waits for them.
	Wait time.Duration
}

// Close ends them.
func (s Servers) Close() { s.Pool.Close() }

// Checkouts has the servers of each checkout that a process is asked about. They run in a sandbox, in
// which they can read the checkout and the user's installed libraries, and can change neither.
type Checkouts struct {
	mu    sync.Mutex
	pools map[checkout]*lsp.Pool
}

type checkout struct {
	root        string
	isSandboxed bool
}

// Of returns the servers of a checkout, as its config has them. A nil Checkouts has none.
func (c *Checkouts) Of(home config.Home, root string) (Servers, error) {
	settings, err := config.Load(home, root)
	if c == nil || err != nil || !settings.Context.LanguageServers {
		return Servers{}, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pools == nil {
		c.pools = map[checkout]*lsp.Pool{}
	}
	key := checkout{root, settings.Agent.Sandbox}
	if c.pools[key] == nil {
		c.pools[key] = &lsp.Pool{Root: root, Run: proc.Run, Env: usersLibraries()}
		if key.isSandboxed {
			c.pools[key].Run = confined(home, root, settings.Sandbox)
		}
	}
	return Servers{c.pools[key], settings.Context.ServerWait.Duration}, nil
}

// Close ends every server.
func (c *Checkouts) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, pool := range c.pools {
		pool.Close()
	}
}

// usersLibraries points the toolchains back at the user's own folders, from the sandbox's.
func usersLibraries() []string {
	home, _ := os.UserHomeDir()
	return []string{
		"GOPATH=" + os.Getenv("GOPATH"), "GOMODCACHE=" + os.Getenv("GOMODCACHE"),
		"CARGO_HOME=" + cmp.Or(os.Getenv("CARGO_HOME"), filepath.Join(home, ".cargo")),
	}
}

// confined runs processes in a sandbox that has no workspace, and so can write only to caches.
func confined(
	home config.Home, root string, settings config.Sandbox,
) func(context.Context, proc.Spec) (proc.Result, error) {
	open := sync.OnceValues(func() (*sandbox.Sandbox, error) {
		backend, err := sandbox.Probe()
		if err != nil {
			return nil, err
		}
		return sandbox.New(sandbox.Options{
			Backend: backend, Caches: home.ServersDir(), Hidden: []string{home.DataDir, home.ConfigDir},
			Readable: []string{root}, Settings: config.Sandbox{Read: settings.Read, Env: settings.Env},
		})
	})
	return func(ctx context.Context, spec proc.Spec) (proc.Result, error) {
		box, err := open()
		if err != nil {
			return proc.Result{}, err
		}
		return box.Run(ctx, spec)
	}
}
