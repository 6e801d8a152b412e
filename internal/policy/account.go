package policy

import (
	"cmp"
	"slices"
	"strings"

	"gatekeeper/internal/record"
)

// mostSummaries is how many summaries a step's account has: the first, and the latest.
const mostSummaries = 4

// Account returns a report of a whole step, given its attempts up to the one that passed. A retry
// reports only what it mended, so the summaries of all whose work is still there are joined. The subject
// is the last that was given. Only reports count: the last words of an attempt that failed may claim anything.
func Account(step *record.Step, attempts []*record.Attempt) record.Report {
	var reports []record.Report
	if step.Earlier != nil {
		reports = append(reports, step.Earlier.Report)
	}
	for i, a := range attempts {
		last := attempts[len(attempts)-1]
		if i < len(attempts)-1 && !sharesFiles(a, last) {
			continue
		}
		report := *cmp.Or(a.Report, &record.Report{})
		if wasSubjectRefused(a) {
			report.Subject = ""
		}
		reports = append(reports, report)
	}
	if len(reports) == 0 {
		return record.Report{}
	}
	whole := record.Report{Status: reports[len(reports)-1].Status}
	var summaries []string
	for _, report := range reports {
		repeats := slices.ContainsFunc(summaries, func(said string) bool { return strings.HasSuffix(said, report.Summary) })
		if report.Summary != "" && !repeats {
			summaries = append(summaries, report.Summary)
		}
		whole.Subject = cmp.Or(report.Subject, whole.Subject)
		whole.RemovedTests = joined(whole.RemovedTests, report.RemovedTests)
		whole.ChangedTests = joined(whole.ChangedTests, report.ChangedTests)
		whole.ChangedChecks = joined(whole.ChangedChecks, report.ChangedChecks)
	}
	if extra := len(summaries) - mostSummaries; extra > 0 {
		summaries = slices.Delete(summaries, 1, 1+extra)
	}
	whole.Summary = strings.Join(summaries, "\n\nThen: ")
	return whole
}

// sharesFiles reports whether the last attempt's tree still changes a file that an earlier one's did.
func sharesFiles(earlier, last *record.Attempt) bool {
	return slices.ContainsFunc(earlier.Files, func(file string) bool { return slices.Contains(last.Files, file) })
}

// wasSubjectRefused reports whether a hook rejected the message of an attempt's commit.
func wasSubjectRefused(a *record.Attempt) bool {
	return slices.ContainsFunc(record.RedGates(a.Gates), func(r record.GateResult) bool {
		return r.Kind.BuiltIn() && strings.Contains(r.Name, "commit-msg")
	})
}

func joined[T comparable](items, more []T) []T {
	return with(items, without(more, func(item T) bool { return slices.Contains(items, item) })...)
}
