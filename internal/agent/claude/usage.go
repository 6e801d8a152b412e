package claude

import (
	"regexp"
	"strconv"

	"gatekeeper/internal/record"
)

// tokens is the service's count for one response, or a result's for several.
type tokens struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
}

func (t tokens) usage() record.Usage {
	return record.Usage{
		InputTokens: t.Input, OutputTokens: t.Output, CacheReadTokens: t.CacheRead, CacheWriteTokens: t.CacheWrite,
	}
}

// modelTokens is a result's count for one model, over the whole process and its subagents.
type modelTokens struct {
	Input      int64 `json:"inputTokens"`
	Output     int64 `json:"outputTokens"`
	CacheRead  int64 `json:"cacheReadInputTokens"`
	CacheWrite int64 `json:"cacheCreationInputTokens"`
}

// meter adds up what a process uses: response by response, until a result gives the whole.
type meter struct {
	cost *float64
	// reported is what results have counted, and streamed what the responses since then have.
	reported, streamed record.Usage
	// response is the one that is arriving. Its later counts replace its earlier ones.
	response tokens
}

func (m *meter) total() record.Usage {
	total := m.reported.Plus(m.streamed).Plus(m.response.usage())
	total.CostUSD = m.cost
	return total
}

func (m *meter) startResponse(count tokens) {
	m.streamed = m.streamed.Plus(m.response.usage())
	m.response = count
}

func (m *meter) updateResponse(count tokens) {
	m.response = tokens{
		Input: max(m.response.Input, count.Input), Output: max(m.response.Output, count.Output),
		CacheRead: max(m.response.CacheRead, count.CacheRead), CacheWrite: max(m.response.CacheWrite, count.CacheWrite),
	}
}

var dollars = regexp.MustCompile(`\$(\d+\.\d+)`)

// readCost takes the answer to a request for the cost, whose first amount is the total. That is
// rounded, so it never lowers what is known.
func (m *meter) readCost(answer string) {
	match := dollars.FindStringSubmatch(answer)
	if match == nil {
		return
	}
	cost, err := strconv.ParseFloat(match[1], 64)
	if err == nil && cost > m.total().Cost() {
		m.cost = &cost
	}
}

func (m *meter) readResult(result *event) {
	if result.Cost != nil {
		m.cost = result.Cost
	}
	m.streamed, m.response = record.Usage{}, tokens{}
	if len(result.ModelUsage) == 0 {
		m.reported = m.reported.Plus(result.Usage.usage())
		return
	}
	m.reported = record.Usage{}
	for _, count := range result.ModelUsage {
		m.reported = m.reported.Plus(tokens(count).usage())
	}
}
