package summary

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// StopLines words a stop: its reason, its details, and the commands to type next.
func StopLines(stop *record.Stop) []string {
	lines := []string{stop.Reason}
	for _, detail := range stop.Details {
		lines = append(lines, "  "+detail)
	}
	width := 0
	for _, remedy := range stop.Next {
		if len(remedy.Command) < 45 {
			width = max(width, len(remedy.Command))
		}
	}
	for i, remedy := range stop.Next {
		if i == 0 {
			lines = append(lines, "Next:")
		}
		lines = append(lines, fmt.Sprintf("  %-*s  # %s", width, remedy.Command, remedy.Purpose))
	}
	return lines
}

// StoppedEvent is the last line of a run's log.
func StoppedEvent(run *record.Run) record.Event {
	e := record.Event{Kind: record.EventRunStopped, Status: string(run.State), Text: "Run " + string(run.State)}
	if run.Stop != nil {
		lines := StopLines(run.Stop)
		e.Text, e.Details = e.Text+": "+lines[0], lines[1:]
	}
	return e
}

// Stopping is a run that is about to stop, with what its explanation needs beyond the state.
type Stopping struct {
	policy.State
	Limits policy.Limits
	// Body is the plan's text for the step that the stop is about, and Tried has a line for each attempt at it.
	Body  string
	Tried []string
	// OutlivedGates says that the run keeps a detected gate whose manifest has gone.
	OutlivedGates bool
}

func (s Stopping) remedy(subcommand, purpose string) record.Remedy {
	return s.Run.Remedy(subcommand, purpose)
}

func (s Stopping) skipRemedy() record.Remedy {
	return s.remedy("skip", "set the step's changes aside, and go on without it")
}

func named(step *record.Step) string { return fmt.Sprintf("step %d (%s)", step.Position, step.Title) }

// Words explains a Stop or a GiveUp, and says what a person can do about it. A run that is complete has none.
func (s Stopping) Words(action policy.Action) *record.Stop {
	switch {
	case action.Words != nil:
		return action.Words
	case action.State == record.RunCompleted:
		return nil
	case action.State == record.RunCancelled:
		return s.cancelled()
	}
	var stop record.Stop
	if step := s.Step(action.Step); step != nil {
		stop = s.aboutStep(action, step)
	} else {
		stop = s.aboutRun(action.Cause)
	}
	stop.Cause = action.Cause
	if len(stop.Next) == 0 {
		stop.Next = []record.Remedy{s.remedy("resume", "continue")}
	}
	return &stop
}

func (s Stopping) cancelled() *record.Stop {
	stop := &record.Stop{Cause: record.CauseRequested, Reason: "cancelled on request"}
	switch step := policy.Current(s.Steps); {
	case step == nil || step.Work == nil || step.Work.Ref == "":
	case s.Run.Remote != nil:
		stop.Details = []string{fmt.Sprintf("Step %d's changes were not pushed. The worker %s keeps them in its mirror of the remote.",
			step.Position, s.Run.Remote.Worker)}
	default:
		stop.Details = []string{fmt.Sprintf("Step %d's changes are kept as %s.", step.Position, step.Work.Ref)}
	}
	for _, step := range s.Steps {
		if step.Earlier != nil {
			stop.Details = append(stop.Details, fmt.Sprintf("A redo took step %d off the branch; `git cherry-pick %s` brings it back.",
				step.Position, text.ShortCommit(step.Earlier.Commit)))
		}
	}
	if len(s.Run.Marks) > 0 {
		stop.Details = append(stop.Details, "No commit records the steps that were skipped or confirmed, so only the store knows of them.")
	}
	return stop
}

