package acp

import (
	"context"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/record"
)

// pollInterval is how often opencode is asked what it has used.
const pollInterval = 500 * time.Millisecond

// meter keeps the highest cost and the highest count of tokens that an agent has given. Agents give
// them in several ways, each of which may leave something out.
type meter struct {
	watch *agent.Watch
	// perResponse says that the agent gives the size of its context once for each response. That is
	// what the response read and wrote, so the sizes add up to its usage.
	perResponse bool

	mu        sync.Mutex
	responses int64
	highest   record.Usage
}

// usageUpdate holds the fields of an update of that name.
type usageUpdate struct {
	Used int64
	Cost struct {
		Amount   float64
		Currency string
	}
}

func (m *meter) readUpdate(update usageUpdate) {
	m.mu.Lock()
	if m.perResponse {
		m.responses += update.Used
	}
	total := record.Usage{InputTokens: m.responses}
	m.mu.Unlock()
	// An agent that has no price for a model says that it costs nothing.
	if update.Cost.Currency == "USD" && update.Cost.Amount > 0 {
		total.CostUSD = &update.Cost.Amount
	}
	m.raise(total)
}

// readAnswer takes the count that comes with the end of the turn, if there is one.
func (m *meter) readAnswer(counted *sdk.Usage) {
	if counted == nil {
		return
	}
	total := record.Usage{InputTokens: counted.InputTokens, OutputTokens: counted.OutputTokens}
	if counted.CachedReadTokens != nil {
		total.CacheReadTokens = *counted.CachedReadTokens
	}
	if counted.CachedWriteTokens != nil {
		total.CacheWriteTokens = *counted.CachedWriteTokens
	}
	m.raise(total)
}

func (m *meter) raise(total record.Usage) {
	m.mu.Lock()
	defer m.mu.Unlock()
	cost := m.highest.CostUSD
	if total.Cost() > m.highest.Cost() {
		cost = total.CostUSD
	}
	before := m.highest
	if total.Tokens() >= m.highest.Tokens() {
		m.highest = total
	}
	m.highest.CostUSD = cost
	if m.highest != before {
		m.watch.Used(m.highest)
	}
}

// poll keeps the meter up to date from opencode's API. The function that it returns takes a last
// reading, and must be called while the process lives.
func (m *meter) poll(ctx context.Context, api *opencodeAPI, session string) (finish func()) {
	read := func() {
		if total, err := api.usage(ctx, session); err == nil {
			m.raise(total)
		}
	}
	done := make(chan struct{})
	var polling sync.WaitGroup
	polling.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(pollInterval):
				read()
			}
		}
	})
	return func() {
		close(done)
		polling.Wait()
		read()
	}
}
