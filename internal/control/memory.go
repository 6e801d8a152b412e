package control

import (
	"context"

	"gatekeeper/internal/memory"
)

// Insights sums up the outcomes of the repository's latest steps.
func (p *Project) Insights(ctx context.Context) ([]memory.Insight, error) {
	outcomes, err := p.Store.Outcomes(ctx, p.clone, memory.Considered)
	return memory.Insights(outcomes), err
}
