package brief

import (
	"fmt"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// Tried returns a line for each approach that has failed. Attempts in a row that read the same share one.
func Tried(attempts []*record.Attempt) (lines []string) {
	previous, first := "", 0
	for _, a := range attempts {
		if !a.Outcome.Spent() || a.Outcome.Green() {
			continue
		}
		approach := "no report"
		switch {
		case a.ByHand():
			approach = "the user's own changes"
		case a.Report != nil && a.Report.Summary != "":
			approach = text.Line(a.Report.Summary, 240)
		case len(a.Files) > 0:
			approach = "changed " + text.Paths(a.Files)
		}
		line := fmt.Sprintf("%s (%s)", approach, text.Line(a.Reason, 160))
		if line == previous {
			lines[len(lines)-1] = fmt.Sprintf("Attempts %d-%d: %s", first, a.Number, line)
			continue
		}
		lines, previous, first = append(lines, fmt.Sprintf("Attempt %d: %s", a.Number, line)), line, a.Number
	}
	return lines
}
