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
	if c.Review == nil || c.isRed() || !c.isWorthChecking() {
		return nil, nil
	}
	request := c.Review.Request()
	since := c.Start
	for _, earlier := range c.Earlier {
		// What the branch has gained since an earlier review is not the step's to answer for.
		if blocking := earlier.ReviewFindings(); len(blocking) > 0 && earlier.Tree != "" && earlier.Base == c.BaseCommit {
			request.Earlier, since = blocking, earlier.Tree
		}
	}
	began := time.Now()
	verdict, err := e.ask(ctx, c, c.Review, request, since, "review")
	if err != nil {
		return nil, err
	}
	verdict.Duration = time.Since(began)
	report(c.Log, verdict)
	return []record.GateResult{verdict}, nil
}

// ask puts a request to a reviewer, with what the change has done since a tree.
func (e *Env) ask(
	ctx context.Context, c *Change, reviewer *Review, request advisor.Review, since record.Tree, title string,
) (verdict record.GateResult, err error) {
	work, err := e.Workspace.Repo.Graft(ctx, c.Tree, since, e.Workspace.IsExempt)
	if err != nil {
		return verdict, err
	}
	request.Report = c.Report
	if request.Diff, err = e.Workspace.Repo.Diff(ctx, since, work, advisor.DiffLimit); err != nil {
		return verdict, err
	}
	c.Log.Add(record.Event{Kind: record.EventGateStarted, Text: title})
	if err := c.Log.Flush(); err != nil {
		return verdict, err
	}
	inquiry := reviewer.Inquiry
	inquiry.Prompt = func(complaint string) (string, error) {
		request.Complaint = complaint
		return request.Prompt()
	}
	inquiry.Read = func(file string) (err error) {
		verdict, err = advisor.ReadVerdict(file)
		return err
	}
	err = advisor.Ask(ctx, inquiry)
	return verdict, err
}
