package git

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

type checkout struct {
	*testing.T
	*Repo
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

func newCheckout(t *testing.T) checkout {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	c := checkout{t, &Repo{Root: t.TempDir()}}
	c.sh("git init -q -b main; git config user.name Test; git config user.email test@example.com")
	c.Repo = must(Open(t.Context(), c.Root))(t)
	return c
}

func (c checkout) sh(line string) string {
	c.Helper()
	cmd := exec.Command("sh", "-ec", line)
	cmd.Dir = c.Root
	out, err := cmd.CombinedOutput()
	if err != nil {
		c.Fatalf("%s: %v\n%s", line, err, out)
	}
	return strings.TrimSpace(string(out))
}

// commit commits what a shell line does.
func (c checkout) commit(line string) (CommitID, Tree) {
	c.Helper()
	ids := strings.Fields(c.sh(line + "; git add -A; git commit -qm Change; git rev-parse HEAD HEAD:"))
	return CommitID(ids[0]), Tree(ids[1])
}

func expect(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOpenOutsideACheckoutSaysWhatToDo(t *testing.T) {
	_, err := Open(t.Context(), t.TempDir())
	if !errors.Is(err, ErrNoRepository) || !strings.Contains(err.Error(), "git init") {
		t.Errorf("got %v", err)
	}
}

func TestTheObjectsOfADifferenceAreAllThatAnotherRepositoryNeeds(t *testing.T) {
	user, borrower := newCheckout(t), newCheckout(t)
	_, base := user.commit("mkdir -p a/b folder same; seq 1 >a/b/c; seq 2 >folder/x; seq 3 >file; seq 4 >same/y; seq 5 >mode")
	borrower.sh("echo " + user.CommonDir + "/objects >.git/objects/info/alternates; git read-tree -u --reset " + string(base))
	_, tree := borrower.commit(`seq 6 >a/b/c; rm -r folder file; seq 7 >folder; mkdir -p file/in; seq 8 >file/in/z
		cp -r same copy; chmod +x mode; ln -s a link`)

	difference := must(borrower.Compare(t.Context(), base, tree))(t)
	expect(t, Paths(difference.Changes), []string{
		"a/b/c", "copy/y", "file", "file/in/z", "folder", "folder/x", "link", "mode",
	})
	if err := CopyObjects(t.Context(), borrower.Repo, user.Repo, difference.Objects); err != nil {
		t.Fatal(err)
	}
	user.sh("git archive " + string(tree) + " >/dev/null; git fsck --no-dangling")
}

func TestFilesOfCommitsAreAskedForOnce(t *testing.T) {
	c := newCheckout(t)
	first, _ := c.commit("seq 1 >'a b'")
	second, _ := c.commit("seq 2 >c; rm 'a b'")
	var trees Trees
	want := map[CommitID][]string{first: {"a b"}, second: {"a b", "c"}}
	expect(t, must(trees.FilesOf(t.Context(), c.Repo, []CommitID{first, second}))(t), want)
	c.sh("rm -rf .git/objects")
	expect(t, must(trees.FilesOf(t.Context(), c.Repo, []CommitID{first, second}))(t), want)
}

func TestStatusSortsPathsWhateverTheUsersSettings(t *testing.T) {
	c := newCheckout(t)
	c.commit("seq 1 >edited; seq 2 >deleted; seq 3 >staged; echo 'build/' >.gitignore")
	c.sh(`git config status.showUntrackedFiles no; git config color.ui always
		seq 9 >edited; rm deleted; seq 9 >staged; git add staged
		mkdir new build; touch 'new/a "b"' build/out; git init -q nested`)
	expect(t, must(c.Status(t.Context(), WithIgnored))(t), Status{
		Changed: []string{"deleted", "edited"}, Untracked: []string{`new/a "b"`}, Staged: []string{"staged"},
		Nested: []string{"nested"}, Ignored: []string{"build/"},
	})
}

func TestHeadIsTheSameHoweverItIsStored(t *testing.T) {
	c := newCheckout(t)
	expect(t, must(c.Head(t.Context()))(t), Head{Branch: "main"})
	commit, _ := c.commit("seq 1 >a")
	expect(t, must(c.Head(t.Context()))(t), Head{"main", commit})
	c.sh("git pack-refs --all")
	expect(t, must(c.Head(t.Context()))(t), Head{"main", commit})
	c.sh("git switch -q --detach")
	expect(t, must(c.Head(t.Context()))(t), Head{Commit: commit})
}

func TestBlobsKeepToTheirLimits(t *testing.T) {
	c := newCheckout(t)
	c.commit("printf 1 >a; printf 2222 >b; printf 33333 >c; printf 444444444 >d")
	ids := strings.Fields(c.sh("git rev-parse :a :b :c :d"))
	expect(t, must(c.Blobs(t.Context(), slices.Clone(ids), 5, 6))(t), map[string]Blob{
		ids[0]: {1, []byte("1")}, ids[1]: {4, []byte("2222")}, ids[2]: {Size: 5}, ids[3]: {Size: 9},
	})
}

func TestARefIsLockedWhileSomethingIsDoneAndMovesOnlyIfThatSucceeds(t *testing.T) {
	c := newCheckout(t)
	first, _ := c.commit("seq 1 >a")
	second, _ := c.commit("seq 2 >a")
	const ref = "refs/heads/main"
	failure := errors.New("in the way")
	err := c.SwapRefAround(t.Context(), ref, second, first, "test", func() error {
		c.sh("! git commit --allow-empty -qm Meanwhile")
		return failure
	})
	if !errors.Is(err, failure) || must(c.Tip(t.Context(), ref))(t) != second {
		t.Errorf("after a failure: %v", err)
	}
	if err := c.SwapRefAround(t.Context(), ref, first, second, "test", func() error { panic("it was not there") }); err == nil {
		t.Error("a ref was moved from where it was not")
	}
	err = c.SwapRefAround(t.Context(), ref, second, first, "test", func() error { return nil })
	if err != nil || must(c.Tip(t.Context(), ref))(t) != first {
		t.Errorf("after a success: %v", err)
	}
	if _, err := os.Stat(filepath.Join(c.GitDir, ref+".lock")); err == nil {
		t.Error("the lock was left")
	}
}
