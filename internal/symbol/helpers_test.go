package symbol

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"gatekeeper/internal/config"
	"gatekeeper/internal/index"
	"gatekeeper/internal/sandbox"
)

// project is a git repository in a made-up home.
type project struct {
	*testing.T
	root, userHome string
	home           config.Home
	checkouts      Checkouts
}

// newProject holds the files of one folder of an archive. Its servers have all the time that they need.
func newProject(t *testing.T, archive, folder string) *project {
	work, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	p := &project{T: t, root: work + "/my repo", userHome: work + "/home", home: config.HomeAt(work + "/gatekeeper")}
	t.Cleanup(p.checkouts.Close)
	realHome, _ := os.UserHomeDir()
	t.Setenv("RUSTUP_HOME", cmp.Or(os.Getenv("RUSTUP_HOME"), realHome+"/.rustup"))
	t.Setenv("PYENV_ROOT", cmp.Or(os.Getenv("PYENV_ROOT"), realHome+"/.pyenv"))
	t.Setenv("HOME", p.userHome)
	p.write("../home/.gitconfig", "")
	p.write("../gatekeeper/config.toml", "[context]\nserver_wait = '10m'\n")
	files, err := txtar.ParseFile("testdata/" + archive)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range files.Files {
		if name, isInside := strings.CutPrefix(f.Name, folder); isInside {
			p.write(name, string(f.Data))
		}
	}
	p.git("init", "--quiet")
	p.git("add", "--all")
	return p
}

// needServer puts those that .ci/tools installs on the PATH.
func (p *project) needServer(program string) {
	installed, _ := filepath.Abs("../../.tools/servers/bin")
	_, err := os.Stat(filepath.Join(installed, program))
	if err == nil {
		_, err = sandbox.Probe()
	}
	p.skipOn(err)
	p.Setenv("PATH", installed+":"+os.Getenv("PATH"))
}

// skipOn fails instead where CI has asked for every test.
func (p *project) skipOn(err error) {
	if err != nil && os.Getenv("GATEKEEPER_TEST_ALL") != "" {
		p.Fatal(err)
	} else if err != nil {
		p.Skip(err)
	}
}

func (p *project) write(name, body string) {
	path := filepath.Join(p.root, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		p.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(body), 0o755); err != nil {
		p.Fatal(err)
	}
}

func (p *project) git(args ...string) string {
	out, err := exec.Command("git", append([]string{"-C", p.root}, args...)...).CombinedOutput()
	if err != nil {
		p.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// finder sees the files as they are now.
func (p *project) finder(withServers bool) *Finder {
	ix, err := index.Open(p.Context(), index.Options{Home: p.home, Dir: p.root, NoSearch: true})
	if err != nil {
		p.Fatal(err)
	}
	p.Cleanup(ix.Close)
	if !withServers {
		return NewFinder(ix, Servers{}, nil)
	}
	servers, err := p.checkouts.Of(p.home, p.root)
	if err != nil {
		p.Fatal(err)
	}
	return NewFinder(ix, servers, nil)
}

// only describes the one declaration that a query names.
func (p *project) only(f *Finder, query string) Found {
	p.Helper()
	named, err := f.Named(p.Context(), query)
	if err != nil || len(named) != 1 {
		p.Fatalf("%s names %+v: %v", query, named, err)
	}
	return f.Describe(p.Context(), named, true)[0]
}

func placesOf(usages []index.Usage) (places []string) {
	for _, u := range usages {
		places = append(places, fmt.Sprintf("%s:%d", u.Path, u.Line))
	}
	return places
}
