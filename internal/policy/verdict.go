package policy

import (
	"fmt"
	"slices"

	"gatekeeper/internal/record"
)

// Awaiting returns the attempt that an approval of a step would be about, given the run's attempts: the
// one that is held, or the consultation that has proposed a replan. It is nil if there is none.
func Awaiting(step *record.Step, attempts []*record.Attempt) *record.Attempt {
	for _, a := range slices.Backward(attempts) {
		if a.StepKey == step.Key && (step.Advice.Proposal != nil || step.Held() && !a.Kind.IsConsultation()) {
			return a
		}
	}
	return nil
}

// CheckVerdict refuses an approval or a rejection that names another attempt than the one that waits.
func CheckVerdict(r record.Request, step *record.Step, attempts []*record.Attempt) error {
	waiting := Awaiting(step, attempts)
	if waiting == nil || r.Kind != record.RequestApprove && r.Kind != record.RequestReject {
		return nil
	}
	number := waiting.Number
	if own := step.Own(attempts); len(own) > 0 {
		number = own[len(own)-1].Number
	}
	if r.Attempt != 0 && r.Attempt != number {
		return fmt.Errorf("attempt %d of step %d is not the one that waits: attempt %d is; look at that one, and then decide",
			r.Attempt, step.Position, number)
	}
	if r.Seq != 0 && r.Seq != waiting.Seq {
		return fmt.Errorf("step %d has changed since you saw it; look at it as it is now, and then decide", step.Position)
	}
	return nil
}
