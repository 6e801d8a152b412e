package index

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"gatekeeper/internal/config"
	"gatekeeper/internal/index/embed"
	"gatekeeper/internal/index/tree"
)

// answers is a little of everything that an index can say.
func answers(t *testing.T, ix *Index) string {
	m := must(ix.Map(MapOptions{Tokens: 3000}))(t)
	return fmt.Sprint(m.Text, ix.Edges(), ix.Symbols("Open"), must(ix.Search(Query{Text: "open a disk and save"}))(t))
}

func TestOnlyNewContentIsParsed(t *testing.T) {
	p := newProject(t, map[string]string{"a.go": "package a\nfunc One() {}\n", "b.go": "package a\nfunc Two() {}\n"})
	p.git("init", "--quiet")
	p.commit("Start")
	parses := func(p project, what string, want int) *Index {
		t.Helper()
		ix := p.open()
		if ix.parsed != want {
			t.Errorf("%s parsed %d files, want %d", what, ix.parsed, want)
		}
		return ix
	}
	parses(p, "the first call", 2)
	parses(p, "the second call", 0)

	// The same length and the same time of modification.
	info := must(os.Stat(p.dir + "/a.go"))(t)
	p.write("a.go", "package a\nfunc Uno() {}\n")
	p.check(os.Chtimes(p.dir+"/a.go", info.ModTime(), info.ModTime()))
	if ix := parses(p, "an edit", 1); len(ix.Symbols("Uno")) != 1 || len(ix.Symbols("One")) != 0 {
		t.Error("the edit was missed")
	}
	p.check(os.Rename(p.dir+"/b.go", p.dir+"/c.go"))
	if two := parses(p, "a rename", 0).Symbols("Two"); len(two) != 1 || two[0].Path != "c.go" {
		t.Errorf("after a rename, Two is %v", two)
	}
	worktree := project{t, filepath.Join(t.TempDir(), "other"), p.home}
	p.git("worktree", "add", "--quiet", worktree.dir)
	if len(parses(worktree, "a new worktree", 0).Symbols("One")) != 1 {
		t.Error("the worktree does not see its own content")
	}
}

func TestEditsGiveWhatAFreshIndexWould(t *testing.T) {
	files := languages(t)
	names := slices.Sorted(maps.Keys(files))
	p := newProject(t, files)
	for seed := range 12 {
		name, other := rapid.SampledFrom(names).Example(seed), rapid.SampledFrom(names).Example(seed+100)
		switch answers(t, p.open()); seed % 3 {
		case 0:
			p.check(os.RemoveAll(filepath.Join(p.dir, name)))
		case 1:
			p.write(name, "\n\n"+files[name])
		default:
			p.write(name, files[other])
		}
		if answers(t, p.open()) != answers(t, project{t, p.dir, config.HomeAt(t.TempDir())}.open()) {
			t.Fatalf("after edit %d, to %s, the index differs from a fresh one", seed, name)
		}
	}
}

func TestDamageIsRepaired(t *testing.T) {
	p := newProject(t, languages(t))
	p.git("init", "--quiet")
	p.commit("Open the disk")
	p.check(embed.Install(p.home.ModelFile(), "embed/testdata/half", "half"))
	want := answers(t, p.open())
	var stored []string
	p.check(filepath.WalkDir(p.home.IndexDir(), func(path string, e fs.DirEntry, err error) error {
		if e.Type().IsRegular() && e.Name() != "lock" {
			stored = append(stored, path)
		}
		return err
	}))
	if len(stored) != 8 {
		t.Fatalf("the cache has the files %v", stored)
	}
	for name, damage := range map[string]func([]byte) []byte{
		"emptied":  func([]byte) []byte { return nil },
		"cut":      func(b []byte) []byte { return b[:len(b)/2] },
		"flipped":  func(b []byte) []byte { return append(append(b[:len(b)/2:len(b)/2], b[len(b)/2]^1), b[len(b)/2+1:]...) },
		"zeroed":   func(b []byte) []byte { return make([]byte, len(b)) },
		"extended": func(b []byte) []byte { return append(b, "a record that a crash cut short"...) },
	} {
		for _, path := range stored {
			data, err := os.ReadFile(path)
			if len(data) == 0 || err != nil {
				continue
			}
			p.check(os.Remove(path))
			p.check(os.WriteFile(path, damage(data), 0o600))
			if answers(t, p.open()) != want || p.open().parsed != 0 {
				t.Errorf("%s was not repaired when it was %s", filepath.Base(path), name)
			}
		}
	}
}

func TestManyAtOnce(t *testing.T) {
	p := newProject(t, languages(t))
	indexes := make([]*Index, 6)
	var all sync.WaitGroup
	for i := range indexes {
		all.Go(func() {
			indexes[i] = p.open()
			answers(t, indexes[i])
		})
	}
	all.Wait()
	parsed := 0
	for _, ix := range indexes {
		if parsed += ix.parsed; answers(t, ix) != answers(t, indexes[0]) {
			t.Error("two indexes of one tree differ")
		}
	}
	if parsed != len(indexes[0].files) {
		t.Errorf("%d files were parsed %d times", len(indexes[0].files), parsed)
	}
}

