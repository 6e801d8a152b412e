package untracked

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

type files = map[string]string

// fixture is a real checkout and its workspace. Both lie under root, beside a home folder.
type fixture struct {
	*testing.T
	root, checkout, workspace string
	// environ is the user's environment.
	environ []string
	extra   []string
	result  Result
}

func newFixture(t *testing.T, tracked files) *fixture {
	t.Helper()
	root := resolved(t.TempDir())
	f := &fixture{T: t, root: root, checkout: root + "/user/app", workspace: root + "/slot/app"}
	f.environ = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return slices.ContainsFunc([]string{"PYTHON", "VIRTUAL_ENV", "CONDA", "CARGO_TARGET", "GIT_DIR", "GOWORK"},
			func(prefix string) bool { return strings.HasPrefix(pair, prefix) })
	})
	f.setenv("GIT_CONFIG_GLOBAL=/dev/null", "GIT_AUTHOR_NAME=A", "GIT_AUTHOR_EMAIL=a@example.com",
		"GIT_COMMITTER_NAME=A", "GIT_COMMITTER_EMAIL=a@example.com")
	f.write(f.checkout, tracked)
	f.user("git init -q -b main")
	return f
}

func needs(t *testing.T, programs ...string) {
	t.Helper()
	if testing.Short() && len(programs) > 0 {
		t.Skip("it starts a toolchain")
	}
	t.Parallel()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			if os.Getenv("GATEKEEPER_TEST_ALL") != "" {
				t.Fatal(err)
			}
			t.Skip(err)
		}
	}
}

func (f *fixture) setenv(pairs ...string) { f.environ = append(f.environ, pairs...) }

func (f *fixture) write(dir string, content files) {
	f.Helper()
	for name, text := range content {
		path := filepath.Join(dir, name)
		f.must(os.MkdirAll(filepath.Dir(path), 0o755))
		f.must(os.WriteFile(path, []byte(text), 0o644))
	}
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) shell(dir, line string, env []string) (string, error) {
	cmd := exec.CommandContext(f.Context(), "sh", "-ec", line)
	cmd.Dir = dir
	cmd.Env = slices.Concat(f.environ, env)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (f *fixture) mustRun(dir, line string, env []string) string {
	f.Helper()
	out, err := f.shell(dir, line, env)
	if err != nil {
		f.Fatalf("%s in %s: %v\n%s", line, dir, err, out)
	}
	return strings.TrimSpace(out)
}

// user runs a shell line in the checkout, and agent one in the workspace.
func (f *fixture) user(line string) {
	f.Helper()
	f.mustRun(f.checkout, line, nil)
}

func (f *fixture) agent(line string) {
	f.Helper()
	f.mustRun(f.workspace, line, f.result.Env)
}

// newRun commits the checkout, and readies the workspace at that commit.
func (f *fixture) newRun() {
	f.Helper()
	f.checkOut()
	f.copy(false)
}

func (f *fixture) checkOut() {
	f.Helper()
	f.user("git add -A; git commit -q --allow-empty -m work")
	if !exists(f.workspace) {
		f.user("git clone -q . " + f.workspace)
	}
	f.agent("git fetch -q; git reset -q --hard origin/main; git clean -qfd")
}

// land commits the workspace's changes, and brings them to the checkout.
func (f *fixture) land() {
	f.Helper()
	f.agent("git add -A; git commit -q -m step")
	f.user("git pull -q --ff-only " + f.workspace + " main")
}

func (f *fixture) request(keep bool) Request {
	f.Helper()
	ignored := func(dir string) (names []string) {
		for entry := range strings.SplitSeq(f.mustRun(dir, "git status --porcelain -z --ignored=matching", nil), "\x00") {
			if name, found := strings.CutPrefix(entry, "!! "); found {
				names = append(names, name)
			}
		}
		return names
	}
	return Request{
		Checkout: f.checkout, Workspace: f.workspace, State: f.root + "/state", Tools: f.root + "/tools",
		Ignored: ignored(f.checkout), Stale: ignored(f.workspace), Extra: f.extra, Keep: keep, Environ: f.environ,
		Tracked: strings.Split(strings.TrimSuffix(f.mustRun(f.workspace, "git ls-files -z", nil), "\x00"), "\x00"),
		Skip:    []string{f.checkout + "/.data"},
	}
}

func (f *fixture) copy(keep bool) {
	f.Helper()
	var err error
	f.result, err = Copy(f.Context(), f.request(keep))
	f.must(err)
}

// has checks the workspace's files. An empty text means that there is no such file.
func (f *fixture) has(want files) {
	f.Helper()
	for name, text := range want {
		path := filepath.Join(f.workspace, name)
		if got := readText(path); got != text || text == "" && exists(path) {
			f.Errorf("the workspace's %s holds %q (exists: %v), want %q", name, got, exists(path), text)
		}
	}
}

func (f *fixture) hasNote(parts ...string) {
	f.Helper()
	for _, note := range f.result.Notes {
		if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(note, part) }) {
			return
		}
	}
	f.Errorf("no note has %q: %q", parts, f.result.Notes)
}

// freeze returns a function that fails the test if anything in the folders has changed since.
func (f *fixture) freeze(folders ...string) (check func()) {
	survey := func() map[string]string {
		found := map[string]string{}
		for _, folder := range folders {
			_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, _ error) error {
				if entry.Name() == ".git" || entry.Name() == "__pycache__" {
					return fs.SkipDir
				}
				link, _ := os.Readlink(path)
				found[path] = link
				if entry.Type().IsRegular() {
					found[path] = fmt.Sprintf("%x", sha256.Sum256([]byte(readText(path))))
				}
				return nil
			})
		}
		return found
	}
	before := survey()
	return func() {
		f.Helper()
		after := survey()
		if maps.Equal(before, after) {
			return
		}
		maps.DeleteFunc(after, func(path, sum string) bool { old, found := before[path]; return found && old == sum })
		f.Errorf("the user's files changed: %q", slices.Sorted(maps.Keys(after)))
	}
}
