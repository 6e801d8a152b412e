package summary

import (
	"cmp"
	"time"

	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
)

// StepHistory is one step's attempts, and what can be told from them.
type StepHistory struct {
	Run        string            `json:"run"`
	ID         string            `json:"id"`
	Position   int               `json:"position"`
	Title      string            `json:"title"`
	State      record.StepState  `json:"state"`
	Assessment record.Assessment `json:"assessment"`
	// Diagnosis is the last that an agent made.
	Diagnosis *record.Diagnosis `json:"diagnosis,omitempty"`
	Attempts  []Attempt         `json:"attempts"`
}

// HistoryOf describes a step, given its own attempts.
func HistoryOf(run *record.Run, step *record.Step, attempts []*record.Attempt) StepHistory {
	h := StepHistory{
		Run: run.ID, ID: step.ID, Position: step.Position, Title: step.Title, State: step.State,
		Assessment: policy.Assess(step, attempts), Diagnosis: step.Advice.Diagnosis, Attempts: []Attempt{},
	}
	for _, a := range attempts {
		h.Attempts = append(h.Attempts, attemptOf(a))
	}
	return h
}

func attemptOf(a *record.Attempt) Attempt {
	return Attempt{
		Number:   a.Number,
		Outcome:  cmp.Or(a.Outcome, "running"),
		Reason:   a.Reason,
		Snapshot: string(a.Snapshot),
		Refused:  a.Refused,
		Gates:    GatesOf(a.Gates),
		Usage:    a.Usage,
		Summary:  cmp.Or(a.Report, &record.Report{}).Summary,
		Model:    a.Model,
		Files:    a.Files,
		Brief:    a.Brief,
		Findings: policy.FindingCount(a),
		Seconds:  seconds(max(0, a.EndedAt.Sub(a.StartedAt))),
	}
}

// timeLeft adds up what the open steps are expected to take. It is zero until some step has been timed.
func timeLeft(run *record.Run, steps []*record.Step) (left time.Duration) {
	if run.State.Finished() {
		return 0
	}
	for _, step := range steps {
		if expected := cmp.Or(step.Expected, run.Pace); !step.Settled() && !step.Human {
			left += max(expected-step.Elapsed, expected/4)
		}
	}
	return left
}
