package check

import (
	"context"
	"time"

	"gatekeeper/internal/advisor"
	"gatekeeper/internal/record"
)

// Review is how a change is put to a reviewer.
type Review struct {
	// Request returns what the reviewer is to know of the step. It is called as late as can be, so
	// that it has the user's latest notes.
	Request func() advisor.Review
	// Inquiry has the way to call the reviewer. Its prompt and its reading of the answer are set here.
	Inquiry advisor.Inquiry
}

// review has a read-only agent judge a tree that has passed every other check.
type review struct{}

func (review) Run(ctx context.Context, e *Env, c *Change) ([]record.GateResult, error) {
	if c.Review == nil || len(record.RedGates(c.Verdict.Results)) > 0 || !c.isWorthChecking() {
		return nil, nil
	}
	request := c.Review.Request()
	request.Report = c.Report
	since := c.Start
	for _, earlier := range c.Earlier {
		// What the branch has gained since an earlier review is not the step's to answer for.
		if blocking := earlier.ReviewFindings(); len(blocking) > 0 && earlier.Tree != "" && earlier.Base == c.BaseCommit {
			request.Earlier, since = blocking, earlier.Tree
		}
	}
	work, err := e.Workspace.Repo.Graft(ctx, c.Tree, since, e.Workspace.IsExempt)
	if err != nil {
		return nil, err
	}
	if request.Diff, err = e.Workspace.Repo.Diff(ctx, since, work, advisor.DiffLimit); err != nil {
		return nil, err
	}
	c.Log.Add(record.Event{Kind: record.EventGateStarted, Text: "review"})
	if err := c.Log.Flush(); err != nil {
		return nil, err
	}

	var verdict record.GateResult
	inquiry := c.Review.Inquiry
	inquiry.Prompt = func(complaint string) (string, error) {
		request.Complaint = complaint
		return request.Prompt()
	}
	inquiry.Read = func(file string) (err error) {
		verdict, err = advisor.ReadVerdict(file)
		return err
	}
	began := time.Now()
	if err := advisor.Ask(ctx, inquiry); err != nil {
		return nil, err
	}
	verdict.Duration = time.Since(began)
	report(c.Log, verdict)
	return []record.GateResult{verdict}, nil
}
