package policy

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// Triggers returns the reasons to reconsider a step after its last attempt. Each fires once for a
// step, except that a blocker or a request can come again.
func Triggers(step *record.Step, attempts []*record.Attempt, limits Thresholds) (fired []record.Trigger) {
	failures := failuresOf(attempts)
	if len(failures) == 0 {
		return nil
	}
	last := failures[len(failures)-1]
	greenSince := slices.ContainsFunc(attempts, func(a *record.Attempt) bool {
		return a.Seq > last.Seq && a.Outcome.Green()
	})
	if greenSince || last.Seq <= step.Advice.AnsweredAt || last.Outcome == record.OutcomeBlocked {
		return nil
	}
	fire := func(kind record.TriggerKind, holds bool, format string, args ...any) {
		repeats := kind == record.TriggerBlocker || kind == record.TriggerRequest
		if holds && (repeats || !slices.Contains(step.Advice.Answered, kind)) {
			fired = append(fired, record.Trigger{Kind: kind, Detail: text.Line(fmt.Sprintf(format, args...), 400)})
		}
	}
	if r := last.Report; r != nil && !last.ByHand() {
		fire(record.TriggerRequest, last.Outcome == record.OutcomeReplan, "%s", last.Reason)
		fire(record.TriggerComplexity, r.Complexity != "", "the agent finds it more complex than planned: %s", r.Complexity)
		fire(record.TriggerDependency, len(r.Dependencies) > 0, "the agent finds that it depends on: %s",
			strings.Join(r.Dependencies, "; "))
		fire(record.TriggerBlocker, len(r.Blockers) > 0, "the agent reports a blocker: %s", strings.Join(r.Blockers, "; "))
	}
	// A step that gets nearer with each attempt is slow, and not stuck.
	if approach, _ := approachOf(failures); approach == record.ApproachWorking && len(failures) > 1 {
		return fired
	}
	spent, unexpected := WorkingTime(attempts), unexpectedFiles(step, last.Attempt)
	inARow := len(slices.DeleteFunc(slices.Clone(failures), func(f failure) bool {
		return f.Seq <= step.Advice.AnsweredAt
	}))
	fire(record.TriggerTime, step.Estimate > 0 && float64(spent) > limits.TimeRatio*float64(step.Estimate),
		"it has taken %s, against an estimate of %s", text.Duration(spent), text.Duration(step.Estimate))
	fire(record.TriggerAttempts, float64(step.Attempts) > limits.AttemptsRatio*float64(step.Allowance),
		"it has used %d of its %d attempts", step.Attempts, step.Allowance)
	fire(record.TriggerScope, len(unexpected) > limits.UnexpectedFiles, "it changes %s that the step does not name: %s",
		text.Count(len(unexpected), "file"), text.Paths(unexpected))
	fire(record.TriggerBlocker, inARow >= limits.Failures, "%d attempts in a row have failed", inARow)
	return fired
}

// unexpectedFiles returns none for a step that names no files.
func unexpectedFiles(step *record.Step, a *record.Attempt) []string {
	if len(step.Files) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(a.Files), func(file string) bool {
		return slices.ContainsFunc(step.Files, func(named string) bool {
			named = path.Clean(named)
			return strings.HasSuffix("/"+file, "/"+named) || strings.HasPrefix(file, named+"/") ||
				doublestar.MatchUnvalidated(named, file)
		})
	})
}
