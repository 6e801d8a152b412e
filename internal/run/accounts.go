package run

import (
	"gatekeeper/internal/agent"
	"gatekeeper/internal/config"
	"gatekeeper/internal/policy"
)

// accounts is what the checks before a run have found about who pays for its agents.
type accounts struct {
	// prepaid has the agents that a subscription covers, by their Login trait.
	prepaid map[string]bool
	// These say which default caps the other agents call for.
	capCost, capTokens bool
}

func (a *accounts) add(traits agent.Traits, profile agent.Profile) {
	if a.prepaid == nil {
		a.prepaid = map[string]bool{}
	}
	a.prepaid[traits.Login] = profile.Prepaid
	if !profile.Prepaid {
		a.capCost = a.capCost || traits.ReportsCost || traits.MayLackPrice
		a.capTokens = a.capTokens || traits.MayLackPrice || traits.ReportsTokens && !traits.ReportsCost
	}
}

// capSteps gives the limits a step's caps: those that the user has set, or else the defaults for billed usage.
func (a *accounts) capSteps(limits *policy.Limits, settings config.Run) {
	switch {
	case settings.MaxStepCost != nil:
		limits.MaxStepCost = *settings.MaxStepCost
	case a.capCost:
		limits.MaxStepCost = config.DefaultStepCost
	}
	switch {
	case settings.MaxStepTokens != nil:
		limits.MaxStepTokens = *settings.MaxStepTokens
	case a.capTokens:
		limits.MaxStepTokens = config.DefaultStepTokens
	}
}
