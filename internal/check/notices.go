package check

import (
	"context"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// addNotices finds what a person should know of a change that is about to be committed.
func (c *Change) addNotices(ctx context.Context, e *Env, ignored []string) error {
	change, err := e.readChange(ctx, c.Base, c.Tree)
	if err != nil {
		return err
	}
	study, err := c.study(ctx, e)
	if err != nil {
		return err
	}
	var notices, definitions []string
	for _, d := range study.Definitions() {
		definitions = append(definitions, d.String())
	}
	if e.Config.Guards.Notices && len(definitions) > 0 && len(c.Verdict.Details(record.FlagChangedChecks)) == 0 {
		notices = append(notices, "changed what defines a gate: "+text.Paths(definitions))
	}
	notices = append(notices, change.Notices()...)
	if e.Config.Guards.Notices && len(ignored) > 0 {
		notices = append(notices, "wrote source files that git ignores, so its commit lacks them and its gates ran without them: "+text.Paths(ignored))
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