func (s Stopping) aboutRun(cause record.Cause) record.Stop {
	switch cause {
	case record.CauseInterrupted:
		return record.Stop{Reason: "the run was interrupted"}
	case record.CauseSteps:
		return record.Stop{Reason: "stopped after " + text.Count(s.Limits.Steps, "step") + ", as asked"}
	case record.CauseDeadline:
		return record.Stop{Reason: "it is past --until " + text.Moment(s.Run.Options.Until)}
	case record.CauseLostCommit:
		return s.lostCommits()
	case record.CauseParked:
		return s.parked()
	case record.CauseManual:
		return s.unconfirmed()
	case record.CauseOwed:
		return Owed(&s.Run)
	case record.CauseDelivery:
		if s.Run.Delivery.Following != nil && s.Run.Delivery.URL != "" {
			return record.Stop{Reason: "every step is settled, and the pull request is still to be followed"}
		}
		return record.Stop{Reason: "every step is settled, and the branch is still to be delivered"}
	}
	return record.Stop{Reason: "paused on request"}
}

func (s Stopping) aboutStep(action policy.Action, step *record.Step) record.Stop {
	last := s.LastAttempt(step)
	switch action.Cause {
	case record.CauseManual:
		return s.handedOver(step)
	case record.CauseApproval:
		return s.held(step, last)
	case record.CauseCost, record.CauseStepCost:
		return s.capReached(action.Cause, step)
	case record.CauseFollowCost:
		caps := policy.CapsOf(s.State, s.Limits, step)
		reason := fmt.Sprintf("following the pull request has reached its cost cap (pull_request.max_cost): %s spent of %s",
			text.Cost(&caps.FollowSpent), text.Cost(&caps.Follow))
		return record.Stop{Reason: reason, Next: []record.Remedy{s.remedy("follow", "allow as much again")}}
	case record.CauseStepTokens:
		return s.tokenCapReached(step)
	case record.CauseAgent:
		return s.agentDown()
	case record.CauseDeadline:
		fault := s.Attempts[len(s.Attempts)-1].Fault
		return record.Stop{Reason: fmt.Sprintf("the agent is unavailable until %s, which is after --until: %s",
			text.Moment(action.Until), fault.Message)}
	case record.CauseReview:
		return s.unreviewed(step, last)
	case record.CauseBlocked:
		return record.Stop{Reason: named(step) + " is blocked: " + last.Reason, Details: s.whereTheWorkIs(step), Next: []record.Remedy{
			s.remedy("resume", "continue, once you have written your answer into the step in "+s.Run.Plan),
			s.remedy(`note "..."`, "or first give your answer"), s.skipRemedy(),
		}}
	case record.CauseReplan:
		return s.stuckPage(step, named(step)+" is blocked: "+last.Reason)
	case record.CauseEscalated:
		return s.stuckPage(step, named(step)+" needs you: "+action.Reason)
	case record.CauseAttempts:
		return s.stuckPage(step, fmt.Sprintf("%s failed after %s: %s", named(step), text.Count(step.Attempts, "attempt"), last.Reason))
	}
	return record.Stop{Reason: named(step) + " is next"}
}

// whereTheWorkIs names the workspace, and the ref that keeps a step's changes.
func (s Stopping) whereTheWorkIs(step *record.Step) []string {
	if step.Work == nil || step.Work.Ref == "" {
		return []string{"The run's workspace is " + s.Run.Workspace + "."}
	}
	return []string{"The step's changes are in the workspace " + s.Run.Workspace + ", and kept as " + string(step.Work.Ref) + "."}
}

var lossPhrases = map[record.Loss]string{
	record.LossDropped:  "is no longer on the branch: it was dropped, or squashed into another",
	record.LossReverted: "was reverted",
	record.LossSquashed: "holds several steps, squashed together",
}

