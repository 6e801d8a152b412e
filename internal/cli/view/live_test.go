package view

import (
	"testing"

	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
)

func TestActivityIsShownUnderTheStepInHand(t *testing.T) {
	setAside := summary.Step{State: record.StepFailed, Reason: "its gate failed"}
	pending, running := summary.Step{State: record.StepPending}, summary.Step{State: record.StepRunning}
	for _, steps := range [][]summary.Step{{setAside, pending, pending}, {pending, running, pending}, {setAside, {State: record.StepCompleted}}} {
		if got := currentIn(steps); got != 1 {
			t.Errorf("%+v: got %d", steps, got)
		}
	}
}
