// Package attempt runs one agent process in one workspace. An attempt takes a tree and returns a tree,
// and knows nothing of the run or the store.
package attempt

import (
	"cmp"
	"context"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

var workFiles = Files{Prompt: BriefFile, Log: AgentLog, Answer: "report.json"}

// Left is what an agent left in a workspace.
type Left struct {
	Tree    record.Tree
	Changes workspace.Changes
	Drift   workspace.Drift
}

// Result is how an attempt ended. It has no Outcome if its tree deserves to be checked.
type Result struct {
	Left
	Outcome record.Outcome
	// Reason explains the outcome, and Detail is the end of the output of an agent that failed.
	Reason, Detail string
	Fault          *record.Fault
	Report         *record.Report
	// FinalText is the agent's last message.
	FinalText string
}

// Run has an agent work on the files that the caller's workspace has, whose last commit is head.
func Run(ctx context.Context, c Caller, who agent.Agent, brief string, view workspace.View) (Result, error) {
	ended, err := c.Call(ctx, who, agent.RoleImplement, brief, workFiles)
	if err != nil {
		return Result{}, err
	}
	left, err := Collect(context.WithoutCancel(ctx), c.Workspace, view)
	if err != nil {
		return Result{}, err
	}
	r := Result{Left: left, FinalText: ended.FinalText}
	r.judge(ended, c.File(workFiles.Answer))
	return r, nil
}

// Collect reads what an agent has left in a workspace that showed a view when it began.
func Collect(ctx context.Context, w *workspace.Workspace, view workspace.View) (Left, error) {
	drift := w.Git.Drift(ctx, view.Head)
	tree, changes, err := w.Snapshot(ctx)
	return Left{Tree: tree, Changes: changes, Drift: drift}, err
}

func (r *Result) judge(ended agent.Result, reportFile string) {
	switch {
	case ended.Interrupted:
		r.Outcome, r.Reason = record.OutcomeInterrupted, "it was interrupted"
	case ended.Fault != nil:
		r.Outcome, r.Reason, r.Fault = record.OutcomeUnavailable, ended.Fault.Message, ended.Fault
	case ended.Failure != "":
		r.Outcome, r.Reason, r.Detail = record.OutcomeAgentFailed, ended.Failure, text.Clean(ended.Output)
	default:
		report, err := agent.ReadReport(reportFile)
		if err != nil {
			r.Outcome, r.Reason = record.OutcomeAgentFailed, "its report cannot be used: "+err.Error()
			return
		}
		r.Report = report
		r.Outcome, r.Reason = judgeWork(report, r.Changes)
	}
}

func judgeWork(report *record.Report, changes workspace.Changes) (record.Outcome, string) {
	switch {
	case report.Is(record.ReportBlocked):
		return record.OutcomeBlocked, cmp.Or(report.Question, report.Summary, "the agent did not say why")
	case report.Is(record.ReportReplan):
		how := cmp.Or(report.Summary, report.Question, "it did not say how")
		return record.OutcomeReplan, "the agent asks for the plan to be changed: " + how
	}
	if reason := changes.Uncommittable(); reason != "" {
		return record.OutcomeRejected, reason
	}
	return "", ""
}