func TestCancelledWorkIsKept(t *testing.T) {
	p := newProject(t, languages(t))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := Open(ctx, Options{Home: p.home, Dir: p.dir, Progress: func(Progress) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	if ix := p.open(); ix.parsed == 0 || ix.parsed == len(ix.files) {
		t.Errorf("then %d of %d files were parsed", ix.parsed, len(ix.files))
	}
}

func TestTheCacheDoesNotGrowForEver(t *testing.T) {
	p := newProject(t, map[string]string{"kept.go": "package a\nfunc Kept() {}\n"})
	early := p.open()
	for edit := range 20 {
		var body strings.Builder
		for word := range 20_000 {
			fmt.Fprintf(&body, "%d\n", edit*1e6+word)
		}
		p.write("numbers.txt", body.String())
		p.open()
	}
	if size := p.open().tables.Size(); size > 2<<20 {
		t.Errorf("the terms take %d bytes", size)
	}
	if len(ranked(t, early, Query{Text: "Kept"})) != 1 {
		t.Error("an open index lost its records")
	}
	p.check(os.RemoveAll(p.dir))
	next := project{t, t.TempDir(), p.home}
	next.write("a.txt", "a")
	if next.open(); len(must(os.ReadDir(p.home.IndexDir()))(t)) != 1 {
		t.Error("the index of a deleted folder was kept")
	}
}

func TestWhatIsLeftOut(t *testing.T) {
	const word = "hunter2\n"
	skipped := []string{
		".env", ".env.local", "prod.env", "api/.ENV.production",
		"deploy.pem", "id_rsa", ".npmrc", "config/secrets.yml", ".aws/config",
		"ignored.go", "out/a.go", "sub/local.txt", "vendor/a/a.go",
		"web/node_modules/a/index.js", "web/dist/app.js", "a.min.js",
		".gatekeeper/plans/a.md", "line\nbreak.txt",
	}
	kept := []string{
		"env.go", "secrets.go", ".environment.md", "a_test.go",
		"cmd/dist/build.go", ".github/ci.yml", "local.txt", "odd name é.txt",
	}
	for _, inGit := range []bool{false, true} {
		p := newProject(t, map[string]string{
			".gitignore": "ignored.go\n/out/\n", "sub/.gitignore": "*.txt\n",
			"picture.png": word + "\x00", "bundle.js": strings.Repeat("hunter2;", 500),
			"huge.txt":     strings.Repeat(word, 200_000),
			"account.json": `{"key": "-----BEGIN PRIVATE` + ` KEY-----hunter2"}`,
		})
		for _, name := range slices.Concat(skipped, kept) {
			p.write(name, word)
		}
		outside := newProject(t, map[string]string{"a.txt": word})
		p.write("swapped/a.txt", word)
		if inGit {
			p.git("init", "--quiet")
			p.commit("Start")
		}
		p.check(os.RemoveAll(p.dir + "/swapped"))
		p.check(errors.Join(os.Symlink(outside.dir, p.dir+"/swapped"), os.Symlink(outside.dir+"/a.txt", p.dir+"/link.txt"),
			os.Symlink(".env", p.dir+"/innocent.txt"), syscall.Mkfifo(p.dir+"/pipe.txt", 0o644)))
		ix := p.open()
		if got := ranked(t, ix, Query{Text: word}); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(kept))) {
			t.Errorf("in git %t, the word is found in %q", inGit, got)
		}
		for _, name := range append(skipped, "link.txt", "swapped/a.txt", "innocent.txt", outside.dir+"/a.txt", "../"+filepath.Base(outside.dir)+"/a.txt") {
			if e, err := ix.Excerpt(name, 1, 0); err == nil {
				t.Errorf("in git %t, %s can be read: %q", inGit, name, e.Text)
			}
		}
	}
}

func TestIncludeAndExclude(t *testing.T) {
	p := newProject(t, languages(t))
	p.write("go/vendor/x/x.go", "package x\n")
	p.write("go/.env", "a=b\n")
	p.open()
	p.write(config.ProjectFile, "[index]\ninclude = ['*.go', 'go/vendor/**', '.env']\nexclude = ['go/net', 'save.*']\n")
	ix := p.open()
	if got := ix.graph().Paths; !slices.Equal(got, []string{"go/main.go", "go/store/store.go", "go/vendor/x/x.go"}) {
		t.Errorf("indexed %q", got)
	}
	if edges := must(ix.Dependencies("go/main.go"))(t); len(edges) == 0 {
		t.Error("imports do not resolve when go.mod is not included")
	}
	if _, err := ix.File("go/store/save.go"); !strings.Contains(fmt.Sprint(err), string(tree.Excluded)) {
		t.Errorf("an excluded file gave %v", err)
	}
}

func TestAPlainFolderIgnoresWhatGitWould(t *testing.T) {
	files := map[string]string{}
	for _, dir := range []string{"", "a/", "a/b/", "b/", "b/a/", "a/b/c.d/"} {
		for _, name := range []string{"x.go", "y.log", "c", "{x}", "#z"} {
			files[dir+name] = "text"
		}
	}
	p := newProject(t, files)
	lines := rapid.SliceOfN(rapid.SampledFrom([]string{
		"a", "a/", "/a", "b/a", "*.log", "!y.log", "!a/", "a/*", "a/**", "**/b", "a/**/c",
		"!*.go", "*", "!*/", "c/", "c*", "[xy].*", "?.go ", "{x}", "#z", `\#z`, "/*.go", "!/a/b",
	}), 1, 4)
	for seed := range 40 {
		top, below := lines.Example(seed), lines.Example(seed+1000)
		p.write(".gitignore", strings.Join(top, "\n"))
		p.write("a/.gitignore", strings.Join(below, "\r\n"))
		plain := p.open().graph().Paths
		p.git("init", "--quiet", "--template=")
		if inGit := p.open().graph().Paths; !slices.Equal(plain, inGit) {
			t.Fatalf("with %q and %q, git lists\n%q, not\n%q", top, below, inGit, plain)
		}
		p.check(os.RemoveAll(p.dir + "/.git"))
	}
}
