package page

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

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
	return Run{
		RunView: view, before: before,
		summary:    summary.Of(view.Run, view.Steps, view.Attempts, view.Warnings),
		repository: control.RepositoryAt(view.Run.Repository()),
	}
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
