package sandbox

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gatekeeper/internal/proc"
)

// world is a made-up account: a home, a checkout, gatekeeper's folder with a workspace in it, and a
// temporary folder. Its shell lines know them as $HOME, $CHECKOUT, $DATA and $TMPDIR.
type world struct {
	*testing.T
	Options
	top   string
	needs proc.Needs
	// systemTemp keeps the real temporary folders writable. The whole world then lies inside one.
	systemTemp bool
}

func newWorld(t *testing.T, backend Backend) *world {
	dir, err := os.MkdirTemp("", "box") //nolint:usetesting // A socket's path must be short.
	if err != nil {
		t.Fatal(err)
	}
	w := &world{T: t}
	if w.top, err = filepath.EvalSymlinks(dir); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = exec.Command("chmod", "-R", "u+w", w.top).Run() // Go's modules are read-only.
		_ = os.RemoveAll(w.top)
	})
	w.Options = Options{
		Backend: backend, Caches: w.path("data/caches"), Workspace: w.path("data/workspaces/1/app"),
		Tools:    []string{w.path("data/workspaces/1/tools")},
		Hidden:   []string{w.path("home/app"), w.path("data")},
		Readable: []string{w.path("data/workspaces/1"), w.path("home/app/.git/objects")},
		Environ: []string{
			"PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "HOME=" + w.path("home"), "TMPDIR=" + w.path("tmp"),
			"TOP=" + w.top, "CHECKOUT=" + w.path("home/app"), "DATA=" + w.path("data"),
		},
	}
	for _, name := range []string{
		"home/notes.txt", "home/app/main.go", "home/app/.git/config", "home/app/.git/objects/pack", "tmp/old",
		"data/gatekeeper.db", "data/workspaces/1/app/file", "data/workspaces/1/tools/tool", "data/workspaces/1/git/HEAD",
	} {
		w.write(name, "made up\n")
	}
	return w
}

// unavailable skips a test that needs something this machine lacks, unless CI has asked for every test.
func unavailable(t *testing.T, reason any) {
	if os.Getenv("GATEKEEPER_TEST_ALL") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

func forEachBackend(t *testing.T, test func(*world)) {
	t.Parallel()
	for _, c := range candidates {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			backend, err := Choose(c.name)
			if err != nil {
				unavailable(t, err)
			}
			test(newWorld(t, backend))
		})
	}
}

func (w *world) need(programs ...string) {
	if testing.Short() && strings.HasPrefix(w.Name(), "TestOrdinaryWork") {
		w.Skip("it starts a toolchain")
	}
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			unavailable(w.T, err)
		}
	}
}

func (w *world) path(name string) string { return filepath.Join(w.top, name) }

func (w *world) setenv(pairs ...string) { w.Environ = append(w.Environ, pairs...) }

func (w *world) write(name, body string) {
	if err := os.MkdirAll(filepath.Dir(w.path(name)), 0o755); err != nil {
		w.Fatal(err)
	}
	if err := os.WriteFile(w.path(name), []byte(body), 0o644); err != nil {
		w.Fatal(err)
	}
}

func (w *world) sandbox() *Sandbox {
	s, err := New(w.Options)
	if err != nil {
		w.Fatal(err)
	}
	if !w.systemTemp {
		s.temporary = []string{"$TMPDIR", "/dev/shm"}
	}
	return s
}

// try runs a shell line in the sandbox.
func (w *world) try(line string) (output string, ok bool) {
	w.Helper()
	var out bytes.Buffer
	end, err := w.sandbox().Run(w.Context(), proc.Spec{
		Argv: []string{"sh", "-ec", line}, Dir: w.Workspace, Stdout: &out,
		Stderr: &out, Needs: w.needs, Timeout: 5 * time.Minute,
	})
	if err != nil {
		w.Fatalf("%s: %v", line, err)
	}
	return out.String(), end.OK()
}

func (w *world) allows(lines ...string) {
	w.Helper()
	for _, line := range lines {
		if out, ok := w.try(line); !ok {
			w.Errorf("%s failed:\n%s", line, out)
		}
	}
}

func (w *world) refuses(lines ...string) {
	w.Helper()
	for _, line := range lines {
		if out, ok := w.try(line); ok {
			w.Errorf("%s worked:\n%s", line, out)
		}
	}
}

// asUser runs a shell line in the checkout, outside the sandbox.
func (w *world) asUser(line string) string {
	w.Helper()
	cmd := exec.Command("sh", "-ec", line)
	cmd.Dir, cmd.Env = w.path("home/app"), w.Environ
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("%s: %v\n%s", line, err, out)
	}
	return strings.TrimSpace(string(out))
}
