package verify

import (
	"os/exec"
	"strings"
	"testing"

	"gatekeeper/internal/git"
)

const history = `git init -q
commit() { git -c user.name=T -c user.email=t@example.com commit -q --allow-empty -m "$1" -m "$2"; }
step() { commit "$2" "$(printf 'Gatekeeper-Plan: %s\nGatekeeper-Step: %s' "$1" "$2")"; }
commit start "By hand."; git tag start
step old.md a
step new.md b
commit mention "It says Gatekeeper-Step: c in passing."
step new.md d`

func TestWhichCommitsAreReplayed(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("GIT_CONFIG_GLOBAL", "/dev/null")
	cmd := exec.Command("sh", "-ec", history)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	repo, err := git.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	for revisions, want := range map[string]string{
		"":            "[b d]",
		"start..HEAD": "[a b d]",
		"start":       "nothing to verify",
		"nowhere":     "is not a range",
		"--all":       "is not a range",
	} {
		commits, err := stepCommits(t.Context(), repo, revisions)
		var ids []string
		for _, c := range commits {
			ids = append(ids, c.trailers.StepID)
		}
		got := "[" + strings.Join(ids, " ") + "]"
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", revisions, got, want)
		}
	}
}

func TestAnyDifferenceFailsACommit(t *testing.T) {
	for name, c := range map[string]Commit{
		"a gate":    {Gates: []Gate{{Same: true}, {}}},
		"its proof": {Gates: []Gate{{Same: true}}, Proof: &Proof{}},
		"a package": {Undeclared: []string{"left-pad"}},
	} {
		if !c.Differs() {
			t.Errorf("a difference in %s is missed", name)
		}
	}
	if (Commit{Gates: []Gate{{Same: true}}, Proof: &Proof{Same: true}}).Differs() {
		t.Error("a commit that is as it says differs")
	}
}
