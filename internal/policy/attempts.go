package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"gatekeeper/internal/record"
)

// open adds an attempt that has no outcome yet.
func (d *draft) open(step *record.Step, kind record.AttemptKind, number int) *record.Attempt {
	a := &record.Attempt{
		Seq: len(d.Attempts) + 1, StepKey: step.Key, Number: number, Kind: kind, Base: d.Run.Head, StartedAt: d.now,
	}
	d.Attempts = append(d.Attempts, a)
	d.copied[a] = true
	d.recount(step)
	return a
}

// recount derives a step's count of attempts. A number is used again after an attempt that was not spent.
func (d *draft) recount(step *record.Step) {
	step.Attempts = 0
	for _, a := range d.AttemptsAt(step) {
		if a.Counts() && (a.Open() || a.Outcome.Spent()) {
			step.Attempts = max(step.Attempts, a.Number)
		}
	}
}

func (d *draft) announce(step *record.Step, a *record.Attempt, what string) {
	step.State, step.Advice.Proposal = record.StepRunning, nil
	d.tell(record.Event{
		Kind: record.EventAttemptStarted, Step: step.Position, Attempt: a.Number,
		Text: fmt.Sprintf("Step %d/%d: %s (%s)", step.Position, len(d.Steps), step.Title, what),
	})
}

func (d *draft) beginAttempt(step *record.Step, allowance int) {
	step.Allowance, step.Advice.Unread = allowance, false
	a := d.open(step, "", step.Attempts+1)
	d.announce(step, a, fmt.Sprintf("attempt %d/%d", a.Number, step.Allowance))
}

// beginCheck goes on with the open attempt, or else opens one that needs no agent.
func (d *draft) beginCheck(step *record.Step, allowance int) {
	if d.OpenAttempt() != nil {
		return
	}
	step.Allowance = allowance
	last := d.LastAttempt(step)
	if step.Earlier != nil && step.Phase == record.PhaseUnchecked && (last == nil || last.Kind == record.AttemptReplay) {
		a := d.open(step, record.AttemptReplay, 1)
		a.Report = &step.Earlier.Report
		d.announce(step, a, "replaying its earlier commit")
		return
	}
	if last == nil {
		last = &record.Attempt{Number: 1, Kind: record.AttemptByHand} // The user was there before any agent.
	}
	kind, what := record.AttemptRecheck, "checking the last attempt again"
	if step.Phase != record.PhaseUnchecked || last.ByHand() {
		kind, what = record.AttemptByHand, "checking your changes"
	}
	a := d.open(step, kind, last.Number)
	a.Report = last.Report
	if kind == record.AttemptRecheck {
		a.LastWords = last.LastWords
	}
	d.announce(step, a, what)
}

// conclude gives an attempt its outcome. It may have had another before.
func (d *draft) conclude(a *record.Attempt, outcome record.Outcome, reason string, at time.Time) {
	a = d.editAttempt(a)
	a.Outcome, a.Reason = outcome, reason
	wasOpen := a.Open()
	if wasOpen {
		a.EndedAt = at
	}
	step := d.Step(a.StepKey)
	if step == nil || a.Kind.IsConsultation() {
		return
	}
	step = d.edit(step)
	if wasOpen {
		step.Elapsed += max(0, at.Sub(a.StartedAt))
	}
	d.recount(step)
	switch outcome {
	case record.OutcomePassed:
		return
	case record.OutcomeBlocked, record.OutcomeDeclined:
		step.Allowance = step.Attempts
	case record.OutcomeGateFailed, record.OutcomeAgentFailed, record.OutcomeNoChange, record.OutcomeRejected:
		if a.Counts() && step.Attempts >= step.Allowance {
			step.State = record.StepFailed
		}
	}
	d.tell(record.Event{
		Kind: record.EventAttemptFinished, Step: step.Position, Attempt: a.Number, Status: string(outcome),
		Text: verdictOn(a, step.Allowance),
	})
}

func verdictOn(a *record.Attempt, allowance int) string {
	subject := fmt.Sprintf("Attempt %d/%d", a.Number, max(a.Number, allowance))
	if a.ByHand() {
		subject = "The check of your changes"
	} else if a.Kind == record.AttemptReplay {
		subject = "The replay"
	}
	switch {
	case !a.Outcome.Spent():
		return subject + " does not count: " + a.Reason
	case a.Outcome == record.OutcomeBlocked:
		return subject + " is blocked: " + a.Reason
	case a.Outcome == record.OutcomeHeld:
		return subject + " passed, and is held for approval"
	}
	return subject + " failed: " + a.Reason
}

// interruptAttempt ends the open attempt, if there is one, without counting it.
func (d *draft) interruptAttempt(reason string, at time.Time) {
	if a := d.OpenAttempt(); a != nil {
		d.conclude(a, record.OutcomeInterrupted, reason, at)
	}
}

var errNoAttempt = errors.New("the run has no open attempt")

// Briefed says what the open attempt's agent was given.
type Briefed struct {
	Model string
	Parts []record.BriefPart
}

func (e Briefed) apply(d *draft) error {
	if d.OpenAttempt() == nil {
		return errNoAttempt
	}
	a := d.editAttempt(d.OpenAttempt())
	a.Model, a.Brief = e.Model, e.Parts
	return nil
}

// Spent charges what an agent has used to the open attempt, its step and the run.
type Spent struct {
	Usage record.Usage
	// Refused are the tool calls that its permissions denied.
	Refused []string
}

