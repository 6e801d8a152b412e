package branch

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"gatekeeper/internal/git"
)

// checkout is a repository on main, whose branch step is one commit ahead. That commit changes
// changed.txt, removes gone.txt and adds new/file.txt.
type checkout struct {
	*testing.T
	Line
	landing Landing
}

func newCheckout(t *testing.T) checkout {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	c := checkout{T: t, Line: Line{Branch: &Branch{Repo: &git.Repo{Root: t.TempDir()}}, RunID: "run"}}
	c.sh(`git init -q -b main; git config user.name Test; git config user.email test@example.com
		printf '1\n2\n3\n4\n5\n' > changed.txt; echo old > gone.txt; echo old > other.txt; git add .; git commit -qm Start
		git switch -qc step; printf 'one\n2\n3\n4\n5\n' > changed.txt; rm gone.txt; mkdir new; echo whole > new/file.txt
		git add .; git commit -qm Step; git switch -q main`)
	repo, err := git.Open(t.Context(), c.Repo.Root)
	if err != nil {
		t.Fatal(err)
	}
	c.Branch = Open(repo, "main", new(git.Trees))
	c.landing = Landing{
		From: git.CommitID(c.sh("git rev-parse main")), To: git.CommitID(c.sh("git rev-parse step")), Subject: "Step",
	}
	return c
}

func (c checkout) sh(line string) string {
	c.Helper()
	cmd := exec.Command("sh", "-ec", line)
	cmd.Dir = c.Repo.Root
	out, err := cmd.CombinedOutput()
	if err != nil {
		c.Fatalf("%s: %v\n%s", line, err, out)
	}
	return strings.TrimSpace(string(out))
}

// everything is the branch, the index and every file.
func (c checkout) everything() string {
	return c.sh(`git rev-parse main; git ls-files --stage; find . -name .git -prune -o -type f -exec cksum {} + | sort`)
}

func (c checkout) tree(revision string) git.Tree {
	return git.Tree(c.sh("git rev-parse " + revision + "^{tree}"))
}

