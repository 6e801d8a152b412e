package policy

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// These sort what the gates' tools print. An agent's own words are never searched.
var (
	missingPackage = regexp.MustCompile(`(?i)cannot find (?:module|package|crate) ['"\x60]?[^.'"\x60]|no module named|no required module|missing go\.sum entry|unresolved import|could not resolve dependenc`)
	outsideService = regexp.MustCompile(`(?i)connection refused|ECONNREFUSED|ENOTFOUND|no such host|network is unreachable|name resolution|no space left`)
)

var severities = []record.Severity{
	record.SeverityCritical, record.SeverityHigh, record.SeverityMedium, record.SeverityLow,
}

// blockersOf returns what stands in the way after the last attempt, the most severe first.
func blockersOf(attempts []*record.Attempt, failures []failure, approach record.Approach) (blockers []record.Blocker) {
	if n := len(attempts); n > 0 && attempts[n-1].Fault != nil {
		fault := attempts[n-1].Fault
		b := record.Blocker{
			Type: record.BlockerExternal, Severity: record.SeverityLow,
			Description: fault.Message, Remedy: cmp.Or(fault.Remedy, "wait"),
		}
		if fault.Kind == record.FaultSetup || fault.Kind == record.FaultBudget {
			b.Severity, b.NeedsPerson = record.SeverityCritical, true
		}
		blockers = append(blockers, b)
	}
	if len(failures) > 0 {
		severity := map[record.Approach]record.Severity{record.ApproachWorking: record.SeverityLow, record.ApproachStruggling: record.SeverityMedium}[approach]
		last := failures[len(failures)-1].Attempt
		blockers = append(blockers, reported(last)...)
		blockers = append(blockers, observed(last, cmp.Or(severity, record.SeverityHigh))...)
	}
	slices.SortStableFunc(blockers, func(a, b record.Blocker) int {
		return slices.Index(severities, a.Severity) - slices.Index(severities, b.Severity)
	})
	return blockers
}

func reported(a *record.Attempt) (blockers []record.Blocker) {
	r := cmp.Or(a.Report, &record.Report{})
	if a.Outcome == record.OutcomeBlocked {
		blockers = append(blockers, record.Blocker{
			Type:        cmp.Or(r.BlockerType, record.BlockerUnclear),
			Severity:    record.SeverityCritical,
			Description: a.Reason,
			Remedy:      "answer it in a note",
			NeedsPerson: true,
		})
	}
	for _, description := range r.Blockers {
		kind := cmp.Or(r.BlockerType, record.BlockerTechnical)
		blockers = append(blockers, record.Blocker{
			Type: kind, Severity: record.SeverityHigh, Description: description, Remedy: "remove it, or replan around it",
			NeedsPerson: kind == record.BlockerExternal || kind == record.BlockerUnclear,
		})
	}
	for _, description := range r.Dependencies {
		blockers = append(blockers, record.Blocker{
			Type:        record.BlockerDependency,
			Severity:    record.SeverityMedium,
			Description: description,
			Remedy:      "do that work first, as a step of its own",
		})
	}
	return blockers
}

func observed(a *record.Attempt, severity record.Severity) (blockers []record.Blocker) {
	switch a.Outcome {
	case record.OutcomeNoChange:
		blockers = append(blockers, record.Blocker{
			Type:        record.BlockerKnowledge,
			Severity:    severity,
			Description: "the agent changed nothing",
			Remedy:      "say in a note where the work belongs",
		})
	case record.OutcomeAgentFailed, record.OutcomeRejected:
		blockers = append(blockers, record.Blocker{
			Type: record.BlockerTechnical, Severity: severity, Description: a.Reason, Remedy: "read the attempt's log",
		})
	}
	for _, result := range record.RedGates(a.Gates) {
		b := record.Blocker{
			Type:     record.BlockerTechnical,
			Severity: severity,
			Remedy:   cmp.Or(result.Fix, "try another approach, or split the step"),
		}
		b.Description = fmt.Sprintf("gate %q %s", result.Name, result.Status.Phrase())
		for _, f := range result.Blocking() {
			if f.File != "" && len(b.Files) < 10 && !slices.Contains(b.Files, f.File) {
				b.Files = append(b.Files, f.File)
			}
		}
		switch {
		case result.Kind == record.GateReview && severity == record.SeverityHigh:
			b.Type, b.NeedsPerson, b.Remedy = record.BlockerUnclear, true, "settle in a note what the step requires"
		case result.Kind.BuiltIn():
		case result.Status == record.GateCouldNotStart, missingPackage.MatchString(result.Output):
			b.Type, b.Remedy = record.BlockerDependency, cmp.Or(result.Fix, "install or declare what is missing")
			b.NeedsPerson = severity == record.SeverityHigh
		case outsideService.MatchString(result.Output):
			b.Type, b.NeedsPerson, b.Remedy = record.BlockerExternal, true, "make what the gate needs available"
			b.Description += ": " + text.Line(outsideService.FindString(result.Output), 100)
		}
		blockers = append(blockers, b)
	}
	return blockers
}

// BlockerTypes returns every type of blocker that a step met on its way.
func BlockerTypes(attempts []*record.Attempt) (types []record.BlockerType) {
	for _, f := range failuresOf(attempts) {
		for _, b := range append(reported(f.Attempt), observed(f.Attempt, record.SeverityLow)...) {
			if !slices.Contains(types, b.Type) {
				types = append(types, b.Type)
			}
		}
	}
	return types
}
