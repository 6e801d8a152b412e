package stray

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func put(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	// File times come from a coarse clock.
	time.Sleep(20 * time.Millisecond)
	for name, content := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newPlace returns a workspace that copies a checkout's files, and the time at which an attempt then starts.
func newPlace(t *testing.T, files map[string]string) (Place, time.Time) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	p := Place{Root: dir + "/root", Checkout: dir + "/checkout", Tools: dir + "/tools", State: dir + "/state"}
	put(t, p.Checkout, files)
	put(t, p.Root, files)
	put(t, dir, map[string]string{"mark": ""})
	return p, changed(dir + "/mark")
}

func found(p Place) (names []string) {
	for _, path := range p.Find(func() Declared { return ReadDeclared(p.Root, []string{"package.json"}, nil) }) {
		names = append(names, p.Name(path))
	}
	return names
}

func TestInstallsAreNoStraysButEditsAre(t *testing.T) {
	p, since := newPlace(t, map[string]string{
		"package.json": `{"dependencies": {"old": "1", "new": "1"}}`, ".env": "A=1",
		"node_modules/old/package.json": `{"version": "1"}`, "node_modules/old/a.js": "a", "node_modules/old/b.js": "b",
	})
	put(t, p.Root, map[string]string{
		".env":                          "A=1",
		"node_modules/old/a.js":         "a",
		"node_modules/old/b.js":         "edited",
		"node_modules/.cache/x.json":    "",
		".mypy_cache/a":                 "",
		"node_modules/new/package.json": `{"dependencies": {"@deep/er": "1"}}`,
		"node_modules/new/a.js":         "",
		"node_modules/@deep/er/a.js":    "",
		"node_modules/extra/a.js":       "",
	})
	put(t, p.Root, map[string]string{"node_modules/.package-lock.json": ""})
	put(t, p.Root, map[string]string{"node_modules/new/a.js": "edited"})
	ignored := []string{".env", ".mypy_cache/", "node_modules/"}
	must(t, p.Note(ignored, since))
	if got, want := found(p), []string{"node_modules/extra", "node_modules/new/a.js", "node_modules/old/b.js"}; !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}

	put(t, p.Root, map[string]string{
		"package.json":          `{"dependencies": {"old": "1", "new": "1", "extra": "1"}}`,
		"node_modules/new/a.js": "",
		"node_modules/old/b.js": "b",
	})
	put(t, p.Root, map[string]string{"node_modules/.package-lock.json": ""})
	must(t, p.Note(ignored, since))
	if got := found(p); len(got) > 0 {
		t.Errorf("after a clean install, the strays are %q", got)
	}
}

func TestRestoreKeepsWhatAGateMadeAndLosesNothingElse(t *testing.T) {
	p, since := newPlace(t, map[string]string{".env": "the user's"})
	put(t, p.Root, map[string]string{
		".env": "the agent's", "out/built": "the agent's", "out/notes": "the agent's", "a.log": "the agent's",
	})
	must(t, p.Note([]string{".env", "a.log", "out/"}, since))
	must(t, p.Hide(p.Find(nil)))
	if readText(p.Root+"/.env") != "the user's" || exists(p.Root+"/out") {
		t.Fatal("the gates would see the agent's files")
	}

	put(t, p.Root, map[string]string{"out/built": "a gate's", "a.log": "a gate's"})
	_, err := p.Restore()
	must(t, err)
	for name, want := range map[string]string{".env": "the agent's", "out/notes": "the agent's", "out/built": "a gate's", "a.log": "a gate's"} {
		if got := readText(filepath.Join(p.Root, name)); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	if got, want := found(p), []string{".env", "out"}; !slices.Equal(got, want) {
		t.Errorf("the strays are %q, want %q", got, want)
	}
}

func TestRestoreNeverWritesThroughALink(t *testing.T) {
	p, since := newPlace(t, map[string]string{"data/a": "the user's"})
	put(t, p.Root, map[string]string{"data/a": "the agent's"})
	must(t, p.Note([]string{"data/"}, since))
	must(t, p.Hide(p.Find(nil)))
	must(t, os.RemoveAll(p.Root+"/data"))
	must(t, os.Symlink(p.Checkout+"/data", p.Root+"/data"))
	_, err := p.Restore()
	if got := readText(p.Checkout + "/data/a"); err != nil || got != "the user's" {
		t.Errorf("the checkout's file is %q: %v", got, err)
	}
}