func TestLandingKeepsWhatTheUserHasElsewhere(t *testing.T) {
	c := newCheckout(t)
	c.sh("echo staged > other.txt; git add other.txt; echo unstaged > other.txt; mkdir new; echo mine > new/mine.txt; touch changed.txt")
	if err := c.Land(t.Context(), c.landing); err != nil {
		t.Fatal(err)
	}
	got := c.sh("git log -1 --format=%s; git status --porcelain; git show :other.txt; cat other.txt new/*")
	if want := "Step\nMM other.txt\n?? new/mine.txt\nstaged\nunstaged\nwhole\nmine"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestLandingChangesNothingIfTheUserIsInTheWay(t *testing.T) {
	for name, doing := range map[string]string{
		"an edit":                      "echo mine >> changed.txt",
		"an edit that is only staged":  "echo mine >> changed.txt; git add changed.txt; git show HEAD:changed.txt > changed.txt",
		"an edit hidden from git":      "git update-index --assume-unchanged changed.txt; echo mine >> changed.txt",
		"what a filter strips":         "git config filter.f.clean 'grep -v mine'; echo '* filter=f' > .git/info/attributes; echo mine >> changed.txt; git add changed.txt",
		"a deletion":                   "rm changed.txt",
		"an edit to a removed file":    "echo mine >> gone.txt",
		"an untracked file":            "mkdir new; echo mine > new/file.txt",
		"an ignored file":              "echo new > .git/info/exclude; mkdir new; echo mine > new/file.txt",
		"an ignored file for a folder": "echo new > .git/info/exclude; echo mine > new",
		"a folder for a file":          "mkdir -p new/file.txt; echo mine > new/file.txt/inner",
		"a merge that is half done":    "git merge -q --no-ff --no-commit -s ours step",
	} {
		t.Run(name, func(t *testing.T) {
			c := newCheckout(t)
			c.sh(doing)
			before := c.everything()
			to, why, err := c.Advance(t.Context(), Place{Head: c.landing.From}, c.landing)
			if err != nil || why == nil || c.sh("git rev-parse "+string(to.Aside)) != string(c.landing.To) {
				t.Errorf("the run went to %+v, since %v: %v", to, why, err)
			}
			if after := c.everything(); after != before {
				t.Errorf("the checkout went from\n%s\nto\n%s", before, after)
			}
		})
	}
}

func TestLandingKeepsAnEditThatIsSavedWhileItWrites(t *testing.T) {
	c := newCheckout(t)
	// git runs the filter as it writes a.txt: after it has checked changed.txt, and before it replaces that.
	c.sh(`git switch -q step; echo a > a.txt; git add a.txt; git commit -q --amend -m Step; git switch -q main
		git update-index --refresh
		git config filter.saves.smudge 'echo mine >> changed.txt; cat'; echo 'a.txt filter=saves' > .git/info/attributes`)
	c.landing.To = git.CommitID(c.sh("git rev-parse step"))
	if err := c.Land(t.Context(), c.landing); err != nil {
		t.Fatal(err)
	}
	got := c.sh("git log -1 --format=%s; git status --porcelain; tail -1 changed.txt")
	if want := "Step\n M changed.txt\nmine"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestLandingIsACompareAndSwap(t *testing.T) {
	c := newCheckout(t)
	c.sh("git commit -q --allow-empty -m Mine")
	before := c.everything()
	if err := c.Land(t.Context(), c.landing); !errors.Is(err, ErrMoved) || c.everything() != before {
		t.Errorf("got %v, and the checkout\n%s", err, c.everything())
	}
}

func TestRepairTakesBackOnlyWhatALandingWrote(t *testing.T) {
	c := newCheckout(t)
	c.sh(fmt.Sprintf("mkdir -p .git/gatekeeper; printf '%s %s' > .git/gatekeeper/landing", c.tree("main"), c.tree("step")))
	c.sh("rm gone.txt; mkdir new; printf who > new/file.txt; git show step:changed.txt > changed.txt; echo mine >> changed.txt")
	if err := c.Repair(t.Context()); err != nil {
		t.Fatal(err)
	}
	if got := c.sh("git status --porcelain; tail -n 1 changed.txt"); got != "M changed.txt\nmine" {
		t.Errorf("the checkout has\n%s", got)
	}
}

func TestRepairDropsAJournalThatWasCutShort(t *testing.T) {
	c := newCheckout(t)
	before, whole := c.everything(), string(c.tree("main")+" "+c.tree("step"))
	for _, length := range []int{0, 10, 40, 41, 43} {
		c.sh("mkdir -p .git/gatekeeper; printf %s '" + whole[:length] + "' > .git/gatekeeper/landing")
		if err := c.Repair(t.Context()); err != nil || c.everything() != before {
			t.Errorf("with %d bytes: %v", length, err)
		}
		c.sh("test ! -e .git/gatekeeper/landing")
	}
}

func TestMergeNeverUndoesTheUsersCommit(t *testing.T) {
	for _, m := range []struct {
		mine, want string
		conflicts  []string
	}{
		{mine: "1 2 3 4 five", want: "one 2 3 4 five"},
		{mine: "uno 2 3 4 5", want: "uno 2 3 4 5", conflicts: []string{"changed.txt"}},
	} {
		c := newCheckout(t)
		base := c.tree("main")
		c.sh(`printf '%s\n' ` + m.mine + " > changed.txt; git commit -qam Mine")
		merged, conflicts, err := c.Merge(t.Context(), base, c.tree("main"), c.tree("step"))
		if err != nil {
			t.Fatal(err)
		}
		got := c.sh(fmt.Sprintf("git show %s:changed.txt %[1]s:new/file.txt | xargs", merged))
		if got != m.want+" whole" || !slices.Equal(conflicts, m.conflicts) {
			t.Errorf("onto %q: got %q, with the conflicts %q", m.mine, got, conflicts)
		}
	}
}

func TestKeepReplacesNothing(t *testing.T) {
	c := newCheckout(t)
	kept := map[git.Ref]git.Tree{}
	for _, tree := range []git.Tree{c.tree("main"), c.tree("step")} {
		ref, err := c.Keep(t.Context(), "run/same", tree, c.landing.From)
		if err != nil {
			t.Fatal(err)
		}
		kept[ref] = tree
	}
	for ref, tree := range kept {
		if len(kept) != 2 || c.tree(string(ref)) != tree {
			t.Errorf("%s no longer has its tree, among %v", ref, kept)
		}
	}
}
