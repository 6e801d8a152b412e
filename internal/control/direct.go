package control

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"gatekeeper/internal/errkind"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// Order is a request with the names that a person gives: a run's id, and a step's position or id.
// Either may be empty, for the latest unfinished run and for the step that the request most plainly means.
type Order struct {
	RunID, Step string
	record.Request
}

const maxNote = 8000

func checkNoteLength(note string) error {
	if length := utf8.RuneCountInString(note); length > maxNote {
		return errkind.Invalid("the note is too long, at %d characters; say what should be different in up to %d",
			length, maxNote)
	}
	return nil
}

// Direct carries out a note, an approval, a rejection or a rollback.
func (st Steering) Direct(ctx context.Context, o Order) (Steered, error) {
	o.Text = strings.TrimSpace(text.Clean(o.Text))
	needsText := o.Kind == record.RequestNote || o.Kind == record.RequestReject
	if needsText && o.Text == "" {
		return Steered{}, errors.New("say what the next attempt should do differently")
	}
	if err := checkNoteLength(o.Text); err != nil {
		return Steered{}, err
	}
	if o.Kind == record.RequestRollback && o.Step == "" {
		return Steered{}, errors.New("name the step to roll back")
	}
	r, err := st.runToSteer(ctx, o.RunID, o.Kind)
	if err != nil {
		if last, _ := st.Runs().Look(ctx, o.RunID); o.Kind == record.RequestRollback && last.Run != nil &&
			last.Run.State.Finished() {
			err = errors.New("the last run has been merged or cancelled, or is no longer in the store, so it cannot be rolled back; `git revert` undoes a step's commit")
		}
		return Steered{}, err
	}
	if !r.HasStarted() {
		return Steered{}, errNotStarted(r.ID)
	}
	origin, err := st.ProjectOf(ctx, r)
	if err != nil {
		return Steered{}, err
	}
	return origin.Steering().directStarted(ctx, r, o)
}

func (st Steering) directStarted(ctx context.Context, r *record.Run, o Order) (Steered, error) {
	before, err := st.Runs().standing(ctx, r)
	if err != nil {
		return Steered{}, err
	}
	live := st.isBusy(ctx, r)
	if live && (o.Kind == record.RequestRollback || o.Kind == record.RequestUndoRollback) {
		return Steered{}, stillRunning(r)
	}
	if o.Kind != record.RequestUndoRollback && !o.All {
		step, err := stepMeant(before.Steps, o.Step, o.Kind)
		if err != nil {
			return Steered{}, err
		}
		o.Steps = []int{step.Key}
		if err := policy.CheckRequest(o.Kind, step); err != nil {
			return Steered{}, err
		}
		// The run checks this again as it acts, but a live one could only log its refusal.
		attempts, err := st.Store.Attempts(ctx, r.ID)
		if err != nil {
			return Steered{}, err
		}
		if err := policy.CheckVerdict(o.Request, step, attempts); err != nil {
			return Steered{}, err
		}
	}
	if live {
		answered, err := st.ask(ctx, before, o.Request, true)
		if err == nil && answered == acted && o.Kind == record.RequestNote {
			return st.noteResult(ctx, before, o.Request)
		}
		if err != nil || answered != unheard {
			return st.result(ctx, r, answered == queued, err)
		}
	}
	return st.result(ctx, r, false, st.steerStopped(ctx, r, o.Request))
}

// noteResult tells the sender of a note, which a live run has heard, if its step was committed first.
func (st Steering) noteResult(ctx context.Context, before Standing, note record.Request) (Steered, error) {
	steered, err := st.result(ctx, before.Run, true, nil)
	if err != nil || note.All {
		return steered, err
	}
	was, now := policy.State{Steps: before.Steps}.Step(note.Steps[0]), policy.State{Steps: steered.Steps}.Step(note.Steps[0])
	if now != nil && len(now.Advice.Notes) == len(was.Advice.Notes) {
		return steered, fmt.Errorf("the note came too late, since step %d had just been committed; to do that step again, "+
			"pause the run and use `gatekeeper redo %[1]d --note \"...\"`", now.Position)
	}
	return steered, nil
}
