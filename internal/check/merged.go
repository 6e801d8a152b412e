package check

import (
	"bytes"
	"context"
	"slices"

	"gatekeeper/internal/git"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// Merge is what a change that finishes a merge has to keep.
type Merge struct {
	// Sides are the trees of the two commits.
	Sides     [2]record.Tree
	Conflicts []string
}

// declarations excuses the files that conflict from the old checks, which could not run with markers in them.
func (m *Merge) declarations() *record.Report {
	if m == nil {
		return nil
	}
	report := &record.Report{}
	for _, file := range m.Conflicts {
		report.ChangedTests = append(report.ChangedTests, record.DeclaredChange{Name: file, Reason: "both sides of the merge had changed it"})
	}
	return report
}

// merged fails a merge that still has markers, or that takes back what only one side had changed. No gate need notice either.
type merged struct{}

func (merged) Run(ctx context.Context, e *Env, c *Change) ([]record.GateResult, error) {
	if c.Merge == nil {
		return nil, nil
	}
	findings, err := leftMarkers(ctx, e, c)
	if err != nil {
		return nil, err
	}
	oneSided, err := oneSidedFiles(ctx, e, c)
	if err != nil {
		return nil, err
	}
	for _, file := range oneSided {
		if slices.Contains(c.Merge.Conflicts, file) || c.ByHand {
			c.Verdict.Doubt(record.FlagOneSided, file)
		} else {
			findings = append(findings, record.Finding{
				Kind: record.FindingGuard, File: file, Message: "git had merged it, and it is now back to what one side had",
			})
		}
	}
	if len(findings) == 0 {
		return nil, nil
	}
	result := record.FailedWith("merge guard", record.GateGuard, "resolve each conflict, and keep the changes of both sides", findings)
	report(c.Log, result)
	return []record.GateResult{result}, nil
}

var conflictMarker = text.Pattern(`(?m)^(?:<{7}|\|{7}|={7}|>{7})(?: .*)?\r?$`)

// leftMarkers counts, since a file can have such lines of its own: under a heading, say.
func leftMarkers(ctx context.Context, e *Env, c *Change) (findings []record.Finding, err error) {
	for _, file := range c.Merge.Conflicts {
		versions, err := e.Workspace.Repo.Contents(ctx, string(c.Tree)+":"+file, string(c.Merge.Sides[0])+":"+file, string(c.Merge.Sides[1])+":"+file)
		if err != nil {
			return nil, err
		}
		count := func(version int) int { return len(conflictMarker().FindAll(versions[version], -1)) }
		hasOpening := slices.ContainsFunc(conflictMarker().FindAll(versions[0], -1), func(line []byte) bool {
			return line[0] != '=' && !bytes.Contains(versions[1], line) && !bytes.Contains(versions[2], line)
		})
		if hasOpening || count(0) > count(1)+count(2) {
			findings = append(findings, record.Finding{Kind: record.FindingGuard, File: file, Message: "it still has conflict markers"})
		}
	}
	return findings, nil
}

// oneSidedFiles returns those that are just as one side has them, where git's merge had more.
func oneSidedFiles(ctx context.Context, e *Env, c *Change) ([]string, error) {
	edits, err := e.Workspace.Changes(ctx, c.Base, c.Tree)
	if err != nil {
		return nil, err
	}
	var differing [2][]string
	for i, side := range c.Merge.Sides {
		changes, err := e.Workspace.Changes(ctx, side, c.Tree)
		if err != nil {
			return nil, err
		}
		differing[i] = git.Paths(changes)
	}
	touched := slices.Concat(git.Paths(edits), c.Merge.Conflicts)
	slices.Sort(touched)
	return slices.DeleteFunc(slices.Compact(touched), func(file string) bool {
		return e.Workspace.IsExempt(file) || slices.Contains(differing[0], file) && slices.Contains(differing[1], file)
	}), nil
}
