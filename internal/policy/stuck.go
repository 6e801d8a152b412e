package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// Consulting says that an agent is about to be asked, for the Diagnose or Replan in progress.
type Consulting struct{}

func (Consulting) apply(d *draft) error {
	active := d.Session.Active
	if active == nil || active.Kind != Diagnose && active.Kind != Replan || d.OpenAttempt() != nil {
		return errors.New("the run is not about to ask an agent")
	}
	step := d.edit(d.Step(active.Step))
	d.open(step, record.AttemptKind(active.Kind), step.Attempts)
	d.tell(record.Notice("Asking an agent to %s step %d.", active.Kind, step.Position))
	return nil
}

// endConsultation ends a Diagnose or a Replan, whether or not an agent had to be asked for it.
func (d *draft) endConsultation(outcome record.Outcome, reason string, kinds ...ActionKind) (Action, *record.Step, error) {
	action, step, err := d.end(kinds...)
	if a := d.OpenAttempt(); err == nil && a != nil {
		d.conclude(a, outcome, reason, d.now)
	}
	d.Session.followed = false
	return action, step, err
}

// Diagnosed has an agent's view of a step. Key is a digest of what it was shown.
type Diagnosed struct {
	Diagnosis record.Diagnosis
	Key       string
}

func (e Diagnosed) apply(d *draft) error {
	_, step, err := d.endConsultation(record.OutcomeAdvised, "", Diagnose)
	if err != nil {
		return err
	}
	step.Advice.Diagnosis, step.Advice.Key = &e.Diagnosis, e.Key
	if last := d.LastAttempt(step); last != nil {
		step.Advice.DiagnosedAt = last.Seq
	}
	if d.Session.Mode == Working {
		d.tell(record.Notice("Likely cause: %s", e.Diagnosis.Cause))
	}
	return nil
}

// Proposed has an agent's answer to what should become of a step.
type Proposed struct{ Revision record.Revision }

func (e Proposed) apply(d *draft) error {
	action, step, err := d.endConsultation(record.OutcomeAdvised, "", Replan)
	if err != nil {
		return err
	}
	if d.Session.Mode == Steering {
		d.awaitApproval(step, e.Revision)
		return nil
	}
	d.answer(step, action.Triggers)
	switch e.Revision.Outcome {
	case record.ReplanContinue:
		d.tell(record.Notice("Step %d stays as it is: %s", step.Position, e.Revision.Reason))
	case record.ReplanEscalate:
		d.escalate(step, e.Revision.Reason)
	default:
		step.Advice.Accepted = &e.Revision
	}
	return nil
}

// awaitApproval holds a revision that a person asked for, in place of any earlier one.
func (d *draft) awaitApproval(step *record.Step, revision record.Revision) {
	for _, other := range d.Steps {
		if other.Advice.Proposal != nil {
			d.edit(other).Advice.Proposal = nil
		}
	}
	if len(revision.Steps) > 0 {
		step.Advice.Proposal = &revision
	}
}

// Unanswered ends a Diagnose or a Replan that brought no answer: the agent had a Fault, or else Reason says why.
type Unanswered struct {
	Fault  *record.Fault
	Reason string
}

func (e Unanswered) apply(d *draft) error {
	if e.Fault != nil {
		if d.OpenAttempt() == nil {
			return errNoAttempt
		}
		d.editAttempt(d.OpenAttempt()).Fault = e.Fault
		_, _, err := d.endConsultation(record.OutcomeUnavailable, e.Fault.Message, Diagnose, Replan)
		return err
	}
	action, step, err := d.endConsultation(record.OutcomeAdvised, e.Reason, Diagnose, Replan)
	if err == nil && d.Session.Mode == Working {
		d.answer(step, action.Triggers)
		d.escalate(step, e.Reason)
	}
	return err
}

// answer keeps triggers from firing again for the same attempts.
func (d *draft) answer(step *record.Step, triggers []record.Trigger) {
	step.Advice.AnsweredAt = len(d.Attempts)
	for _, trigger := range triggers {
		if !slices.Contains(step.Advice.Answered, trigger.Kind) {
			step.Advice.Answered = with(step.Advice.Answered, trigger.Kind)
		}
	}
}

// escalate hands a step to a person before its attempts have run out.
func (d *draft) escalate(step *record.Step, why string) {
	step.State, step.Allowance = record.StepFailed, step.Attempts
	d.Session.escalation = cmp.Or(why, "the agent did not say why")
}

