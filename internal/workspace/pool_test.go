package workspace

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gatekeeper/internal/git"
	"gatekeeper/internal/proc"
)

// site is a checkout with one commit, and its pool.
type site struct {
	*testing.T
	pool *Pool
	view View
}

func newSite(t *testing.T) site {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	s, dir := site{T: t}, t.TempDir()
	s.sh(dir, `git init -q -b main; git config user.name Test; git config user.email test@example.com
		echo old > a.txt; echo cache > .gitignore; git add .; git commit -qm Start`)
	repo, err := git.Open(t.Context(), dir)
	s.check(err)
	s.pool, err = NewPool(t.TempDir(), repo)
	s.check(err)
	s.view.Head, err = repo.Head(t.Context())
	s.check(err)
	s.view.Tree, err = repo.Tree(t.Context(), s.view.Head.Commit)
	s.check(err)
	return s
}

func (s site) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s site) sh(dir, line string) string {
	s.Helper()
	cmd := exec.Command("sh", "-ec", line)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.Fatalf("%s: %v\n%s", line, err, out)
	}
	return strings.TrimSpace(string(out))
}

// work does in a workspace what one of its processes might.
func (s site) work(w *Workspace, line string) string {
	w.Git.used.Store(true)
	return s.sh(w.Root, line)
}

func (s site) lease(runID string) *Workspace {
	s.Helper()
	w, err := s.pool.Lease(s.Context(), Terms{RunID: runID, Scope: proc.NewScope(), Trees: new(git.Trees)})
	s.check(err)
	_, err = w.Reset(s.Context(), s.view)
	s.check(err)
	return w
}

func (s site) leave(w *Workspace, release bool) {
	s.check(w.Leave(release))
	s.check(w.Close())
}

func TestAWorkspaceIsReusedOnlyIfItHoldsNobodysWork(t *testing.T) {
	s := newSite(t)
	first := s.lease("first")
	s.work(first, "echo built > cache")
	s.leave(first, false)

	second := s.lease("second")
	s.leave(second, true)
	s.sh(second.Root, "echo mine > a.txt")
	if again := s.lease("first"); again.Root != first.Root || !again.Resumed || second.Root == first.Root {
		t.Errorf("the paused run had %s, another got %s, and it came back to %s", first.Root, second.Root, again.Root)
	} else {
		s.leave(again, true)
	}

	third, fourth := s.lease("third"), s.lease("fourth")
	if third.Root != first.Root || s.sh(third.Root, "cat cache") != "built" {
		t.Errorf("the next run got %s, and not %s with its cache", third.Root, first.Root)
	}
	if fourth.Root == second.Root || s.sh(second.Root, "cat a.txt") != "mine" {
		t.Error("a workspace with an edit in it was taken")
	}
}

func TestNothingInItsGitFolderBendsASnapshot(t *testing.T) {
	s := newSite(t)
	w := s.lease("run")
	s.work(w, `git update-index --assume-unchanged a.txt; echo new > a.txt; echo secret > cache; git add -f cache
		echo b > b.txt; mkdir -p .git/info; echo b.txt > .git/info/exclude; git config filter.f.clean true; echo '* filter=f' > .git/info/attributes`)
	tree, _, err := w.Snapshot(t.Context())
	s.check(err)
	got, err := w.Repo.Run(t.Context(), "grep", "", string(tree))
	s.check(err)
	if got = strings.ReplaceAll(got, string(tree)+":", ""); got != ".gitignore:cache\na.txt:new\nb.txt:b" {
		t.Errorf("the snapshot has\n%s", got)
	}
}

func TestResetMendsAnythingAndSparesTheCheckout(t *testing.T) {
	s := newSite(t)
	const listing = "find . -type f ! -name index -exec cksum {} + | sort"
	before := s.sh(s.pool.checkout.Root, listing)
	w := s.lease("run")
	for _, damage := range []string{
		"echo new > a.txt; git stash -q; git branch other; git tag v1; git config user.name Other; git gc -q --prune=now",
		"git switch -qc astray; git rm -q a.txt; git commit -qm Gone; mkdir a.txt; touch a.txt/inner .git/index.lock",
		"rm -rf .git a.txt; echo junk > .git",
	} {
		s.work(w, damage)
		_, err := w.Reset(t.Context(), s.view)
		s.check(err)
		if got := s.work(w, "git status --porcelain --branch; git log --format=%s; cat a.txt; git remote"); got != "## main\nStart\nold" {
			t.Errorf("after `%s` the workspace has\n%s", damage, got)
		}
	}
	if after := s.sh(s.pool.checkout.Root, listing); after != before {
		t.Errorf("the checkout went from\n%s\nto\n%s", before, after)
	}
}

func TestAPoolAvoidsSpacesAndTheCheckout(t *testing.T) {
	home := resolved(t.TempDir())
	t.Setenv("HOME", home)
	checkout := &git.Repo{Root: filepath.Join(home, "my project")}
	for _, dataDir := range []string{filepath.Join(home, "Application Support"), filepath.Join(checkout.Root, "data")} {
		pool, err := NewPool(dataDir, checkout)
		if err != nil || strings.Contains(pool.Dir, " ") || !strings.HasPrefix(pool.Dir, home+"/.local/") {
			t.Errorf("for %s the pool is %+v: %v", dataDir, pool, err)
		}
	}
}
