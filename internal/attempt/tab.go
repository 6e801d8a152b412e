package attempt

import (
	"gatekeeper/internal/agent"
	"gatekeeper/internal/record"
)

// tab charges the host for one process as that goes, so that what it used outlives a crash.
type tab struct {
	host   Host
	traits agent.Traits

	charged record.Usage
	err     error
}

// used takes all that the process has used so far.
func (t *tab) used(total record.Usage) {
	total.Uncosted = total.CostUSD == nil && !t.traits.ReportsCost
	t.charge(total, nil)
}

// close charges the rest of a result, and returns the first error of any charge.
func (t *tab) close(result *agent.Result) error {
	usage := &result.Usage
	usage.Uncosted = usage.CostUSD == nil && (!t.traits.ReportsCost || usage.Tokens() > 0)
	t.charge(*usage, result.Refused)
	return t.err
}

func (t *tab) charge(total record.Usage, refused []string) {
	err := t.host.Charge(total.Since(t.charged), refused)
	t.charged = total
	if t.err == nil {
		t.err = err
	}
}
