package record

import (
	"gatekeeper/internal/text"
)

// Usage is what agents consumed.
type Usage struct {
	InputTokens      int64 `json:"input_tokens"`
	OutputTokens     int64 `json:"output_tokens"`
	CacheReadTokens  int64 `json:"cache_read_tokens"`
	CacheWriteTokens int64 `json:"cache_write_tokens"`
	// CostUSD is nil when no agent reported a cost, which is not the same as zero.
	CostUSD *float64 `json:"cost_usd"`
	// Uncosted says that an agent which reports no cost took part, so that CostUSD is not all of it.
	Uncosted bool `json:"cost_incomplete,omitempty"`
}

// CostPhrase words the cost, as far as it is known.
func (u Usage) CostPhrase() string {
	if u.Uncosted && u.CostUSD != nil {
		return "at least " + text.Cost(u.CostUSD)
	}
	return text.Cost(u.CostUSD)
}

// Cost returns the known cost in US dollars.
func (u Usage) Cost() float64 {
	if u.CostUSD == nil {
		return 0
	}
	return *u.CostUSD
}

// Tokens counts all that was read and written, from a cache or not.
func (u Usage) Tokens() int64 {
	return u.InputTokens + u.OutputTokens + u.CacheReadTokens + u.CacheWriteTokens
}

// Plus returns the sum of two usages.
func (u Usage) Plus(v Usage) Usage {
	u.InputTokens += v.InputTokens
	u.OutputTokens += v.OutputTokens
	u.CacheReadTokens += v.CacheReadTokens
	u.CacheWriteTokens += v.CacheWriteTokens
	if u.Uncosted = u.Uncosted || v.Uncosted; v.CostUSD != nil {
		u.CostUSD = new(u.Cost() + v.Cost())
	}
	return u
}

// Since returns what has to be added to an earlier usage in order to get this one.
func (u Usage) Since(earlier Usage) Usage {
	u.InputTokens -= earlier.InputTokens
	u.OutputTokens -= earlier.OutputTokens
	u.CacheReadTokens -= earlier.CacheReadTokens
	u.CacheWriteTokens -= earlier.CacheWriteTokens
	if u.CostUSD != nil {
		u.CostUSD = new(u.Cost() - earlier.Cost())
	}
	return u
}
