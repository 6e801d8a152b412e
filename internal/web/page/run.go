package page

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"

	"gatekeeper/internal/control"
	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
)

// Run is a run, ready to be shown.
type Run struct {
	control.RunView
	summary    summary.Summary
	repository control.Repository
	// before, unless it is zero, turns the log back to the lines before that event.
	before int
	asked  control.Consultation
	// aside says that the page was opened to see one thing, which the whole story of a stop would push off a phone.
	aside bool
	// diffShown is the attempt whose diff is on the page, if one's is. Only that one can be approved there.
	diffShown *record.Attempt
}

// NewRun prepares a run, with its log turned back to before an event if that is not zero.
func NewRun(view control.RunView, before int) Run {
	return Run{RunView: view, summary: summary.Of(view.Run, view.Steps, view.Attempts, view.Warnings), repository: control.RepositoryAt(view.Run.Repository()), before: before}
}

func (v Run) url(parts ...any) string {
	address := RunURL(v.Run.ID)
	for _, part := range parts {
		if part != TabLog {
			address += "/" + fmt.Sprint(part)
		}
	}
	return address
}

func (v Run) fileURL(a *record.Attempt, name string) string {
	return "/api" + v.url("attempts", a.Seq, "files", url.PathEscape(name))
}

func (v Run) screen(view string, body templ.Component, log *Log) Screen {
	v.aside = v.aside || view == viewReview || view == viewTimeline || view == viewLog
	_, standing := runStanding(v.Run)
	title := fmt.Sprintf("%s %d/%d · %s", standing, completed(v.Steps), len(v.Steps), line(v.Run.Title))
	return Screen{Title: title, Body: runFrame(v, view, body), Log: log, section: sectionPlans}
}

// The views of a run.
const (
	viewOutcome  = "Outcome"
	viewSteps    = "Steps"
	viewReview   = "Review"
	viewTimeline = "Timeline"
	viewLog      = "Full log"
)

// Outcome shows a run that has no step in hand.
func Outcome(v Run) Screen {
	if len(v.Steps) == 0 {
		return v.screen(viewOutcome, unread(), nil)
	}
	return v.screen(viewOutcome, withSteps(v, nil, recap(v)), nil)
}

// Timeline shows where a run's time and money went.
func Timeline(v Run) Screen {
	return v.screen(viewTimeline, timeline(v, summary.TimelineOf(v.Run, v.Steps, v.Attempts)), nil)
}

// WholeLog shows all of a run's events.
func WholeLog(v Run) Screen {
	log := v.log("run", control.Everything)
	return v.screen(viewLog, wholeLog(v, log), log)
}

// Commit shows what a step's commit changes.
func Commit(v Run, step *record.Step) Screen {
	v.aside = true
	return v.screen(viewSteps, withSteps(v, step, commitPanel(v, step)), nil)
}

// Tab is a view of an attempt.
type Tab string

// The tabs, by the last part of their address.
const (
	TabLog      Tab = ""
	TabFindings Tab = "findings"
	TabDiff     Tab = "diff"
	TabBrief    Tab = "brief"
)

// Tabs are all of them, in order.
var Tabs = []Tab{TabLog, TabFindings, TabDiff, TabBrief}

// Focus is the step and the attempt that a page is about. Either may be nil.
type Focus struct {
	Step    *record.Step
	Attempt *record.Attempt
	Tab     Tab
	Brief   string
	Files   []string
}

// Step shows a step beside the list of them.
func Step(v Run, f Focus) Screen {
	var log *Log
	switch {
	case f.Attempt != nil && f.Tab == TabDiff:
		v.diffShown = f.Attempt
	case f.Attempt != nil && f.Tab == TabLog:
		log = v.log(fmt.Sprint("attempt-", f.Attempt.Seq), v.SpanOf(f.Attempt))
	case f.Attempt == nil && v.isPreparing(f.Step):
		log = v.log(fmt.Sprint("start-", v.sinceStart().After), v.sinceStart())
	}
	return v.screen(viewSteps, withSteps(v, f.Step, stepPanel(v, f, log)), log)
}

