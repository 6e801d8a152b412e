package gate

import (
	"fmt"
	"regexp"
	"slices"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// FailsOn reports whether a file is among what a gate failed on, as when a formatter checks all of a project's
// markdown.
func FailsOn(result record.GateResult, file string) bool {
	if result.Status != record.GateFailed {
		return false
	}
	if blocking := result.Blocking(); len(blocking) > 0 {
		return slices.ContainsFunc(blocking, func(f record.Finding) bool { return f.File == file })
	}
	// With no findings to go by, the file must be named in a warning or an error, or with a line number.
	name := `(?:\./)?` + regexp.QuoteMeta(file)
	complaint := regexp.MustCompile(fmt.Sprintf(`(?m)^\W*(?i:warn|warning|error)\W* %[1]s(?:[\s:]|$)|^%[1]s:\d`, name))
	return complaint.MatchString(text.Clean(result.Output))
}

// FixForPlan is the remedy for a gate that fails on a plan.
func FixForPlan(plan string) string {
	return "no agent may edit " + plan + ", so correct it yourself, or have that tool ignore it"
}
