package brief

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"gatekeeper/internal/config"
	"gatekeeper/internal/git"
)

func TestATrackerFollowsTreesAndSettings(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	dir := t.TempDir()
	source := Source{Home: config.HomeAt(t.TempDir()), Tracker: &Tracker{Trees: new(git.Trees)}}
	defer source.Tracker.Close()
	for _, c := range []struct {
		line          string
		exclude, want []string
	}{
		{"git init -q; echo a >a.txt; echo b >b.txt", nil, []string{"a.txt", "b.txt"}},
		{"rm a.txt; echo c >c.txt", nil, []string{"b.txt", "c.txt"}},
		{"echo d >d.txt", []string{"b.txt"}, []string{"c.txt", "d.txt"}},
		{"echo e >e.txt; git add -A; git prune", []string{"b.txt"}, []string{"c.txt", "d.txt", "e.txt"}}, // The last tree is gone.
	} {
		cmd := exec.Command("sh", "-ec", c.line+"; git add -A; git write-tree")
		cmd.Dir = dir
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		if source.Repo, err = git.Open(t.Context(), dir); err != nil {
			t.Fatal(err)
		}
		source.Dir, source.Tree = source.Repo.Root, git.Tree(strings.TrimSpace(string(out)))
		source.Settings = &config.Index{MaxFileMB: 1, Exclude: c.exclude}
		code, err := source.Open(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, f := range code.Files() {
			got = append(got, f.Path)
		}
		code.Close()
		if !slices.Equal(got, c.want) {
			t.Errorf("after %q: got %q, want %q", c.line, got, c.want)
		}
	}
}
