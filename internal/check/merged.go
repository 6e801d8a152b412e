package check

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"gatekeeper/internal/gate/guard"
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
		change := record.DeclaredChange{Name: file, Reason: "both sides of the merge had changed it"}
		report.ChangedTests = append(report.ChangedTests, change)
	}
	return report
}

// merged fails a merge that still has markers, that loses one side's test, or that takes back what only one
// side had changed. No gate need notice any of those. A conflict that is settled wholly for one side goes back once,
// and is then flagged, since that may be right.
type merged struct{}

func (merged) Run(ctx context.Context, e *Env, c *Change) ([]record.GateResult, error) {
	if c.Merge == nil {
		return nil, nil
	}
	findings, err := leftMarkers(ctx, e, c)
	if err != nil {
		return nil, err
	}
	edits, err := e.Workspace.Changes(ctx, c.Base, c.Tree)
	if err != nil {
		return nil, err
	}
	touched := slices.Concat(git.Paths(edits), c.Merge.Conflicts)
	touched = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(touched))), e.Workspace.IsExempt)
	var oneSided []string
	for _, side := range c.Merge.Sides {
		changes, err := e.Workspace.Changes(ctx, side, c.Tree)
		if err != nil {
			return nil, err
		}
		changes = slices.DeleteFunc(slices.Clone(changes), func(change git.Change) bool {
			return !slices.Contains(touched, change.Path)
		})
		differing := git.Paths(changes)
		for _, file := range touched {
			if !slices.Contains(differing, file) {
				oneSided = append(oneSided, file)
			}
		}
		lost, err := lostFromSide(ctx, e, c, side, changes)
		if err != nil {
			return nil, err
		}
		findings = append(findings, lost...)
	}
	var lopsided []record.Finding
	for _, file := range oneSided {
		if slices.Contains(c.Merge.Conflicts, file) || c.ByHand {
			lopsided = append(lopsided, record.Finding{
				Kind:    record.FindingGuard,
				File:    file,
				Message: "it is just as one side had it, so the other side's change to it is lost",
			})
		} else {
			findings = append(findings, record.Finding{
				Kind: record.FindingGuard, File: file, Message: "git had merged it, and it is now back to what one side had",
			})
		}
	}
	results := c.sendBackOnce("one-sided merge guard", record.FlagOneSided, lopsided,
		"keep the changes of both sides, or leave it as it is and say in the summary why one side's is not needed")
	if len(findings) == 0 {
		return results, nil
	}
	result := record.FailedWith("merge guard", record.GateGuard,
		"resolve each conflict, and keep the changes of both sides", findings)
	report(c.Log, result)
	return append(results, result), nil
}

var conflictMarker = text.Pattern(`(?m)^(?:<{7}|\|{7}|={7}|>{7})(?: .*)?\r?$`)

// leftMarkers counts, since a file can have such lines of its own: under a heading, say.
func leftMarkers(ctx context.Context, e *Env, c *Change) (findings []record.Finding, err error) {
	for _, file := range c.Merge.Conflicts {
		in := func(tree record.Tree) string { return string(tree) + ":" + file }
		versions, err := e.Workspace.Repo.Contents(ctx, in(c.Tree), in(c.Merge.Sides[0]), in(c.Merge.Sides[1]))
		if err != nil {
			return nil, err
		}
		count := func(version int) int { return len(conflictMarker().FindAll(versions[version], -1)) }
		hasOpening := slices.ContainsFunc(conflictMarker().FindAll(versions[0], -1), func(line []byte) bool {
			return line[0] != '=' && !bytes.Contains(versions[1], line) && !bytes.Contains(versions[2], line)
		})
		if hasOpening || count(0) > count(1)+count(2) {
			findings = append(findings, record.Finding{
				Kind: record.FindingGuard, File: file, Message: "it still has conflict markers",
			})
		}
	}
	return findings, nil
}

// lostFromSide returns the tests that one side had in a file that conflicts, and that have gone with no excuse.
// The guard against lost tests cannot be relied on to read them between git's markers.
func lostFromSide(
	ctx context.Context, e *Env, c *Change, side record.Tree, changes []git.Change,
) (lost []record.Finding, err error) {
	read, err := guard.Load(ctx, e.Workspace.Repo, e.Config.Guards, side, changes)
	if err != nil {
		return nil, err
	}
	failures, accepted := read.CheckTests(guard.TestEvidence{Excuses: cmp.Or(c.Report, &record.Report{}).RemovedTests})
	for _, removed := range accepted {
		c.Verdict.Doubt(record.FlagRemovedTests, text.Line(removed.Name+": "+removed.Reason, 400))
	}
	for _, failure := range failures {
		for _, f := range failure.Findings {
			if slices.Contains(c.Merge.Conflicts, f.File) && !c.ByHand {
				f.Message += "; if the other side removed it, name it under `removed_tests` in the report"
				lost = append(lost, f)
			}
		}
	}
	return lost, nil
}
