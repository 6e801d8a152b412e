package config

import (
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
