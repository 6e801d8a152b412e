package check

import (
	"context"
	"slices"

	"gatekeeper/internal/gate/code"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// signs flags what often stands in for real work. It never fails a change.
type signs struct{}

func (signs) Run(ctx context.Context, e *Env, c *Change) ([]record.GateResult, error) {
	for _, removed := range c.Verdict.RemovedTests {
		c.Verdict.Doubt(record.FlagRemovedTests, text.Line(removed.Name+": "+removed.Reason, 400))
	}
	if !e.Config.Guards.Notices || c.isRed() {
		return nil, nil
	}
	read, err := e.readChange(ctx, c.Base, c.Tree)
	if err != nil {
		return nil, err
	}
	study, err := c.study(ctx, e)
	if err != nil {
		return nil, err
	}
	const most = 50
	var failed []code.Test
	findings := c.failedEarlier()
	for _, f := range slices.Backward(findings[max(0, len(findings)-most):]) {
		if test, found := study.TestNamed(f); found {
			failed = append(failed, test)
		}
	}
	for _, doubt := range read.Signs(failed) {
		// Tests that are meant to fail need something to call.
		if doubt.Flag != record.FlagStub || !c.Report.Is(record.ReportRedFirst) {
			c.Verdict.Doubt(doubt.Flag, doubt.Detail)
		}
	}
	for _, line := range study.Silenced() {
		c.Verdict.Doubt(record.FlagSuppression, text.Line(line, 200))
	}
	return nil, nil
}
