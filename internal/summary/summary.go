// Package summary describes a run for a person or a script. Its JSON is part of gatekeeper's
// contract: fields may be added, but never renamed or removed.
package summary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// Gate is one result of one gate.
type Gate struct {
	Name     string            `json:"name"`
	Run      string            `json:"run"`
	Status   record.GateStatus `json:"status"`
	Seconds  float64           `json:"seconds"`
	Output   string            `json:"output,omitempty"`
	Fix      string            `json:"fix,omitempty"`
	Findings []record.Finding  `json:"findings,omitempty"`
	Flaky    []record.TestID   `json:"flaky,omitempty"`
}

// Attempt is one of a step's attempts.
type Attempt struct {
	Number   int                `json:"number"`
	Outcome  record.Outcome     `json:"outcome"`
	Reason   string             `json:"reason,omitempty"`
	Snapshot string             `json:"snapshot,omitempty"`
	Refused  []string           `json:"refused_tools,omitempty"`
	Gates    []Gate             `json:"gates,omitempty"`
	Summary  string             `json:"summary,omitempty"`
	Model    string             `json:"model,omitempty"`
	Files    []string           `json:"files,omitempty"`
	Brief    []record.BriefPart `json:"brief,omitempty"`
	// Findings counts what it left failing.
	Findings int     `json:"findings"`
	Seconds  float64 `json:"seconds"`
	// Diff is set only where it is asked for.
	Diff string `json:"diff,omitempty"`
	record.Usage
}

// Item is something that a person should act on or know, with the commands for it.
type Item struct {
	Text    string          `json:"text"`
	Details []string        `json:"details,omitempty"`
	Next    []record.Remedy `json:"next,omitempty"`
}

// Summary is a run's whole story, with what needs a person first.
type Summary struct {
	NeedsYou []Item `json:"needs_you"`
	Notes    []Item `json:"notes"`
	// Unchecked are the criteria of the plan and its committed steps that no gate or review looked at.
	Unchecked []Criterion `json:"unchecked"`
	Status

	// told are the warnings that NeedsYou has in other words.
	told []string
}

// GatesOf describes gate results.
func GatesOf(results []record.GateResult) []Gate {
	gates := []Gate{}
	for _, r := range results {
		gates = append(gates, Gate{
			Name: r.Name, Run: r.Run, Status: r.Status, Seconds: seconds(r.Duration),
			Output: r.Output, Fix: r.Fix, Findings: r.Findings, Flaky: r.Flaky,
		})
	}
	return gates
}

// Of summarises a run. Warnings are its events of that kind.
func Of(run *record.Run, steps []*record.Step, attempts []*record.Attempt, warnings []*record.Event) Summary {
	s := Summary{Status: StatusOf(run, steps), NeedsYou: []Item{}, Notes: []Item{}}
	s.addDoubts(changeFlags)
	s.addRemovals(steps, attempts)
	if stop := run.Stop; stop != nil && run.State != record.RunCancelled {
		s.NeedsYou = append(s.NeedsYou, Item{Text: stop.Reason, Details: stop.Details, Next: stop.Next})
	}
	if run.Aside != "" {
		s.NeedsYou = append(s.NeedsYou, Item{
			Text: "the run's commits are under " + string(run.Aside), Next: []record.Remedy{TakeCommits(run)},
		})
	}
	if d := run.Delivery; run.State == record.RunCompleted && d.Target != "" && d.Merged == "" && d.URL == "" {
		s.NeedsYou = append(s.NeedsYou, Item{Text: "the work is on the branch " + run.Branch,
			Next: []record.Remedy{{
				Command: shellquote.Join("git", "merge", run.Branch), Purpose: "merge it, from " + d.Target,
			}}})
	}
	s.addDoubts(signFlags)
	byStep := map[int][]*record.Attempt{}
	for _, a := range attempts {
		byStep[a.StepKey] = append(byStep[a.StepKey], a)
	}
	for i, step := range steps {
		s.addStep(run, step)
		own := step.Own(byStep[step.Key])
		for _, a := range own {
			s.addAttempt(&s.Steps[i], a)
		}
		if len(own) > 0 && step.Commit == "" {
			s.Steps[i].Assessment, s.Steps[i].Diagnosis = new(policy.Assess(step, own)), step.Advice.Diagnosis
		}
	}
	for _, r := range run.Revisions {
		item := Item{
			Text: fmt.Sprintf("The step %q was replanned: %s", r.Title, r.Reason),
			Next: []record.Remedy{{Command: run.Command("replan --write"), Purpose: "write that into the plan's file"}},
		}
		for _, step := range r.Steps {
			item.Details = append(item.Details, step.Title)
		}
		s.Notes = append(s.Notes, item)
	}
	s.addUnchecked(run, steps)
	for _, warning := range warnings {
		if !slices.Contains(s.told, warning.Text) &&
			!slices.ContainsFunc(s.Notes, func(item Item) bool { return item.Text == warning.Text }) {
			s.Notes = append(s.Notes, Item{Text: warning.Text})
		}
	}
	return s
}