// Attempt shows an attempt that was asked for by its own address.
func Attempt(v Run, f Focus) Screen {
	v.aside = true
	return Step(v, f)
}

// isPreparing reports whether the run is doing what comes before its first attempt, with this step next.
func (v Run) isPreparing(step *record.Step) bool {
	return v.Run.State == record.RunRunning && step == v.Current() && len(v.Attempts) == 0
}

func (v Run) sinceStart() control.Span {
	span := control.Everything
	for _, e := range v.Milestones {
		if e.Kind == record.EventRunStarted {
			span.After = e.Seq - 1
		}
	}
	return span
}

// LogLines is how many lines a log opens with.
const LogLines = 300

// Log is the end of some of a run's events.
type Log struct {
	ID    string
	RunID string
	Span  control.Span
	// Events are the span's last LogLines. A page that is being updated gets them apart from its body.
	Events []*record.Event

	turnedBack bool
}

// headers tell a page's stream, as it first opens, which lines the page came with.
func (l *Log) headers() string {
	if l == nil || len(l.Events) == 0 {
		return "{}"
	}
	return fmt.Sprintf(`{"Last-Event-ID": "%s %d"}`, l.ID, l.Events[len(l.Events)-1].Seq)
}

func (v Run) log(name string, span control.Span) *Log {
	log := &Log{ID: "log-" + name, RunID: v.Run.ID, Span: span, turnedBack: v.before > 0}
	if log.turnedBack {
		log.Span.Before = min(span.Before, v.before)
	}
	return log
}

// check is a gate's place in the list of an attempt's gates.
type check struct {
	name, note string
	status     record.GateStatus
}

// checks lists an attempt's gates. Until it ends, only its events know how they stand.
func (v Run) checks(a *record.Attempt) []check {
	if a != nil && !a.EndedAt.IsZero() {
		var all []check
		for _, result := range a.Gates {
			all = append(all, check{result.Name, result.Phrase() + " (" + summary.Duration(result.Duration.Seconds()) + ")", result.Status})
		}
		return all
	}
	if v.Run.State != record.RunRunning {
		return nil
	}
	span := v.sinceStart()
	if a != nil {
		span = v.SpanOf(a)
	}
	var all []check
	for _, g := range v.Run.Gates {
		// Whether the plan's own commands run at this step shows only when they do.
		if !g.StepsOwn && !g.LastOnly && (a == nil || a.Consultation() == "") {
			all = append(all, check{name: g.Name})
		}
	}
	for _, e := range v.Milestones {
		if span.Holds(e) && (e.Kind == record.EventGateStarted || e.Kind == record.EventGateFinished) {
			all = withGateEvent(all, e)
		}
	}
	return all
}

// withGateEvent finds an event's gate by the start of its text: the longest name that fits.
func withGateEvent(all []check, e *record.Event) []check {
	found := -1
	for i, c := range all {
		fits := e.Text == c.name || e.Kind == record.EventGateFinished && strings.HasPrefix(e.Text, c.name+" ")
		if fits && (found < 0 || len(c.name) > len(all[found].name)) {
			found = i
		}
	}
	if found < 0 {
		// A hook or a guard: it goes after those that have run, and before those still to come.
		if found = slices.IndexFunc(all, func(c check) bool { return c.status == "" }); found < 0 {
			found = len(all)
		}
		all = slices.Insert(all, found, check{name: e.Text})
	}
	c := &all[found]
	c.status, c.note = record.GateStatus(record.StepRunning), ""
	if e.Kind == record.EventGateFinished {
		c.status, c.note = record.GateStatus(e.Status), strings.TrimSpace(strings.TrimPrefix(e.Text, c.name))
	}
	return all
}

