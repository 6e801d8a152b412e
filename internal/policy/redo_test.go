package policy

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gatekeeper/internal/record"
)

// redo sends steps of a stopped run back, as for a branch that nobody else has, and sets the run to work.
func (w *world) redo(keys ...int) {
	w.must(Opened{})
	w.must(request(record.RequestRedo, keys...))
	w.until(PlanRedo)
	action := Next(w.State, w.limits, w.now)
	first := slices.IndexFunc(w.branch, func(c record.CommitID) bool { return slices.Contains(keys, w.stepOf[c]) })
	to := PositionForRedo(w.State, action.Request, Retreat{Head: w.branch[first-1], Commits: w.branch[first:]})
	w.branch = slices.Clone(w.branch[:first])
	for _, e := range []Event{Started{Action: action}, RollbackPlanned{}, Started{Action: Action{Kind: Rewind}}, Rewound{To: &to}} {
		w.must(e)
	}
	w.until("")
	w.resume()
}

func TestRedoAsksAnAgentOnlyWhereOneIsNeeded(t *testing.T) {
	const byAgent, replayed = "replay attempt check commit land", "replay check commit land"
	for name, c := range map[string]struct {
		last  record.Step
		setUp func(w *world)
		want  string
	}{
		"a clean replay":       {want: replayed},
		"approved once":        {last: record.Step{NeedsApproval: true}, want: replayed},
		"a conflict":           {setUp: func(w *world) { w.conflicts = func() bool { return true } }, want: byAgent},
		"a note for it":        {setUp: func(w *world) { w.must(request(record.RequestNote, w.Steps[2].Key)) }, want: byAgent},
		"sent back afterwards": {setUp: func(w *world) { w.must(request(record.RequestRedo, w.Steps[2].Key)) }, want: byAgent},
		"a failed replay, which spends no attempt": {
			last: record.Step{MaxAttempts: 1},
			setUp: func(w *world) {
				w.checks = func() record.Outcome {
					if w.OpenAttempt().Kind == record.AttemptReplay {
						return record.OutcomeGateFailed
					}
					return record.OutcomePassed
				}
			},
			want: "replay check attempt check commit land",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, record.Step{}, record.Step{}, c.last)
			w.finishInPeace(0)
			w.redo(2)
			if c.setUp != nil {
				c.setUp(w)
			}
			actions := strings.Trim(fmt.Sprint(w.until("")), "[]")
			if actions != byAgent+" "+c.want || w.Run.State != record.RunCompleted || len(w.branch) != 4 {
				t.Errorf("got %s, %s, and the commits %v", actions, w.standing(), w.branch)
			}
			if !w.Run.CanUndo(len(w.Attempts)) || fmt.Sprint(w.Steps[1].Advice.Notes) != "[Why.]" {
				t.Errorf("the redo cannot be undone, or its note is lost: %+v", w.Steps[1])
			}
		})
	}
}

func TestAccountDescribesTheWholeStep(t *testing.T) {
	attempt := func(summary, subject string, files ...string) *record.Attempt {
		return &record.Attempt{Report: &record.Report{Summary: summary, Subject: subject}, Files: files}
	}
	refused := attempt("Made it.", "bad", "a")
	refused.Gates = []record.GateResult{{Name: "commit-msg hook", Kind: record.GateHook, Status: record.GateFailed}}
	for want, attempts := range map[string][]*record.Attempt{
		"Add|Made it.\n\nThen: Mended it.": {attempt("Made it.", "Add", "a"), attempt("Mended it.", "", "a", "b")},
		"|Mended it.":                      {{LastWords: "Every test passes.", Files: []string{"a"}}, attempt("Mended it.", "", "a")},
		"Other|Another way.":               {attempt("Made it.", "Add", "a"), attempt("Another way.", "Other", "b")},
		"|Made it.":                        {refused, attempt("Made it.", "", "a")},
		"Fix|1\n\nThen: 4\n\nThen: 5\n\nThen: 6": {
			attempt("1", "", "a"), attempt("2", "", "a"), attempt("3", "", "a"),
			attempt("4", "", "a"), attempt("5", "", "a"), attempt("6", "Fix", "a"),
		},
	} {
		if whole := Account(&record.Step{}, attempts); whole.Subject+"|"+whole.Summary != want {
			t.Errorf("got %q and %q, want %q", whole.Subject, whole.Summary, want)
		}
	}
}
