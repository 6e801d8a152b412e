package page

import (
	"fmt"
	"strings"

	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
)

var approachMoods = map[record.Approach]mood{
	record.ApproachWorking: moodGood, record.ApproachStruggling: moodWarning,
	record.ApproachStuck: moodBad, record.ApproachWrong: moodBad,
}

func sentenceCase(s string) string { return strings.TrimSuffix(sentence(s), ".") }

// historyOf also reports whether there is enough of one to say anything.
func (v Run) historyOf(step *record.Step) (summary.StepHistory, bool) {
	own := step.Own(v.Attempts)
	return summary.HistoryOf(v.Run, step, own), len(columnsOf(own)) > 1 || step.Advice.Diagnosis != nil
}

// column is an attempt in the chart of findings. Its height is from 0 to 1.
type column struct {
	*record.Attempt
	figure, label string
	height        float64
}

func columnsOf(attempts []*record.Attempt) (columns []column) {
	const lowest = 0.06
	most := 1
	for _, a := range attempts {
		most = max(most, policy.FindingCount(a))
	}
	for _, a := range attempts {
		if !a.Outcome.Spent() {
			continue
		}
		n := policy.FindingCount(a)
		c := column{
			a, fmt.Sprint(n), fmt.Sprintf("%d left failing by attempt %d", n, a.Number), max(lowest, float64(n)/float64(most)),
		}
		if n == 0 && !a.Outcome.Green() {
			c.figure, c.label = "–", fmt.Sprintf("Attempt %d did not reach the gates", a.Number)
		}
		columns = append(columns, c)
	}
	return columns
}

// canReturnTo reports whether an attempt's files are other than those that the step has now.
func (v Run) canReturnTo(step *record.Step, a *record.Attempt) bool {
	own := step.Own(v.Attempts)
	return a != nil && a.Consultation() == "" && a.Tree != "" && a.Seq != step.Restored &&
		(step.Restored > 0 || a != own[len(own)-1])
}

// share is a part of a brief, in its bar.
type share struct {
	record.BriefPart
	offset int
	class  string
}

func sharesOf(parts []record.BriefPart) (shares []share, total int) {
	for _, part := range parts {
		shares, total = append(shares, share{part, total, "part-" + strings.ReplaceAll(part.Name, " ", "-")}), total+
			part.Tokens
	}
	return shares, total
}
