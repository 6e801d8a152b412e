package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func shell(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// pair is a user's repository with one commit, and another that borrows from it and has staged changes of every kind.
type pair struct {
	user, borrower *Repo
	commit         CommitID
	base, tree     Tree
}

func newPair(t *testing.T, format string) pair {
	dir := t.TempDir()
	ids := strings.Fields(shell(t, dir, `git init -q --template= --object-format=`+format+` user; cd user
		mkdir -p a/b gone same; for f in a/b/c a.b a0 file gone/x same/y mode 'sp ace'; do echo "$f" > "$f"; done
		git add -A; git -c user.name=T -c user.email=t@example.com commit -qm Start; git rev-parse HEAD HEAD^{tree}
		git clone -q --template= --shared . ../borrower; cd ../borrower
		echo more >> a/b/c; rm -r gone file a0; mkdir file; echo in > file/in; echo was > gone; chmod +x mode
		ln -s a link; cp -R same copy; : > empty; git add -A
		git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),sub"; git write-tree`))
	p := pair{commit: CommitID(ids[0]), base: Tree(ids[1]), tree: Tree(ids[2])}
	var err error
	if p.user, err = Open(t.Context(), filepath.Join(dir, "user")); err != nil {
		t.Fatal(err)
	}
	if p.borrower, err = Open(t.Context(), filepath.Join(dir, "borrower")); err != nil {
		t.Fatal(err)
	}
	return p
}

func TestLooseObjectsAreComparedCopiedAndCommittedAsByGit(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		p := newPair(t, format)
		want, _ := p.borrower.rawDiff(t.Context(), "diff-tree", "-r", string(p.base), string(p.tree))
		got, err := p.borrower.objects().compare(nil, "", string(p.base), string(p.tree))
		if err != nil || len(got) != 11 || !slices.Equal(got, want) {
			t.Fatalf("got %v (%v)\nwant %v", got, err, want)
		}
		if _, written := p.user.WriteLooseCommit(p.tree, p.commit, "T <t@example.com> 1 +0000", "Early\n"); written {
			t.Error("a commit was written for a tree that is not there")
		}
		if err := copyLoose(p.borrower.objects(), p.user.objects(), p.tree, got); err != nil {
			t.Fatal(err)
		}
		commit, _ := p.user.WriteLooseCommit(p.tree, p.commit, "T <t@example.com> 1 +0000", "Kept\n")
		if got := shell(t, p.user.Root, "git branch kept "+string(commit)+"; git fsck --strict; git show kept:file/in"); got != "in" {
			t.Errorf("got %q", got)
		}
	}
}

func TestPackedObjectsAreLeftToGit(t *testing.T) {
	p := newPair(t, "sha1")
	shell(t, p.user.Root, "git gc -q")
	shell(t, p.borrower.Root, "git rev-parse :file/in | git pack-objects -q .git/objects/pack/pack; git prune-packed")
	changes, err := p.borrower.Changes(t.Context(), p.base, p.tree)
	if err != nil || len(changes) != 11 {
		t.Fatalf("got %v, %v", changes, err)
	}
	if err := CopyTree(t.Context(), p.borrower, p.user, p.base, p.tree, changes); err != nil {
		t.Fatal(err)
	}
	shell(t, p.user.Root, "git rev-list --objects "+string(p.tree))
}

func TestADamagedObjectIsNotCopied(t *testing.T) {
	p := newPair(t, "sha1")
	changes, _ := p.borrower.Changes(t.Context(), p.base, p.tree)
	ids := strings.Fields(shell(t, p.borrower.Root, "git rev-parse :file/in :gone"))
	shell(t, p.borrower.Root, "cp -f "+p.borrower.objects().path(ids[1])+" "+p.borrower.objects().path(ids[0]))
	err := copyLoose(p.borrower.objects(), p.user.objects(), p.tree, changes)
	if err == nil || p.user.objects().has(ids[0]) || p.user.objects().has(string(p.tree)) {
		t.Errorf("the copy ended with %v", err)
	}
}
