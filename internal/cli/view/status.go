package view

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
	"gatekeeper/internal/text"
)

// Symbol stands for a step's state in a list.
func Symbol(state record.StepState) string {
	return cmp.Or(map[record.StepState]string{
		record.StepCompleted: "✓", record.StepFailed: "✗",
		record.StepRunning: "▸", record.StepSkipped: "»", record.StepManual: "?",
	}[state], "·")
}

func (o Output) runHeading(s summary.Status) {
	o.write(o.paint(bold, text.Line(fmt.Sprintf("Run %s: %s (%s) on %s", s.ID, s.Title, s.Plan,
		cmp.Or(s.Branch, "a detached HEAD")), 500)) +
		" is " + o.paint(styleOf(s.State), string(s.State)))
	if s.Remote != "" && s.Worker != "" {
		o.Line("Its repository is " + s.Remote + ", and its worker " + s.Worker + ".")
	} else if s.Remote != "" {
		o.Line("Its repository is " + s.Remote + ".")
	}
}

func countdown(s summary.Status) string {
	if s.WaitUntil.IsZero() {
		return "Waiting: " + s.Reason
	}
	return fmt.Sprintf("Waiting %s more, until %s: %s",
		text.Duration(time.Until(s.WaitUntil)), text.Moment(s.WaitUntil), s.Reason)
}

// Status prints where a run stands.
func Status(o Output, s summary.Status) {
	o.runHeading(s)
	var rows [][]string
	for _, step := range s.Steps {
		row := []string{
			fmt.Sprintf("%s %d.", Symbol(step.State), step.Position),
			step.Title, step.StateWithFlags(), text.ShortCommit(step.Commit), "",
		}
		if step.Attempts > 0 {
			row[4] = text.Count(step.Attempts, "attempt")
		}
		rows = append(rows, row)
	}
	if len(rows) > 0 {
		o.Table(rows)
		o.Line(s.Totals() + ".")
		o.proofTally(s)
	}
	if s.ETA >= 1 {
		o.Line("By the times of similar steps, about " + summary.Duration(s.ETA) + " of work is left.")
	}
	switch {
	case s.State == record.RunWaiting:
		o.Line(countdown(s))
	case s.Reason == "":
	case s.State == record.RunPending:
		o.Line("Queued: " + s.Reason + ".")
	default:
		o.Line("")
		o.item(summary.Item{Text: "Stopped: " + s.Reason, Details: s.Details, Next: s.Next}, "")
	}
}

func (o Output) proofTally(s summary.Status) {
	if tally := s.ProofTally(); tally != "" {
		o.Line(tally)
	}
}

func (o Output) item(item summary.Item, prefix string) {
	o.write(o.indent(plain, prefix, summary.StopLines(&record.Stop{Reason: text.Line(item.Text,
		4000), Details: item.Details, Next: item.Next})...)...)
}

// Summary prints a run's whole story.
func Summary(o Output, s summary.Summary) {
	o.runHeading(s.Status)
	for _, section := range []struct {
		heading string
		items   []summary.Item
	}{{"Needs you", s.NeedsYou}, {"Worth knowing", s.Notes}, {"Commits", s.Review()}} {
		if len(section.items) > 0 {
			o.Heading("\n" + section.heading)
		}
		for _, item := range section.items {
			o.item(item, "  ")
		}
	}
	o.Line("")
	o.Table(s.Table())
	o.Line("\n" + s.Totals() + ".")
	o.proofTally(s.Status)
	if s.InputTokens+s.OutputTokens > 0 {
		o.Line(fmt.Sprintf("Tokens: %d in, %d out, %d read from cache.",
			s.InputTokens+s.CacheWriteTokens, s.OutputTokens, s.CacheReadTokens))
	}
	if s.Merged != "" {
		o.Line("Merged as " + text.ShortCommit(s.Merged) + ".")
	}
	if s.PullRequest != "" {
		o.Line("Pull request: " + s.PullRequest)
	}
}

// Runs prints a list of runs. Those of several repositories come with their names.
func Runs(o Output, runs []summary.Status, repositories []string) {
	rows := [][]string{{"Run", "Plan", "Branch", "State", "Steps", "Started", "Time", "Cost"}}
	for _, s := range runs {
		rows = append(rows, []string{
			s.ID, s.Plan, s.Branch, string(s.State), fmt.Sprintf("%d/%d", s.Count(record.StepCompleted), len(s.Steps)),
			s.StartedAt.Local().Format("2006-01-02 15:04"), summary.Duration(s.Seconds), s.CostPhrase(),
		})
	}
	if repositories == nil {
		o.tableOr(rows, "There are no runs in this checkout yet; start one with `gatekeeper run PLAN`.")
		return
	}
	for i, name := range append([]string{"Repository"}, repositories...) {
		rows[i] = slices.Insert(rows[i], 1, name)
	}
	o.tableOr(rows, "There are no runs yet; start one with `gatekeeper run PLAN`.")
}
