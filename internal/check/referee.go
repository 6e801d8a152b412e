package check

import (
	"context"
	"slices"
	"time"

	"gatekeeper/internal/record"
)

// askReferee has a fresh agent judge whether the step asks for its changes to some tests or gates, which
// had failed earlier in it.
func (h *hearing) askReferee(ctx context.Context) ([]record.GateResult, error) {
	c, contested := h.change, h.contested
	if len(contested) == 0 {
		return nil, nil
	}
	request := c.Referee.Request()
	request.Contested, request.Declared = slices.Compact(slices.Sorted(slices.Values(contested))), c.declarations()
	began := time.Now()
	verdict, err := h.ask(ctx, c, c.Referee, request, c.Start, refereeName)
	if err != nil {
		return nil, err
	}
	// It is no review of the step's criteria, and must not count as one.
	verdict.Name, verdict.Kind, verdict.Duration = refereeName, record.GateGuard, time.Since(began)
	report(c.Log, verdict)
	if !verdict.Status.Red() {
		return nil, nil
	}
	verdict.Fix = "put back the old test or check, and make the code pass it"
	return []record.GateResult{verdict}, nil
}

const refereeName = "review of changed tests"
