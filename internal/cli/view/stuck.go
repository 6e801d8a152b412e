package view

import (
	"cmp"
	"fmt"
	"strings"

	"gatekeeper/internal/memory"
	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
	"gatekeeper/internal/text"
)

func (o Output) stepHeading(h summary.StepHistory) {
	o.Heading(text.Line(fmt.Sprintf("Step %d, %s: %s", h.Position, h.Title, h.State), 300))
}

// Attempts prints each of a step's attempts.
func Attempts(o Output, h summary.StepHistory) {
	o.stepHeading(h)
	if len(h.Attempts) == 0 {
		o.Line("This run has made no attempt at it.")
		return
	}
	for _, a := range h.Attempts {
		facts := []string{summary.Duration(a.Seconds)}
		if tokens := a.InputTokens + a.CacheWriteTokens + a.CacheReadTokens + a.OutputTokens; tokens > 0 {
			facts = append(facts, text.Count(int(tokens), "token"))
		}
		if a.CostUSD != nil {
			facts = append(facts, a.CostPhrase())
		}
		if a.Model != "" {
			facts = append(facts, a.Model)
		}
		o.Heading(text.Line(fmt.Sprintf("Attempt %d: %s (%s)", a.Number, cmp.Or(a.Reason, string(a.Outcome)),
			strings.Join(facts, ", ")), 1000))
		if a.Summary != "" {
			o.write(o.indent(faint, "  | ", text.Line(a.Summary, 600))...)
		}
		for _, g := range a.Gates {
			if result := (record.GateResult{Findings: g.Findings, Output: g.Output}); g.Status.Red() {
				o.write("  " + o.gateLine(g.Status, g.Name+" "+g.Status.Phrase()))
				o.write(o.indent(faint, "    | ", result.Highlights(8)...)...)
			}
		}
		if a.Diff != "" {
			o.write(o.indent(plain, "    ", a.Diff)...)
		} else if len(a.Files) > 0 {
			o.Indented(text.Line("Changed "+text.Paths(a.Files), 600))
		}
		if a.Snapshot != "" {
			o.write(o.indent(faint, "  ", "git show "+a.Snapshot)...)
		}
	}
	if last := h.Attempts[len(h.Attempts)-1]; !last.Outcome.Green() {
		o.Line(fmt.Sprintf("\nThe step is %s: %s.", h.Assessment.Approach.Phrase(), h.Assessment.Reason))
	}
}

func (o Output) list(heading string, lines []string) {
	if len(lines) > 0 {
		o.Heading("\n" + heading)
	}
	for _, line := range lines {
		o.Indented(text.Line(line, 2000))
	}
}

// Assessment prints how a step is going.
func Assessment(o Output, h summary.StepHistory) {
	a := h.Assessment
	o.stepHeading(h)
	o.Line(fmt.Sprintf("It is %s: %s.", a.Approach.Phrase(), a.Reason))
	o.Line(fmt.Sprintf("Progress %.0f%%, with a confidence of %.0f%%.", 100*a.Progress, 100*a.Confidence))
	o.list("Work remaining", a.Remaining)
	var blockers, risks, alternatives []string
	for _, b := range a.Blockers {
		who := ""
		if b.NeedsPerson {
			who = ", needs a person"
		}
		blockers = append(blockers, fmt.Sprintf("%s (%s%s): %s; %s", b.Type, b.Severity, who, b.Description, b.Remedy))
	}
	o.list("Blockers", blockers)
	for _, r := range a.Risks {
		risks = append(risks, fmt.Sprintf("%s: %s; %s (%s)", r.Type, r.Description, r.Remedy, r.Weight()))
	}
	o.list("Risks", risks)
	if d := h.Diagnosis; d != nil {
		o.list("Diagnosis", []string{d.Cause})
		for i, alternative := range d.Alternatives {
			alternatives = append(alternatives, fmt.Sprintf("%d. %s", i+1, alternative.Phrase()))
			for _, pro := range alternative.Pros {
				alternatives = append(alternatives, "+ "+pro)
			}
			for _, con := range alternative.Cons {
				alternatives = append(alternatives, "- "+con)
			}
		}
		o.list("Alternatives", alternatives)
		o.list("Recommendation", []string{strings.TrimSuffix(d.Verdict()+": "+d.Reason, ": ")})
	}
}

// Revision prints what a replan would do.
func Revision(o Output, r *record.Revision) {
	o.Heading(text.Line(fmt.Sprintf("%s: %s", r.Title, r.Outcome), 300))
	o.Line(text.Line(r.Reason, 2000))
	if r.Confidence != "" {
		o.Line(text.Line("The agent's confidence in this is "+r.Confidence+".", 100))
	}
	for i, step := range r.Steps {
		o.Heading(text.Line(fmt.Sprintf("%d. %s", i+1, step.Title), 300))
		o.write(o.indent(plain, "  | ", step.Text())...)
	}
	if len(r.Steps) > 0 {
		o.Line("The old step's criteria and gates still bind the last of these.")
	}
	if len(r.Discard) > 0 {
		o.Line(text.Line("The changes so far to "+text.Paths(r.Discard)+" would be set aside.", 600))
	}
}

// Insights prints the outcomes by kind of step.
func Insights(o Output, insights []memory.Insight) {
	if len(insights) == 0 {
		o.Line("No step has ended in this repository yet; start with `gatekeeper run PLAN`.")
		return
	}
	rows := [][]string{{"Kind", "Steps", "Succeeded", "Attempts", "Time", "Cost", "Blockers"}}
	for _, in := range insights {
		var blockers []string
		for _, b := range in.Blockers {
			blockers = append(blockers, fmt.Sprintf("%s (%d)", b.Type, b.Steps))
		}
		cost := text.Cost(in.CostUSD)
		if in.Costed > 0 && in.Costed < in.Steps {
			cost += fmt.Sprintf(" (of %d)", in.Costed)
		}
		rows = append(rows, []string{
			in.Kind, fmt.Sprint(in.Steps), fmt.Sprintf("%.0f%%", 100*in.SuccessRate),
			fmt.Sprintf("%.1f", in.Attempts), summary.Duration(in.Seconds), cost, strings.Join(blockers, ", "),
		})
	}
	o.Table(rows)
	o.Line("Attempts, time and cost are means for one step.")
	var approaches []string
	for _, in := range insights {
		approaches = append(approaches, in.Kind+": "+in.Approach)
	}
	o.list("Recommended approach", approaches)
}
