package summary

import (
	"fmt"
	"strings"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// GateResults words a step's gates in a few words: how many passed, and which did not.
func (s Step) GateResults() string {
	passed := 0
	var others []string
	for _, g := range s.Gates {
		if g.Status == record.GatePassed {
			passed++
		} else {
			others = append(others, g.Name+" "+g.Status.Phrase())
		}
	}
	if passed == 1 && len(others) == 0 {
		return s.Gates[0].Name + " passed"
	}
	if passed > 0 {
		others = append([]string{fmt.Sprint(passed, " passed")}, others...)
	}
	return strings.Join(others, ", ")
}

// StateWithFlags words a step's state and whatever qualifies it.
func (s Step) StateWithFlags() string {
	words := []string{string(s.State)}
	if s.Proof == record.Proven {
		words = append(words, string(s.Proof))
	}
	for _, flag := range s.Flags {
		if string(flag) != string(s.State) {
			words = append(words, string(flag))
		}
	}
	if s.Held {
		words = append(words, "held for approval")
	}
	if s.Redo != "" {
		words = append(words, s.Redo)
	}
	if s.Parked {
		words = append(words, "parked")
	}
	if s.Basis != "" {
		words = append(words, string(s.Basis))
	}
	if s.Loss != "" {
		words = append(words, "commit "+string(s.Loss))
	}
	return strings.Join(words, ", ")
}

// Table returns a heading row and a row for each step.
func (s Summary) Table() [][]string {
	rows := [][]string{{"#", "Step", "State", "Commit", "Gates", "Attempts", "Time", "Cost"}}
	for _, step := range s.Steps {
		row := []string{
			fmt.Sprint(step.Position), step.Title, step.StateWithFlags(),
			text.ShortCommit(step.Commit), step.GateResults(), "", "", "",
		}
		if len(step.History) > 0 {
			row[5], row[6], row[7] = fmt.Sprint(step.Attempts), Duration(step.Seconds), step.CostPhrase()
		}
		if row[5] == "0" && step.Commit != "" {
			row[5] = "replayed"
		}
		rows = append(rows, row)
	}
	return rows
}

// Markdown renders the summary for a pull request or a chat message.
func (s Summary) Markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "# %s: %s\n", text.Markdown(s.Title), s.State)
	if tally := s.ProofTally(); tally != "" {
		out.WriteString("\n" + tally + "\n")
	}
	writeItems(&out, "Needs you", s.NeedsYou)
	writeItems(&out, "Worth knowing", s.Notes)
	writeItems(&out, "Commits", s.Review())
	fmt.Fprintf(&out, "\n## Steps\n\nRun %s of %s: %s.\n\n", s.ID, text.Markdown(s.Plan), s.Totals())
	for i, row := range s.Table() {
		for _, cell := range row {
			out.WriteString("| " + text.Markdown(cell) + " ")
		}
		out.WriteString("|\n")
		if i == 0 {
			out.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	return out.String()
}

func writeItems(out *strings.Builder, heading string, items []Item) {
	if len(items) > 0 {
		out.WriteString("\n## " + heading + "\n\n")
	}
	for _, item := range items {
		out.WriteString("- " + text.Markdown(item.Text) + "\n")
		for _, detail := range item.Details {
			out.WriteString("  - " + text.Markdown(detail) + "\n")
		}
		for _, remedy := range item.Next {
			command := text.Line(remedy.Command, 2000)
			fence := text.Backticks(command, 1)
			fmt.Fprintf(out, "  - %s%s%s: %s\n", fence, command, fence, text.Markdown(remedy.Purpose))
		}
	}
}
