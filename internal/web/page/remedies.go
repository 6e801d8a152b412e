package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gatekeeper/internal/control"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

const (
	labelNote     = "Leave a note"
	labelAssess   = "Assess"
	labelReplan   = "Replan"
	labelSkip     = "Skip step"
	labelNewCap   = "Resume with this cap"
	labelNoReview = "Resume without review"
)

// With adds the last question that was put to an agent about the run, unless that is old news.
func (v Run) With(asked control.Consultation) Run {
	if asked.Working || asked.RunRevision == v.Run.Revision && !v.Run.State.Active() {
		v.asked = asked
	}
	return v
}

// Accepts nothing while an agent that was asked about the run has its checkout.
func (v Run) Accepts(kind record.RequestKind, step *record.Step) bool {
	return !v.asked.Working && v.RunView.Accepts(kind, step)
}

func (v Run) mayAsk(role string, step *record.Step) bool {
	if step != nil && step.Added != "" && role == control.ConsultReplan {
		return false
	}
	return step != nil && !v.asked.Working && step.Attempts > 0 && v.MayConsult(role, step) == nil
}

// offers reports whether a command is among the ways on from the run's stop.
func (v Run) offers(subcommand string) bool {
	return v.Run.Stop != nil && v.Current() != nil &&
		slices.ContainsFunc(v.Run.Stop.Next, func(r record.Remedy) bool { return r.Command == v.Run.Command(subcommand) })
}

const noteCommand = `note "..."`

// way is a remedy's command, read as something to do with this run.
type way struct {
	// verb is gatekeeper's subcommand, and is empty for another program's command.
	verb  string
	steps []*record.Step
	// flag is the first that it has, and value what follows that.
	flag, value string
}

func (v Run) wayOf(remedy record.Remedy) (w way) {
	words := strings.Fields(strings.Replace(remedy.Command, " --run "+v.Run.ID, "", 1))
	if len(words) < 2 || words[0] != "gatekeeper" {
		return w
	}
	w.verb = words[1]
	for _, word := range words[2:] {
		step, _ := control.FindStep(v.Steps, word) // Most words name none.
		switch {
		case w.flag != "":
			w.value = word
		case strings.HasPrefix(word, "--"):
			w.flag = word
		case step != nil && word != v.Run.ID:
			w.steps = append(w.steps, step)
		}
	}
	// These leave it to the reader to find the steps.
	for _, step := range v.Steps {
		lost := w.verb == "run" && step.Loss != ""
		if lost || strings.Contains(remedy.Command, "redo STEP") && step.State == record.StepSkipped {
			w.steps = append(w.steps, step)
		}
	}
	return w
}

// control names the button that does what a remedy's command does, if the page has one elsewhere.
func (v Run) control(w way) string {
	current := v.Current()
	switch {
	case w.verb == "log":
		return viewLog
	case !v.isResumable(), w.verb == "resume" && v.awaitsConfirmation() != nil:
		return ""
	case w.verb == "resume" && w.flag == "--no-review":
		return labelNoReview
	case w.verb == "resume" && strings.HasPrefix(w.flag, "--max-"):
		return labelNewCap
	case w.verb == "resume", w.verb == "run":
		return v.resumeLabel()
	case current == nil:
		return ""
	case w.verb == "skip" && (w.steps == nil || w.steps[0] == current) && v.Accepts(record.RequestSkip, current):
		return labelSkip
	case w.verb == "note" && v.Accepts(record.RequestNote, current):
		return labelNote
	case w.verb == control.ConsultReplan && w.flag == "" && v.mayAsk(control.ConsultReplan, current):
		return labelReplan
	}
	return ""
}

func (v Run) resumeLabel() string {
	if !v.Run.HasStarted() {
		return "Start"
	}
	return "Resume"
}

// attemptFor returns the attempt whose page shows what a command would, or has its button.
func (v Run) attemptFor(w way) *record.Attempt {
	if len(w.steps) != 1 || w.verb != "attempts" && w.verb != "rollback" {
		return nil
	}
	for _, a := range slices.Backward(w.steps[0].Own(v.Attempts)) {
		if a.Outcome.Spent() && (w.verb == "attempts" || fmt.Sprint(a.Number) == w.value) {
			return a
		}
	}
	return nil
}

// commitFor returns the step whose commit a remedy would show.
func (v Run) commitFor(remedy record.Remedy) *record.Step {
	for _, step := range v.Steps {
		if step.Commit != "" && remedy.Command == "git show "+text.ShortCommit(step.Commit) {
			return step
		}
	}
	return nil
}

// settles reports whether a way has buttons of its own, for steps that can be confirmed or done again.
func (v Run) settles(w way) bool {
	return slices.ContainsFunc(w.steps, func(step *record.Step) bool {
		return w.verb != "redo" && v.maySettle(record.RequestDone, step) ||
			w.verb != "done" && v.maySettle(record.RequestRedo, step)
	}) && slices.Contains([]string{"done", "redo", "run"}, w.verb)
}

func (v Run) maySettle(kind record.RequestKind, step *record.Step) bool {
	return v.Accepts(kind, step) && !v.isAsked(kind, step)
}

// needsTerminal reports whether a way is one that no page can take: it works on the user's own files.
func (w way) needsTerminal() bool { return w.verb == "" || w.verb == "init" }

// refusedCap reports whether the run cannot start or resume because its agent cannot be held to a cap.
func (v Run) refusedCap() bool {
	stop := cmp.Or(v.Refusal, v.Run.Stop)
	return stop != nil && strings.Contains(stop.Reason, " cap cannot be kept")
}

// Held returns the attempt that waits for approval, or nil.
func (v Run) Held() *record.Attempt {
	for _, step := range v.Steps {
		if step.Held() && v.isResumable() && v.Accepts(record.RequestApprove, step) {
			return policy.Awaiting(step, v.Attempts)
		}
	}
	return nil
}

// awaitsConfirmation returns the step that the run has stopped at for a person to confirm, or nil.
func (v Run) awaitsConfirmation() *record.Step {
	if !v.isResumable() || v.Run.Stop == nil || v.Run.Stop.Cause != record.CauseManual {
		return nil
	}
	for _, step := range v.Steps {
		if step.State == record.StepManual {
			return step
		}
	}
	return nil
}

// purposeAfterControl is a remedy's purpose as it reads after a button's name and "to".
func purposeAfterControl(remedy record.Remedy) string {
	return line(strings.TrimPrefix(strings.TrimPrefix(remedy.Purpose, "or "), "then "))
}