func (e Spent) apply(d *draft) error {
	if d.OpenAttempt() == nil {
		return errNoAttempt
	}
	a := d.editAttempt(d.OpenAttempt())
	step := d.edit(d.Step(a.StepKey))
	a.Refused = with(a.Refused, e.Refused...)
	a.Usage = a.Usage.Plus(e.Usage)
	step.Usage = step.Usage.Plus(e.Usage)
	d.Run.Usage = d.Run.Usage.Plus(e.Usage)
	return nil
}

// Left is what an agent left in the workspace.
type Left struct {
	Work record.Work
	// Files are the paths in which it differs from the step's start.
	Files []string
	// HistoryRef keeps what the agent did to the workspace's history. Folded lists its plain commits.
	HistoryRef record.Ref
	Folded     []string
}

func (d *draft) takeWork(step *record.Step, a *record.Attempt, left Left) {
	step.Work, step.Restored = &left.Work, 0
	a.Base, a.Tree, a.Snapshot = left.Work.Base, left.Work.Tree, left.Work.Ref
	a.Files, a.Folded = firstFiles(left.Files), left.Folded
	if left.HistoryRef != "" {
		a.HistoryRefs = with(a.HistoryRefs, left.HistoryRef)
	}
	if left.Work.Ref == "" {
		d.dropGatesAddedBy(step)
	}
}

func firstFiles(paths []string) []string { return paths[:min(len(paths), 300)] }

// Attempted says how an agent ended. With no Outcome, its work is still to be checked.
type Attempted struct {
	Left
	Outcome        record.Outcome
	Reason, Detail string
	Fault          *record.Fault
	Report         *record.Report
	LastWords      string
}

func (e Attempted) apply(d *draft) error {
	if e.Outcome.Green() {
		return errors.New("only the checks can pass an attempt")
	}
	_, step, err := d.end(Attempt)
	if err != nil {
		return err
	}
	d.Session.followed = false
	a := d.editAttempt(d.OpenAttempt())
	d.takeWork(step, a, e.Left)
	a.Detail, a.Fault = e.Detail, e.Fault
	a.Report, a.LastWords = e.Report, e.LastWords
	if e.Outcome == "" && step.Added.IsFromPullRequest() && len(e.Files) == 0 && saysWhyNot(e.Report) {
		d.decline(step, a)
		return nil
	}
	if e.Outcome == "" {
		step.Phase = record.PhaseUnchecked
		return nil
	}
	d.conclude(a, e.Outcome, e.Reason, d.now)
	return nil
}

// Checked is the verdict on a step's work.
type Checked struct {
	// Work has what hooks and gates rewrote. Tree is what they ran on, which also has the step's tick,
	// and Snapshot keeps it.
	Work     record.Work
	Tree     record.Tree
	Snapshot record.Ref

	// Outcome is passed, or says why not.
	Outcome record.Outcome
	Reason  string
	Fault   *record.Fault
	Results []record.GateResult
	// Gates are the run's, with any that the work has brought.
	Gates        []record.Gate
	Debt         record.Debt
	RemovedTests []record.RemovedTest
	Rewrites     map[string]string
	Files        []string
	Notices      []string
	Evidence     record.Evidence
}

func (e Checked) apply(d *draft) error {
	if e.Outcome == record.OutcomePassed && len(record.RedGates(e.Results)) > 0 {
		return errors.New("work with a red gate cannot pass")
	}
	_, step, err := d.end(Check)
	if err != nil {
		return err
	}
	d.Session.followed = false
	d.Run.Gates = e.Gates
	a := d.editAttempt(d.OpenAttempt())
	a.Base, a.Tree, a.Snapshot, a.Files = e.Work.Base, e.Tree, e.Snapshot, firstFiles(e.Files)
	a.Gates, a.Fault, a.Notices, a.Evidence = e.Results, e.Fault, e.Notices, e.Evidence
	a.Debt, a.RemovedTests, a.Rewrites = e.Debt, e.RemovedTests, e.Rewrites

	outcome := e.Outcome
	// With --merge, nobody would see that an agent had dropped one side's change before the base had lost it.
	dropsASide := d.Run.Delivery.Merge && !a.ByHand() && slices.Contains(e.Evidence.Doubted(), record.FlagOneSided)
	needsApproval := (step.NeedsApproval || d.Run.Options.Approve || dropsASide) && !e.Work.Approved &&
		!d.needsRebrief(step)
	switch {
	case outcome == record.OutcomePassed && needsApproval:
		outcome = record.OutcomeHeld
		step.Phase, step.Work = record.PhaseHeld, &e.Work
	case outcome == record.OutcomePassed:
		step.Phase, step.Work = record.PhasePassed, &e.Work
	case !outcome.Spent():
		// There is no verdict, so the same check is still to be made.
	case step.Phase == record.PhaseFixedOnBranch:
		step.Phase = "" // The agent goes on with the user's commits and its own work together.
	case step.Phase == record.PhaseFixed && e.Work.OnBranch && e.Work.Ref != "":
		step.Phase, step.Work = record.PhaseFixedOnBranch, &e.Work
	default:
		e.Work.Approved = false
		step.Phase, step.Work = "", &e.Work
	}
	if outcome.Green() {
		summarise(a)
	}
	d.conclude(a, outcome, e.Reason, d.now)
	return nil
}

// summarise lets an attempt's last words stand in for a summary that it did not give.
func summarise(a *record.Attempt) {
	report := *cmp.Or(a.Report, &record.Report{Status: record.ReportDone})
	if report.Summary == "" && a.LastWords != "" {
		report.Summary = a.LastWords
		a.Report = &report
	}
}
