package run

import (
	"context"
	"slices"

	"gatekeeper/internal/git"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// gateLog takes what comes of checking an attempt, or the last commit if there is none.
type gateLog struct {
	*session
	attempt *record.Attempt
	// base is the commit that the workspace is on.
	base git.CommitID
}

func (l gateLog) Add(events ...record.Event) {
	for _, e := range events {
		if aboutGate := e.Kind == record.EventGateStarted ||
			e.Kind == record.EventGateFinished; aboutGate && l.attempt != nil {
			e.Step, e.Attempt = l.state().Step(l.attempt.StepKey).Position, l.attempt.Number
		}
		l.journal.Add(e)
	}
}

func (l gateLog) Flush() error { return l.journal.Save() }

func (l gateLog) File(name string) string { return l.logFile(l.attempt, name) }

func (l gateLog) Leftovers(_ context.Context, tree git.Tree, added, rewritten []string) error {
	ref, err := l.desk.keep(l.refName(l.attempt, "leftovers"), l.base, tree)
	if err != nil {
		return err
	}
	known := l.run().Leftovers
	news := slices.DeleteFunc(slices.Clone(added), func(file string) bool { return slices.Contains(known, file) })
	if named := slices.Concat(news, rewritten); len(named) > 0 && ref != "" {
		l.notice("Set aside what appeared while the gates ran, as %s: %s.", ref, text.Paths(named))
	}
	return l.record(policy.LeftoversFound{Paths: news})
}