func (s Stopping) lostCommits() record.Stop {
	var details, positions []string
	for _, step := range s.Steps {
		if step.Loss != "" {
			details = append(details, fmt.Sprintf("Step %d, %s: its commit %s %s.",
				step.Position, step.Title, text.ShortCommit(step.Commit), lossPhrases[step.Loss]))
			positions = append(positions, strconv.Itoa(step.Position))
		}
	}
	list := strings.Join(positions, " ")
	return record.Stop{
		Reason: "the history no longer shows " + text.Count(len(details), "finished step") + " as done", Details: details,
		Next: []record.Remedy{
			s.remedy("redo "+list, "have the work done again"), s.remedy("done "+list, "mark it done, if the work is there"),
			s.remedy("resume", "then continue"),
		},
	}
}

func (s Stopping) parked() record.Stop {
	var reasons []string
	first := 0
	for _, step := range s.Steps {
		if step.Phase == record.PhaseParked {
			reasons, first = append(reasons, step.Reason), cmp.Or(first, step.Position)
		}
	}
	return record.Stop{
		Reason: "everything is done that can be without " + text.Count(len(reasons), "parked step"), Details: reasons,
		Next: []record.Remedy{
			s.remedy("resume", fmt.Sprint("return to step ", first)),
			s.remedy(fmt.Sprint("attempts ", first), "see what it tried"),
			s.remedy(fmt.Sprint("skip ", first), "go on without it"),
		},
	}
}

// unconfirmed lists the manual steps that nobody has confirmed.
func (s Stopping) unconfirmed() (stop record.Stop) {
	for _, step := range s.Steps {
		if step.State == record.StepManual {
			line := fmt.Sprintf("Step %d, %s: %s", step.Position, step.Title, text.Line(step.Summary, 400))
			stop.Details = append(stop.Details, strings.TrimSuffix(line, ": "))
			stop.Next = append(stop.Next, s.remedy(fmt.Sprint("done ", step.Position), "confirm "+text.Line(step.Title, 60)))
		}
	}
	stop.Reason = "a person must confirm " + text.Count(len(stop.Details), "manual step")
	return stop
}

// Owed is the stop of a run whose red-first tests still fail at its end, or those that failed before it.
func Owed(run *record.Run) record.Stop {
	if run.Debt.Empty() {
		return record.Stop{
			Cause:  record.CauseOwed,
			Reason: "no step is left, and tests that failed before the run still fail: " + text.Paths(run.OldTests),
			Next: []record.Remedy{
				run.Remedy("resume", "check again, once you have committed a fix or added a step to the plan"),
				run.Remedy("resume --baseline", "complete the run with them failing"),
			},
		}
	}
	return record.Stop{
		Cause: record.CauseOwed, Reason: "no step is left to make the owed tests pass: " + text.Paths(run.Debt.Names()),
		Next: []record.Remedy{
			run.Remedy("resume", "check again, once you have committed a fix or added a step to the plan"),
			run.Remedy("redo STEP", "have a skipped step done after all"),
		},
	}
}

var elementTag = regexp.MustCompile(`</?[a-z][\w-]*(?: [\w-]+="[^"]*")*>`)

func (s Stopping) handedOver(step *record.Step) record.Stop {
	return record.Stop{
		Reason:  named(step) + " is a stop for a person",
		Details: text.LastLines(elementTag.ReplaceAllString(s.Body, ""), 30),
		Next: []record.Remedy{
			s.remedy(fmt.Sprint("done ", step.Position), "confirm it"), s.remedy("resume", "then continue"),
		},
	}
}

func (s Stopping) held(step *record.Step, a *record.Attempt) record.Stop {
	stop := record.Stop{Reason: named(step) + " has passed its gates, and waits for your approval", Next: []record.Remedy{
		s.remedy(fmt.Sprintf("attempts %d --diff", step.Position), "see its changes"),
		s.remedy("approve", "commit it"), s.remedy(`reject "why"`, "send it back"),
	}}
	if a.Report != nil && a.Report.Summary != "" {
		stop.Details = append(stop.Details, text.Line(a.Report.Summary, 600))
	}
	for _, removed := range a.RemovedTests {
		stop.Details = append(stop.Details, text.Line("It removes the test "+removed.Name+": "+removed.Reason, 400))
	}
	if a.Proof == record.Proven {
		stop.Details = append(stop.Details, "It "+Step{Evidence: a.Evidence}.ProofPhrase()+".")
	}
	for _, flag := range a.Doubted() {
		if flag != record.FlagRemovedTests {
			stop.Details = append(stop.Details, text.Line("It "+a.Explain(flag)+".", 600))
		}
	}
	if len(a.Files) > 0 {
		stop.Details = append(stop.Details, "It changes "+text.Paths(a.Files)+".")
	}
	stop.Details = append(stop.Details, s.whereTheWorkIs(step)...)
	return stop
}

