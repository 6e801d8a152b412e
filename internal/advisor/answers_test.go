package advisor

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gatekeeper/internal/plan"
)

// checkAnswers gives read each answer as a file, and looks for some words in what it returns.
func checkAnswers(t *testing.T, read func(file string) (string, error), answers map[string]string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "answer.json")
	for answer, want := range answers {
		if err := os.WriteFile(file, []byte(answer), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := read(file)
		if err != nil {
			got = "refused: " + err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s\ngot  %s\nwant %s", answer, got, want)
		}
	}
}

func TestOnlyAClearVerdictPasses(t *testing.T) {
	checkAnswers(t, func(file string) (string, error) {
		result, err := ReadVerdict(file)
		return string(result.Status), err
	}, map[string]string{
		`{"verdict": "pass"}`: "passed",
		`{"verdict": "pass", "findings": [{"message": "A nit."}]}`:                   "passed",
		`{"verdict": "pass", "findings": [{"message": "A bug.", "blocking": true}]}`: "failed",
		`{"verdict": "block", "findings": [{"message": "A nit."}]}`:                  "refused: it blocks the step, but",
		`{"verdict": "block", "findings": [{"message": " ", "blocking": true}]}`:     "refused: one of its findings",
		`{}`:   "refused: its verdict is",
		`pass`: "refused: it is not JSON",
		``:     "refused: the reviewer left no verdict",
	})
}

func TestADiagnosisNeedsACauseAndAWayOn(t *testing.T) {
	checkAnswers(t, func(file string) (string, error) {
		d, err := ReadDiagnosis(file)
		return fmt.Sprintf("%s (%s)", d.Cause, d.Confidence), err
	}, map[string]string{
		`{"recommendation": "continue", "cause": "A\ntypo", "confidence": "HIGH"}`: "A typo (high)",
		`{"recommendation": "continue", "cause": "A typo", "confidence": "99%"}`:   "A typo ()",
		`{"recommendation": "continue"}`:                                           "refused: it gives no cause",
		`{"recommendation": "pray", "cause": "A typo"}`:                            "refused: its recommendation",
	})
}

func TestAProposalMustFitThePlan(t *testing.T) {
	p, err := plan.Parse("## Parse it\nDo.\n\n## Print it\nDo.\n", "plan.md")
	if err != nil {
		t.Fatal(err)
	}
	split := func(titles ...string) string {
		return `{"outcome": "split", "reason": "Big.", "steps": [{"body": "Do.", "title": "` +
			strings.Join(titles, `"}, {"body": "Do.", "title": "`) + `"}]}`
	}
	checkAnswers(t, func(file string) (string, error) {
		revision, err := Stuck{Plan: p, Position: 1, Room: 2}.ReadProposal(file)
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("%s becomes %d", revision.Title, len(revision.Steps)), nil
	}, map[string]string{
		split("Lex", "Build"):          "Parse it becomes 2",
		split("Lex"):                   "refused: it has 1 step,",
		split("Lex", "Build", "Check"): "refused: it has 3 steps, and at most 2",
		split("Lex", "lex"):            `refused: the title "lex"`,
		split("Lex", "Print it"):       `refused: the title "Print it"`,
		split("Lex", " "):              "refused: its step 2 lacks a title",
		`{"outcome": "continue", "reason": "Fine.", "steps": [{"title": "A", "body": "Do."}]}`:                   "Parse it becomes 0",
		`{"outcome": "rescope", "reason": "Less.", "steps": [{"title": "A", "body": "Do.", "files": ["../a"]}]}`: "refused: its step 1 names a file outside",
	})
}
