package codex

import (
	"sync"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/record"
)

// tokens is Codex's count for a response or a turn.
type tokens struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cached_input_tokens"`
	CacheWrite int64 `json:"cache_write_input_tokens"`
}

// usage takes the cached tokens out of the input: Codex counts them among it, and gatekeeper beside it.
func (t tokens) usage() record.Usage {
	return record.Usage{
		InputTokens: max(0, t.Input-t.CacheRead-t.CacheWrite), OutputTokens: t.Output,
		CacheReadTokens: t.CacheRead, CacheWriteTokens: t.CacheWrite,
	}
}

// meter counts a process's tokens twice, and reports the larger count. The trace has each response
// as it ends, a subagent's too. The events have whole turns, whatever becomes of the trace's format.
type meter struct {
	watch *agent.Watch

	mu               sync.Mutex
	responses, turns record.Usage
}

func (m *meter) addResponse(count tokens) { m.add(&m.responses, count) }

func (m *meter) addTurn(count tokens) { m.add(&m.turns, count) }

func (m *meter) add(sum *record.Usage, count tokens) {
	m.mu.Lock()
	defer m.mu.Unlock()
	*sum = sum.Plus(count.usage())
	if m.responses.Tokens() > m.turns.Tokens() {
		m.watch.Used(m.responses)
	} else {
		m.watch.Used(m.turns)
	}
}