func (v Run) outcome(a *record.Attempt) record.Outcome {
	if v.asked.Working && a.Consultation() != "" && a.EndedAt.IsZero() && a == v.Attempts[len(v.Attempts)-1] {
		return summary.OutcomeRunning
	}
	return summary.StintOf(v.Run, v.Steps, a).Outcome
}

// activity says what an attempt is doing, or how it ended.
func (v Run) activity(a *record.Attempt) string {
	switch outcome := v.outcome(a); {
	case outcome == record.OutcomeHeld && v.Run.State == record.RunCancelled:
		return "Passed, and never approved"
	case outcome != summary.OutcomeRunning:
		return words(outcome)
	case slices.ContainsFunc(v.checks(a), func(c check) bool { return c.status != "" }):
		return "Running the gates"
	case v.failureBefore(a) != nil:
		return "The agent is fixing it"
	}
	return "The agent is working"
}

func attemptName(number int, byHand bool, consultation string) string {
	switch {
	case consultation != "":
		return words(consultation)
	case byHand:
		return "Your changes"
	}
	return fmt.Sprint("Attempt ", number)
}

// chipName tells an attempt that did not count from the next, which has the same number.
func (v Run) chipName(a *record.Attempt) string {
	if outcome := v.outcome(a); a.Consultation() == "" && (outcome == record.OutcomeInterrupted || outcome == record.OutcomeUnavailable) {
		return words(outcome)
	}
	return nameOf(a)
}

func nameOf(a *record.Attempt) string {
	if a.Kind == record.AttemptReplay {
		return "Replay"
	}
	return attemptName(a.Number, a.ByHand(), a.Consultation())
}

// attemptLabel adds how many attempts the step may have, to its latest. An earlier one may have had another
// allowance, and a block takes away those that were left.
func (v Run) attemptLabel(a *record.Attempt) string {
	step := v.StepOf(a)
	if step == nil || !a.Counts() || a.Consultation() != "" || a.Outcome == record.OutcomeBlocked {
		return nameOf(a)
	}
	if own := step.Own(v.Attempts); a != own[len(own)-1] || step.Allowance < a.Number {
		return nameOf(a)
	}
	return fmt.Sprintf("%s/%d", nameOf(a), step.Allowance)
}

// failureBefore returns the failed attempt that this one retries, if it is a retry.
func (v Run) failureBefore(a *record.Attempt) *record.Attempt {
	for _, earlier := range slices.Backward(v.Attempts) {
		if earlier.Seq < a.Seq && earlier.StepKey == a.StepKey && earlier.Outcome.Spent() && !a.ByHand() && a.Consultation() == "" {
			if earlier.Outcome.Green() {
				return nil
			}
			return earlier
		}
	}
	return nil
}

// feedback returns the part of a brief that tells of the last failure.
func feedback(brief string) string {
	_, rest, _ := strings.Cut(brief, "\n# What went wrong last time\n")
	for _, diff := range []string{"What the last attempt changed", "The changes so far"} {
		rest, _, _ = strings.Cut(rest, "\n# "+diff+"\n")
	}
	return rest
}

func countFindings(a *record.Attempt) (n int) {
	for _, result := range record.RedGates(a.Gates) {
		n += max(1, len(result.Blocking()))
	}
	return n
}

func place(f record.Finding) string { return f.Place() }

// instructions returns a step's text, as the run has it.
func (v Run) instructions(step *record.Step) string {
	if v.Frozen == nil || step == nil || step.Position > len(v.Frozen.Steps) {
		return ""
	}
	return v.Frozen.Steps[step.Position-1].Body
}

// stepSince returns the instant from which a step's clock would show its time, if it is running.
func (v Run) stepSince(step *record.Step) (since time.Time, running bool) {
	attempts := v.AttemptsAt(step)
	if len(attempts) == 0 || v.outcome(attempts[len(attempts)-1]) != summary.OutcomeRunning {
		return since, false
	}
	return attempts[len(attempts)-1].StartedAt.Add(-step.Elapsed), true
}

