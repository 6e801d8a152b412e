package check

import (
	"slices"

	"gatekeeper/internal/gate"
	"gatekeeper/internal/gate/code"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// Flags returns those of the commit of an attempt that has passed some gates, with work in some paths.
func Flags(a *record.Attempt, paths []string, byHand bool) []record.Flag {
	var flags []record.Flag
	if a.Report.Is(record.ReportManual) {
		flags = append(flags, record.FlagManual)
	} else if len(paths) == 0 {
		flags = append(flags, record.FlagUnchanged)
	}
	flags = append(flags, a.Doubted()...)
	if a.Report.Is(record.ReportRedFirst) && !a.Debt.Empty() {
		flags = append(flags, record.FlagRedFirst)
	}
	if byHand {
		flags = append(flags, record.FlagByHand)
	}
	return flags
}

// findUnverified doubts a change that its gates cannot have noticed, in whole or in part.
func (c *Change) findUnverified(e *Env) {
	v := &c.Verdict
	if len(v.Work) == 0 && c.Report.Is(record.ReportManual) {
		return
	}
	passed := slices.DeleteFunc(c.gates(e), func(g record.Gate) bool {
		status := c.resultOf(g).Status
		return status != record.GatePassed && status != record.GateTolerated
	})
	switch unread := gate.Unread(passed, e.Workspace.Root, v.Work); {
	case len(passed) > 0 && len(v.Work) > 0 && !slices.ContainsFunc(v.Work, isCheckable):
		// Nobody expects a compiler or a test to read a README.
	case len(passed) == 0, len(unread) > 0 && len(unread) == len(v.Work):
		v.Doubt(record.FlagUnverified, "no gate covers its changes")
	case len(unread) > 0:
		v.Doubt(record.FlagUnverified, "no gate covers "+text.Paths(unread))
	}
	for _, g := range passed {
		if c.resultOf(g).Partial && slices.ContainsFunc(v.Work, func(file string) bool { return gate.Reads(g, e.Workspace.Root, file) }) {
			v.Doubt(record.FlagUnverified, "a tolerated failure kept some of "+g.Name+" from running")
		}
	}
}

func isCheckable(file string) bool { return !code.IsDocument(file) }
