package policy

import (
	"testing"

	"gatekeeper/internal/record"
)

func TestAVerdictReachesOnlyTheAttemptThatItNames(t *testing.T) {
	step := &record.Step{Key: 1, Position: 1, Phase: record.PhaseHeld}
	attempts := []*record.Attempt{
		{Seq: 1, StepKey: 1, Number: 1}, {Seq: 2, StepKey: 1, Number: 2},
		{Seq: 3, StepKey: 1, Number: 2, Kind: record.AttemptByHand},
	}
	for _, c := range []struct {
		attempt, seq int
		accepted     bool
	}{{0, 0, true}, {2, 0, true}, {2, 3, true}, {1, 0, false}, {3, 0, false}, {2, 2, false}} {
		for _, kind := range []record.RequestKind{record.RequestApprove, record.RequestReject} {
			err := CheckVerdict(record.Request{Kind: kind, Attempt: c.attempt, Seq: c.seq}, step, attempts)
			if (err == nil) != c.accepted {
				t.Errorf("%s of %+v: got %v", kind, c, err)
			}
		}
	}
}
