package agent

import (
	"fmt"
	"time"

	"gatekeeper/internal/config"
	"gatekeeper/internal/record"
)

// LoginOf returns the Login trait of an agent, whose command line may choose its account.
func LoginOf(settings config.Agent) string {
	return fmt.Sprintf("%s %q %q", settings.Kind, settings.Command, settings.Args)
}

// Subscription returns the profile of an agent that a subscription pays for.
func Subscription(account string, settings config.Agent) Profile {
	if settings.Billing == config.BillingOverage {
		return Profile{Account: account + ", with paid usage beyond its limits"}
	}
	return Profile{Account: account, Prepaid: true}
}

// OverageFault is the limit of a subscription that would go on as paid usage. Reset may be zero.
func OverageFault(reset time.Time) *record.Fault {
	return &record.Fault{
		Kind:    record.FaultLimit,
		Message: `the subscription is used up, and more would be billed (agent.billing = "overage" allows that)`,
		ResetAt: reset,
	}
}