func (s Stopping) capReached(cause record.Cause, step *record.Step) record.Stop {
	caps := policy.CapsOf(s.State, s.Limits, step)
	limit, spent, whose, flag := caps.Run, caps.RunSpent, "the run", "--max-cost"
	if cause == record.CauseStepCost {
		limit, spent, whose, flag = caps.Step, caps.StepSpent, fmt.Sprintf("step %d", step.Position), "--max-step-cost"
	}
	raise := s.remedy("resume", "continue, with a higher cap")
	raise.Command += fmt.Sprintf(" %s %g", flag, math.Ceil(max(limit, spent)+limit))
	return record.Stop{
		Reason: fmt.Sprintf("%s has reached its cost cap: %s spent of %s", whose, text.Cost(&spent), text.Cost(&limit)),
		Next:   []record.Remedy{raise},
	}
}

func (s Stopping) tokenCapReached(step *record.Step) record.Stop {
	caps := policy.CapsOf(s.State, s.Limits, step)
	raise := s.remedy("resume", "continue, with a higher cap")
	raise.Command += " --max-step-tokens " + text.Tokens(caps.StepTokensUsed+caps.StepTokens)
	reason := fmt.Sprintf("step %d has reached its token cap: %s used of %s",
		step.Position, text.Tokens(caps.StepTokensUsed), text.Tokens(caps.StepTokens))
	return record.Stop{Reason: reason, Next: []record.Remedy{raise}}
}

func (s Stopping) agentDown() record.Stop {
	fault := s.Attempts[len(s.Attempts)-1].Fault
	remedy := cmp.Or(fault.Remedy, "check the network and the service's status")
	if fault.Kind == record.FaultLimit {
		remedy = "wait for the limit to lift, or use another account"
	}
	return record.Stop{
		Reason: "the agent cannot work: " + fault.Message, Details: []string{"To fix it, " + remedy + "."},
		Next: []record.Remedy{s.remedy("resume", "continue; no attempt was spent")},
	}
}

func (s Stopping) unreviewed(step *record.Step, a *record.Attempt) record.Stop {
	reason := named(step) + " passed its other gates, but "
	waive := record.Remedy{
		Command: s.Run.Command("resume") + " --no-review", Purpose: "commit it and go on, without review",
	}
	if a.Outcome == record.OutcomeUnreviewed {
		return record.Stop{
			Reason: reason + a.Reason, Next: []record.Remedy{s.remedy("resume", "ask for the review again"), waive},
		}
	}
	return record.Stop{
		Reason:  reason + "its review still blocks it after " + text.Count(s.Limits.ReviewRounds, "round"),
		Details: append(record.RedGates(a.Gates)[0].Highlights(8), s.whereTheWorkIs(step)...),
		Next:    []record.Remedy{s.remedy("resume", "allow as many rounds again"), waive, s.skipRemedy()},
	}
}

// TakeCommits is how to bring the commits under a run's own ref to its branch.
func TakeCommits(run *record.Run) record.Remedy {
	purpose := "take the run's commits, once your own changes are committed or stashed"
	if run.Branch != "" {
		purpose = "take the run's commits, on " + run.Branch + ", once your own changes are committed or stashed"
	}
	return record.Remedy{Command: "git merge " + shellquote.Join(string(run.Aside)), Purpose: purpose}
}
