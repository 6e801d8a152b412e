package check

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"gatekeeper/internal/gate"
	"gatekeeper/internal/gate/guard"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// IgnoredSources returns the source files among some ignored paths that have been written since a
// time. It is called before the gates run, so that what they generate is not taken for the agent's.
func (e *Env) IgnoredSources(ignored []string, since time.Time) []string {
	if !e.Config.Guards.Notices {
		return nil
	}
	return guard.IgnoredSources(e.Workspace.Root, ignored, func(file string) bool {
		// Unlike a file's modification time, no program can set this back.
		var stat unix.Stat_t
		found := unix.Lstat(filepath.Join(e.Workspace.Root, file), &stat) == nil
		return found && !e.Workspace.IsExempt(file) && !time.Unix(stat.Ctim.Unix()).Before(since)
	})
}

// addNotices finds what a person should know of a change that is about to be committed.
func (e *Env) addNotices(ctx context.Context, c *Change) error {
	change, err := e.readChange(ctx, c.Base, c.Tree)
	if err != nil {
		return err
	}
	notices := change.Notices(c.Step.Gates(c.Gates, e.Workspace.Root))
	var ignored []string
	for _, attempt := range c.Earlier {
		for _, file := range attempt.IgnoredSources {
			_, err := os.Lstat(filepath.Join(e.Workspace.Root, file))
			committed := slices.ContainsFunc(change.Files, func(f guard.File) bool { return f.Path == file })
			if err == nil && !committed && !slices.Contains(ignored, file) {
				ignored = append(ignored, file)
			}
		}
	}
	if len(ignored) > 0 {
		notices = append(notices, "wrote source files that git ignores, so the gates saw them but its commit lacks them: "+text.Paths(ignored))
	}
	for _, result := range c.Verdict.Results {
		for _, f := range result.Findings {
			if f.Kind == record.FindingReview {
				notices = append(notices, "has a remark from its review: "+text.Line(f.String(), 400))
			}
		}
	}
	c.Verdict.Notices = notices
	return nil
}

// Flags returns those of the commit of an attempt that has passed some gates, with work in some paths.
func Flags(a *record.Attempt, gates []record.Gate, paths []string) []record.Flag {
	verified := slices.ContainsFunc(gates, func(g record.Gate) bool {
		return a.Passed(g) && (len(paths) == 0 || gate.Covers(g, paths))
	})
	var flags []record.Flag
	manual := a.Report.Is(record.ReportManual)
	if manual {
		flags = append(flags, record.FlagManual)
	} else if len(paths) == 0 {
		flags = append(flags, record.FlagUnchanged)
	}
	if !verified && (!manual || len(paths) > 0) {
		flags = append(flags, record.FlagUnverified)
	}
	if a.Report.Is(record.ReportRedFirst) && !a.Debt.Empty() {
		flags = append(flags, record.FlagRedFirst)
	}
	if a.ByHand() {
		flags = append(flags, record.FlagByHand)
	}
	return flags
}
