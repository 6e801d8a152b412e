package index

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"gatekeeper/internal/config"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// project is a folder, with a cache of its own.
type project struct {
	*testing.T
	dir  string
	home config.Home
}

func newProject(t *testing.T, files map[string]string) project {
	p := project{t, t.TempDir(), config.HomeAt(t.TempDir())}
	for name, body := range files {
		p.write(name, body)
	}
	return p
}

func archive(t *testing.T, name string) map[string]string {
	files := map[string]string{}
	for _, f := range must(txtar.ParseFile("testdata/" + name))(t).Files {
		files[f.Name] = string(f.Data)
	}
	return files
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func (p project) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p project) write(name, body string) {
	path := filepath.Join(p.dir, name)
	p.check(os.MkdirAll(filepath.Dir(path), 0o755))
	p.check(os.WriteFile(path, []byte(body), 0o644))
}

func (p project) open() *Index {
	p.Helper()
	ix := must(Open(p.Context(), Options{Home: p.home, Dir: p.dir}))(p.T)
	p.Cleanup(ix.Close)
	return ix
}

func (p project) git(args ...string) {
	p.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = p.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.home.DataDir, "GIT_CONFIG_NOSYSTEM=1"}
	if out, err := cmd.CombinedOutput(); err != nil {
		p.Fatalf("git %s: %v\n%s", args, err, out)
	}
}

func (p project) commit(message string) {
	p.git("add", "--all")
	p.git("commit", "--quiet", "--allow-empty", "--allow-empty-message", "--message", message)
}

func ranked(t *testing.T, ix *Index, q Query) []string {
	var paths []string
	for _, f := range must(ix.RankFiles(q))(t) {
		paths = append(paths, f.Path)
	}
	return paths
}

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		project{T: t}.write(path, got)
	}
	want := strings.Split(string(must(os.ReadFile(path))(t)), "\n")
	for i, line := range strings.Split(got, "\n") {
		if i >= len(want) || line != want[i] {
			t.Fatalf("%s differs from line %d: %q; if that is meant, run with -update and read the diff", path, i+1, line)
		}
	}
}
