package policy

import (
	"errors"

	"gatekeeper/internal/record"
)

// addNote attaches guidance to the step that a request names, or with none to the current one.
func (d *draft) addNote(r record.Request) {
	if r.All {
		d.Run.Notes = with(d.Run.Notes, r.Text)
		d.tell(record.Notice("Every step from here on gets the note: %s", r.Text))
		for _, step := range d.Steps {
			d.markUnread(step)
		}
		return
	}
	step := Current(d.Steps)
	if len(r.Steps) > 0 {
		step = d.Step(r.Steps[0])
	}
	if step == nil || step.Settled() || step.Phase == record.PhaseCommitted {
		d.tell(record.Warning("A note came too late for any attempt: %s", r.Text))
		return
	}
	step = d.edit(step)
	step.Advice.Notes = with(step.Advice.Notes, r.Text)
	d.markUnread(step)
	d.tell(record.Notice("Step %d gets the note: %s", step.Position, r.Text))
}

// markUnread records that a step has been told something new, if an agent has already begun on it.
func (d *draft) markUnread(step *record.Step) {
	switch {
	case step.Settled():
	case d.LastAttempt(step) != nil:
		d.edit(step).Advice.Unread = true
	case step.Earlier != nil:
		sendBack(d.edit(step))
	}
}

// needsRebrief reports whether an agent's work must go back to an agent, who has yet to read a note
// or an edit of the step. What a person has fixed or approved stays as it is.
func (s State) needsRebrief(step *record.Step) bool {
	last := s.LastAttempt(step)
	finished := step.Phase == record.PhaseUnchecked || step.Phase == record.PhasePassed
	return step.Advice.Unread && finished && last != nil && !last.ByHand() && step.Work != nil && !step.Work.Approved
}

// rebrief keeps a step's work for its next attempt. The last one does not count.
func (d *draft) rebrief(step *record.Step) {
	step.Phase = ""
	if last := d.LastAttempt(step); last.Open() || last.Outcome.Green() {
		d.conclude(last, record.OutcomeInterrupted, "you gave the step a note or new text, so an agent goes on with that", d.now)
	}
}

// askReload has a live run take up its files again, as soon as no attempt is open. Once the run is
// handing its branch over, new steps are for another run.
func (d *draft) askReload(r record.Request) error {
	delivery, active := d.Run.Delivery, d.Session.Active
	if delivery.Merged != "" || delivery.URL != "" && delivery.Following == nil ||
		active != nil && active.Kind == Deliver {
		return ErrNotYet
	}
	d.Session.reload = &r
	return nil
}

// DueReload returns the request to reload the plan and the config, if that is what to do before the next action.
func DueReload(s State) (record.Request, bool) {
	_, unfinished := unfinishedBusiness(s)
	if s.Session.reload == nil || s.Session.Active != nil || s.Session.Halt != nil || s.OpenAttempt() != nil ||
		unfinished {
		return record.Request{}, false
	}
	return *s.Session.reload, true
}

// Reloaded answers that request. Outline is nil if the files could not be used.
type Reloaded struct{ Outline *Outline }

func (e Reloaded) apply(d *draft) error {
	if _, due := DueReload(d.State); !due {
		return errors.New("the run cannot reload its plan now")
	}
	d.Session.reload = nil
	if e.Outline == nil {
		return nil
	}
	d.adopt(*e.Outline)
	for _, step := range d.Steps {
		if e.Outline.Formerly[step.ID] != step.ID {
			d.markUnread(step)
		}
	}
	return nil
}