func (v Run) isAsked(kind record.RequestKind, step *record.Step) bool {
	return v.isLive() && slices.ContainsFunc(v.Requests, func(r record.Request) bool {
		return r.Kind == kind && (step == nil || slices.Contains(r.Steps, step.Key))
	})
}

func (v Run) isLive() bool {
	return v.Run.State == record.RunRunning || v.Run.State == record.RunWaiting
}

func (v Run) isResumable() bool {
	return !v.Run.State.Active() && !v.Run.State.Finished() && v.Unreachable == nil && !v.asked.Working
}

// capField returns the name and the unit of the form's field for the cap that stopped the run, if one did.
func (v Run) capField() (name, unit string) {
	switch v.summary.Cause {
	case record.CauseCost:
		return "max_cost", "US$"
	case record.CauseStepCost:
		return "max_step_cost", "US$"
	case record.CauseStepTokens:
		return "max_step_tokens", "tokens"
	}
	return "", ""
}

// otherNeeds are what needs a person, beside the stop itself.
func (v Run) otherNeeds() []summary.Item {
	return slices.DeleteFunc(slices.Clone(v.summary.NeedsYou), func(item summary.Item) bool {
		return item.Text == v.summary.Reason || strings.Contains(item.Text, "waits for your approval") && v.isResumable()
	})
}

// notesFor returns a step's notes, with those that a live run has yet to take in.
func (v Run) notesFor(step *record.Step) (notes []summary.Item) {
	for _, note := range step.Advice.Notes {
		notes = append(notes, summary.Item{Text: note})
	}
	for _, r := range v.Requests {
		if r.Kind == record.RequestNote && slices.Contains(r.Steps, step.Key) {
			notes = append(notes, summary.Item{Text: r.Text})
		}
	}
	return notes
}

func (v Run) skipConsequence(step *record.Step) string {
	const kept = " Any changes that it has made are kept as a snapshot, and taken out of the files."
	if step == v.Current() || v.Run.State.Active() {
		return "The run goes on without it." + kept
	}
	return "The run stays stopped, and passes over it once it is resumed." + kept
}

func (v Run) stepMood(step *record.Step) mood {
	switch {
	case step.Loss != "":
		return moodWarning
	case step.Held() && !v.Run.State.Finished():
		return moodHeld
	}
	return moodOf(step.State)
}

// stepLabel does not say that a step of a cancelled run waits for anything.
func (v Run) stepLabel(step *record.Step) string {
	if v.Run.State == record.RunCancelled && (step.Held() || step.AwaitsPerson() || step.Phase == record.PhaseParked) {
		return "Not finished"
	}
	return stepLabel(step)
}

func stepLabel(step *record.Step) string {
	switch {
	case step.Loss != "":
		return "Commit " + string(step.Loss)
	case step.Held():
		return "Waits for approval"
	case step.Phase == record.PhaseParked:
		return "Parked"
	case step.Earlier != nil && step.State == record.StepPending:
		return sentenceCase(step.Earlier.Phrase())
	}
	return cmp.Or(map[record.StepState]string{record.StepManual: "Needs a person"}[step.State], words(step.State))
}

// bar is an attempt's place on the timeline.
type bar struct {
	summary.Stint
	offset float64
}

func bars(t summary.Timeline) []bar {
	all, offset := make([]bar, len(t.Attempts)), 0.0
	for i, stint := range t.Attempts {
		all[i], offset = bar{stint, offset}, offset+stint.AgentSeconds+stint.GateSeconds
	}
	return all
}

// wasted returns what the attempts that did not pass took and cost.
func wasted(t summary.Timeline) (seconds float64, usage record.Usage) {
	for _, stint := range t.Attempts {
		if moodOf(stint.Outcome) == moodBad {
			seconds, usage = seconds+stint.AgentSeconds+stint.GateSeconds, usage.Plus(stint.Usage)
		}
	}
	return seconds, usage
}
