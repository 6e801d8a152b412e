package check

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gatekeeper/internal/record"
)

// unfinished sends a step back once for a test that cannot fail, or a file that it never made. After that it
// is flagged, since either may be right.
type unfinished struct{}

func (unfinished) Run(ctx context.Context, e *Env, c *Change) (results []record.GateResult, err error) {
	var empty []record.Finding
	if e.Config.Guards.Tests {
		read, err := e.readChange(ctx, c.Base, c.Tree)
		if err != nil {
			return nil, err
		}
		empty = slices.DeleteFunc(read.EmptyTests(), func(f record.Finding) bool { return c.fails(f.Test) })
	}
	missing, err := missingFiles(ctx, e, c)
	if err != nil {
		return nil, err
	}
	return slices.Concat(
		c.sendBackOnce("empty test guard", record.FlagEmptyTest, empty, "make it check what the step's code does"),
		c.sendBackOnce("missing file guard", record.FlagMissingFile, missing,
			"create it, or say in the summary why the step is done without it"),
	), nil
}

// fails reports whether a test is failing now, as one that only says so may be meant to.
func (c *Change) fails(test string) bool {
	return slices.ContainsFunc(c.Verdict.Results, func(r record.GateResult) bool {
		return !r.Kind.BuiltIn() && slices.ContainsFunc(r.Findings, func(f record.Finding) bool {
			return isSameTest(f.Test, test)
		})
	})
}

func (c *Change) sendBackOnce(name string, flag record.Flag, findings []record.Finding, fix string) []record.GateResult {
	if len(findings) == 0 {
		return nil
	}
	wentBack := slices.ContainsFunc(c.earlierResults(), func(r record.GateResult) bool { return r.Name == name })
	if wentBack || c.ByHand || c.Step.LastAttempt {
		for _, f := range findings {
			c.Verdict.Doubt(flag, strings.TrimSuffix(f.String(), ": "+f.Message))
		}
		return nil
	}
	result := record.FailedWith(name, record.GateGuard, fix, findings)
	report(c.Log, result)
	return []record.GateResult{result}
}

func missingFiles(ctx context.Context, e *Env, c *Change) (findings []record.Finding, err error) {
	if !e.Config.Guards.Notices || c.Report.Is(record.ReportManual) || c.Report.Is(record.ReportRedFirst) {
		return nil, nil
	}
	var files []string
	for _, name := range c.Step.Creates {
		if _, err := os.Lstat(filepath.Join(e.Workspace.Root, name)); err == nil {
			continue
		}
		if files == nil {
			if files, err = e.Workspace.Repo.Files(ctx, "--cached"); err != nil {
				return nil, err
			}
		}
		// A plan often leaves out the folders above a file.
		if !slices.ContainsFunc(files, func(file string) bool { return strings.HasSuffix(file, "/"+name) }) {
			findings = append(findings, record.Finding{
				Kind: record.FindingGuard, File: name, Message: "the step says to create it, and it does not exist",
			})
		}
	}
	return findings, nil
}
