package store

import (
	"reflect"
	"testing"

	"gatekeeper/internal/record"
	"gatekeeper/internal/secret"
)

func TestMaskingChangesOnlyFreeText(t *testing.T) {
	// Each is also a state, a key of the JSON, part of an id or part of a ref.
	secrets := []string{"completed", "position", "gate_failed", "login-3f2a9c", "gatekeeper"}
	const said, masked = "completed position gate_failed login-3f2a9c gatekeeper", "[masked] [masked] [masked] [masked] [masked]"
	records := func(text string) (*record.Step, *record.Attempt) {
		return &record.Step{Key: 1, ID: "add-login-3f2a9c", Position: 1, State: record.StepCompleted, Summary: text},
			&record.Attempt{
				Seq: 1, StepKey: 1, Outcome: record.OutcomeGateFailed,
				Snapshot: "refs/gatekeeper/a", Files: []string{"position.go"},
				Report: &record.Report{Lessons: []string{text}},
				Gates:  []record.GateResult{{Name: "position", Status: record.GateFailed, Output: text}},
			}
	}
	onBoth(t, func(d database) {
		ctx, s := d.Context(), d.open()
		var mask secret.Mask
		for _, value := range secrets {
			mask.Learn([]secret.Secret{{Value: value, Own: true}})
		}
		step, attempt := records(said)
		change := Change{Steps: []*record.Step{step}, Attempts: []*record.Attempt{attempt}}
		d.must(s.Masking(&mask).Save(ctx, &record.Run{ID: "known", Origin: "/a"}, change))
		d.must(s.Save(ctx, &record.Run{ID: "learned", Origin: "/a"}, change), s.Redact(ctx, "learned", secrets))

		wantStep, wantAttempt := records(masked)
		for _, run := range []string{"known", "learned"} {
			if saved := got(s.Steps(ctx, run))[0]; !reflect.DeepEqual(saved, wantStep) {
				d.Errorf("%s: got %+v", run, saved)
			}
			if saved := got(s.Attempts(ctx, run))[0]; !reflect.DeepEqual(saved, wantAttempt) {
				d.Errorf("%s: got %+v", run, saved)
			}
		}
		if step.Summary != said || attempt.Report.Lessons[0] != said {
			d.Error("the caller's records were changed")
		}
	})
}
