// Command triggers scores the replan triggers on labelled attempt histories, beside the bare thresholds.
package main

import (
	_ "embed"
	"fmt"
	"strconv"
	"strings"
	"time"

	"gatekeeper/internal/config"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
)

//go:embed histories.txt
var source string

type history struct {
	name     string
	ask      bool
	step     *record.Step
	attempts []*record.Attempt
}

func histories() (all []history) {
	for line := range strings.Lines(source) {
		columns := strings.Split(line, "|")
		if line[0] == '#' || len(columns) != 4 {
			continue
		}
		h := history{
			name: strings.TrimSpace(columns[1]), ask: strings.TrimSpace(columns[0]) == "ask", step: &record.Step{Allowance: 20},
		}
		for setting := range strings.FieldsSeq(columns[2]) {
			switch name, value, _ := strings.Cut(setting, "="); name {
			case "est":
				h.step.Estimate = time.Duration(number(value)) * time.Minute
			case "limit":
				h.step.Allowance = number(value)
			case "files":
				h.step.Files = []string{"named.go"}
			}
		}
		for i, written := range strings.Fields(columns[3]) {
			a := attempt(i+1, written)
			if h.attempts = append(h.attempts, a); a.Outcome.Spent() {
				h.step.Attempts++
			}
		}
		all = append(all, h)
	}
	return all
}

func number(s string) int {
	n, _ := strconv.Atoi(s)
	return n
}

var outcomes = map[string]record.Outcome{
	"pass": record.OutcomePassed, "nothing": record.OutcomeNoChange, "crash": record.OutcomeAgentFailed,
	"limit": record.OutcomeUnavailable, "stopped": record.OutcomeInterrupted, "request": record.OutcomeReplan,
}

func attempt(seq int, written string) *record.Attempt {
	parts := strings.Split(written, "/")
	a := &record.Attempt{
		Seq: seq, Number: seq, Outcome: outcomes[parts[0]], Tree: record.Tree(strconv.Itoa(seq)), Report: &record.Report{},
	}
	a.EndedAt = a.StartedAt.Add(5 * time.Minute)
	if a.Outcome == "" {
		var findings []record.Finding
		for _, letter := range strings.TrimPrefix(parts[0], "opaque") {
			findings = append(findings, record.Finding{Kind: record.FindingTest, Test: string(letter)})
		}
		a.Outcome, a.Gates = record.OutcomeGateFailed, []record.GateResult{record.FailedWith("test", record.GateTest,
			"", findings)}
	}
	for _, part := range parts[1:] {
		switch {
		case part == "complex":
			a.Report.Complexity = part
		case part == "dependency":
			a.Report.Dependencies = []string{part}
		case part == "blocker":
			a.Report.Blockers = []string{part}
		case part[0] == '=':
			a.Tree = record.Tree(part[1:])
		case part[0] == '+':
			a.Files = make([]string, number(part))
		default:
			a.EndedAt = a.StartedAt.Add(time.Duration(number(part)) * time.Minute)
		}
	}
	return a
}

var limits = config.Defaults().Replan

func triggers(h history) bool {
	return len(policy.Triggers(h.step, h.attempts, policy.Thresholds{
		TimeRatio: limits.TimeRatio, AttemptsRatio: limits.AttemptsRatio,
		UnexpectedFiles: limits.UnexpectedFiles, Failures: limits.Failures,
	})) > 0
}

// bareThresholds is the baseline: the same limits, with no regard to progress.
func bareThresholds(h history) bool {
	last := h.attempts[len(h.attempts)-1]
	overTime := h.step.Estimate > 0 && float64(policy.WorkingTime(h.attempts)) > limits.TimeRatio*float64(h.step.Estimate)
	return last.Outcome != record.OutcomePassed && (triggers(h) || overTime || h.step.Attempts >= limits.Failures ||
		float64(h.step.Attempts) > limits.AttemptsRatio*float64(h.step.Allowance) || h.step.Files != nil && len(last.Files) > limits.UnexpectedFiles)
}

type score struct {
	precision, recall, accuracy float64
	wrong                       []string
}

func measure(all []history, asks func(history) bool) (s score) {
	var right, asked, wanted float64
	for _, h := range all {
		got := asks(h)
		if got {
			asked++
		}
		if h.ask {
			wanted++
		}
		if got != h.ask {
			s.wrong = append(s.wrong, fmt.Sprintf("%s (asked: %t)", h.name, got))
		} else if got {
			right++
		}
	}
	s.precision, s.recall, s.accuracy = right/asked, right/wanted, 1-float64(len(s.wrong))/float64(len(all))
	return s
}

func main() {
	all := histories()
	ours, bare := measure(all, triggers), measure(all, bareThresholds)
	fmt.Printf("%d histories\n\n| Rules | Precision | Recall | Accuracy |\n|---|---|---|---|\n", len(all))
	fmt.Printf("| gatekeeper's triggers | %.2f | %.2f | %.2f |\n", ours.precision, ours.recall, ours.accuracy)
	fmt.Printf("| The bare thresholds | %.2f | %.2f | %.2f |\n", bare.precision, bare.recall, bare.accuracy)
	fmt.Printf("\nWrong:\n  %s\n", strings.Join(ours.wrong, "\n  "))
}
