package config

import (
	"errors"
	"fmt"
	"slices"
)

// The values of agent.billing.
const (
	BillingSubscription = "subscription"
	BillingOverage      = "overage"
	BillingKey          = "key"
)

func (a Agent) checkBilling() error {
	choices := []string{BillingSubscription, BillingOverage, BillingKey}
	if !slices.Contains(choices, a.Billing) {
		return fmt.Errorf("agent.billing is %q; use %s", a.Billing, oneOf(choices))
	}
	return nil
}

// These cap a step whose usage is billed, unless the user has set a cap of that kind.
const (
	DefaultStepCost   = 20
	DefaultStepTokens = 20_000_000
)

// CapsCost reports whether the user has set a cap in dollars.
func (r Run) CapsCost() bool { return r.MaxCost > 0 || r.MaxStepCost != nil && *r.MaxStepCost > 0 }

// CapsTokens reports whether the user has set a cap in tokens.
func (r Run) CapsTokens() bool { return r.MaxStepTokens != nil && *r.MaxStepTokens > 0 }

func (r Run) checkCaps() error {
	switch {
	case !(r.MaxCost >= 0), r.MaxStepCost != nil && !(*r.MaxStepCost >= 0):
		return errors.New("run.max_cost and run.max_step_cost cannot be negative; give US dollars, or 0 for no cap")
	case r.MaxStepTokens != nil && *r.MaxStepTokens < 0:
		return errors.New("run.max_step_tokens cannot be negative; give a number of tokens, or 0 for no cap")
	}
	return nil
}
