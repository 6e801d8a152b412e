package control

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gatekeeper/internal/git"
)

func TestAServedPlanIsMarkdownInsideTheCheckout(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"outside.md", "repo/docs/plan.md", "repo/.env", "repo/.git/notes.md"} {
		if err := CreateInside(dir, name, ""); err != nil {
			t.Fatal(err)
		}
	}
	root := filepath.Join(dir, "repo")
	for link, target := range map[string]string{"in.md": "docs/plan.md", "out.md": "../outside.md", "env.md": ".env", "up": ".."} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	const outside = "leads out of the repository"
	for given, want := range map[string]string{
		"in.md": "is docs/plan.md", root + "/docs/plan.md": "is docs/plan.md",
		"absent.md": "there is no", "env.md": "not a markdown file",
		"../outside.md": outside, "../absent.md": outside,
		"out.md": outside, "up/outside.md": outside, ".git/notes.md": outside,
	} {
		name, err := (&Project{Repo: &git.Repo{Root: root}}).ConfinePlan(given)
		got := "is " + name
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", given, got, want)
		}
	}
	if CreateInside(root, "up/new.md", "") == nil || CreateInside(root, "docs/plan.md", "") == nil {
		t.Error("a file was written outside the checkout, or over another")
	}
}