func (d *draft) takeAdvice(step *record.Step, triggers []record.Trigger) {
	d.answer(step, triggers)
	diagnosis := step.Advice.Diagnosis
	why := cmp.Or(diagnosis.Reason, diagnosis.Cause)
	switch diagnosis.Recommendation {
	case record.RecommendContinue:
	case record.RecommendAlternative:
		step.Advice.Chosen = diagnosis.Alternatives[0].Description
		d.tell(record.Notice("Trying another approach: %s", step.Advice.Chosen))
		d.returnToBest(step)
	case record.RecommendSplit:
		d.escalate(step, "its assessment would have it split, and replanning is off")
	case record.RecommendAbort:
		d.escalate(step, "its assessment is that it should be given up: "+why)
	default:
		d.escalate(step, why)
	}
}

func (d *draft) returnToBest(step *record.Step) {
	best := Best(d.AttemptsAt(step))
	if best == nil || best.Tree == "" || best.Seq == d.LastAttempt(step).Seq || best.Base != step.Work.Base {
		return
	}
	step.Restored = best.Seq
	step.Work = &record.Work{Base: best.Base, Tree: best.Tree, Ref: best.Snapshot, Start: step.Work.Start}
	d.tell(record.Notice("Going back to the files of attempt %d.", best.Number))
}

// Revised says that a step has been replaced. The first new step takes over Work, if there is any.
type Revised struct {
	Revision record.Revision
	Outline  Outline
	Work     *record.Work
}

func (e Revised) apply(d *draft) error {
	_, old, err := d.end(Revise)
	if err != nil {
		return err
	}
	d.Run.Marks = with(d.Run.Marks, record.Mark{Kind: record.MarkRevised, Revision: &e.Revision})
	d.adopt(e.Outline)
	added := d.Steps[old.Position-1:][:len(e.Revision.Steps)]
	news := record.Event{
		Kind:   record.EventStepRevised,
		Step:   old.Position,
		Status: string(e.Revision.Outcome),
		Text: fmt.Sprintf("Step %d (%s) is replaced by %s: %s",
			old.Position, old.Title, text.Count(len(added), "step"), e.Revision.Reason),
	}
	for _, step := range added {
		step.Forebears, step.Advice = with(old.Forebears, old.Key), record.Advice{Notes: old.Advice.Notes}
		news.Details = append(news.Details, fmt.Sprintf("%d. %s", step.Position, step.Title))
	}
	added[0].Work = e.Work
	d.tell(news)
	return nil
}

// GaveUp has the words for a step that cannot pass. The run goes on without it where the plan or the
// user has said to, and otherwise pauses with those words.
type GaveUp struct{ Stop record.Stop }

func (e GaveUp) apply(d *draft) error {
	action, step, err := d.end(GiveUp)
	if err != nil {
		return err
	}
	d.Session.escalation = ""
	if step.Added.IsFromPullRequest() {
		step.Reason = "no attempt passed: " + d.LastAttempt(step).Reason
		d.skip(step)
		return nil
	}
	asksForPerson := action.Cause == record.CauseBlocked || action.Cause == record.CauseReplan
	if !asksForPerson && HasFallback(d.Steps, step) {
		step.State, step.Phase, step.Reason = record.StepFailed, record.PhaseBranched, d.LastAttempt(step).Reason
		d.mark(record.MarkFailed, step)
		d.tellOf(step, record.EventStepSettled, "failed, and the plan has a step for that")
		return nil
	}
	if d.Run.Options.KeepGoing {
		step.Phase = record.PhaseParked
		if Current(d.Steps) != nil {
			step.State, step.Reason = record.StepFailed, e.Stop.Reason
			d.dropGatesAddedBy(step)
			d.tellOf(step, record.EventStepSettled, "is parked")
			return nil
		}
		step.Phase = ""
	}
	d.halt(Action{Kind: Stop, Step: step.Key, State: record.RunPaused, Cause: action.Cause, Words: &e.Stop})
	return nil
}

// KeptAside has the ref that keeps the work of a step which the run goes on without, if it has any.
type KeptAside struct{ Ref record.Ref }

func (e KeptAside) apply(d *draft) error {
	_, step, err := d.end(SetAside)
	if err != nil {
		return err
	}
	if step.Work.OnBranch {
		d.tell(record.Warning("What was committed since step %d began is yours, and stays; only its uncommitted changes are set aside.", step.Position))
	}
	if e.Ref != "" {
		d.tell(record.Notice("Step %d's changes are kept as %s.", step.Position, e.Ref))
	}
	step.SetAside = e.Ref
	if step.Settled() {
		step.Work = nil
	}
	d.dropGatesAddedBy(step)
	return nil
}