// addRemovals heads the summary with the tests that committed steps took away.
func (s *Summary) addRemovals(steps []*record.Step, attempts []*record.Attempt) {
	for _, a := range attempts {
		i := slices.IndexFunc(steps, func(step *record.Step) bool { return step.Key == a.StepKey && step.Commit != "" })
		if i < 0 || a.Outcome != record.OutcomePassed || len(a.RemovedTests) == 0 {
			continue
		}
		item := Item{
			Text: fmt.Sprintf("step %d (%s) removed or skipped %s",
				steps[i].Position, steps[i].Title, text.Count(len(a.RemovedTests), "test")),
			Next: []record.Remedy{{Command: "git show " + text.ShortCommit(steps[i].Commit), Purpose: "check that you agree"}},
		}
		for _, removed := range a.RemovedTests {
			item.Details = append(item.Details, text.Line(removed.Name+": "+removed.Reason, 400))
		}
		s.NeedsYou = append(s.NeedsYou, item)
	}
}

func (s *Summary) addStep(run *record.Run, step *record.Step) {
	if step.State == record.StepManual && !run.State.Finished() && s.Cause != record.CauseManual {
		s.NeedsYou = append(s.NeedsYou, Item{Text: fmt.Sprintf("step %d (%s) is manual: %s", step.Position, step.Title, step.Summary),
			Next: []record.Remedy{{Command: run.Command(fmt.Sprint("done ", step.Position)), Purpose: "confirm it"}}})
	}
	if step.Advice.Proposal != nil && !run.State.Finished() {
		s.NeedsYou = append(s.NeedsYou, Item{Text: fmt.Sprintf("a replan of step %d waits for your approval: %s",
			step.Position, step.Advice.Proposal.Reason),
			Next: []record.Remedy{
				{Command: run.Command("approve"), Purpose: "adopt it"}, {Command: run.Command(`reject "why"`), Purpose: "drop it"},
			}})
	}
	if step.State == record.StepSkipped || step.Phase == record.PhaseBranched {
		item := Item{Text: strings.TrimSuffix(fmt.Sprintf("Step %d was skipped: %s", step.Position, step.Reason), ": ") + "."}
		if step.Phase == record.PhaseBranched {
			item.Text = strings.Replace(item.Text, "was skipped", "failed, and the run took the plan's other branch", 1)
		}
		if step.SetAside != "" {
			item.Next = []record.Remedy{{
				Command: "git show " + string(step.SetAside), Purpose: "see the changes that were set aside",
			}}
		}
		s.Notes = append(s.Notes, item)
	}
}

func (s *Summary) addAttempt(step *Step, a *record.Attempt) {
	step.Gates, step.History = GatesOf(a.Gates), append(step.History, attemptOf(a))
	which := fmt.Sprintf("Step %d, attempt %d", step.Position, a.Number)
	if len(a.HistoryRefs) > 0 {
		item := Item{Text: which + ": " + a.Reason + "."}
		if len(a.Folded) > 0 {
			item = Item{
				Text:    which + ": " + text.Count(len(a.Folded), "commit") + " made during it folded into the step's own.",
				Details: a.Folded,
			}
		}
		for _, ref := range a.HistoryRefs {
			item.Next = append(item.Next, record.Remedy{Command: "git log " + string(ref), Purpose: "see what was kept"})
		}
		s.Notes = append(s.Notes, item)
	}
	if len(a.Refused) > 0 {
		s.Notes = append(s.Notes, Item{
			Text:    which + ": the agent's permissions refused " + text.Count(len(a.Refused), "tool call") + ".",
			Details: a.Refused[:min(len(a.Refused), 10)],
		})
	}
}
