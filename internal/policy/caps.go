package policy

import (
	"math"

	"gatekeeper/internal/record"
)

// Caps are the limits on what agents use, zero for none, and what has been used against them.
type Caps struct {
	// These are in US dollars.
	Run, RunSpent   float64
	Step, StepSpent float64
	// Follow is for the rounds of work on a pull request.
	Follow, FollowSpent float64

	StepTokens, StepTokensUsed int64
}

// CapsOf returns the caps that bind a step.
func CapsOf(s State, l Limits, step *record.Step) Caps {
	caps := Caps{
		Run: l.MaxCost, RunSpent: s.Run.Usage.Cost(),
		Step: l.MaxStepCost, StepSpent: step.Usage.Cost(),
		StepTokens: l.MaxStepTokens, StepTokensUsed: step.Usage.Tokens(),
	}
	if f := s.Run.Delivery.Following; f != nil && step.Added != "" {
		caps.Follow, caps.FollowSpent = l.FollowCost, s.costOfAdded()-f.CostBefore
	}
	return caps
}

// Tightest returns what the nearest cost cap leaves to spend, and which it is. The cause is empty if
// there is no such cap.
func (c Caps) Tightest() (left float64, cause record.Cause) {
	if c.Run > 0 {
		left, cause = c.Run-c.RunSpent, record.CauseCost
	}
	if c.Step > 0 && (cause == "" || c.Step-c.StepSpent < left) {
		left, cause = c.Step-c.StepSpent, record.CauseStepCost
	}
	if c.Follow > 0 && (cause == "" || c.Follow-c.FollowSpent < left) {
		left, cause = c.Follow-c.FollowSpent, record.CauseFollowCost
	}
	// Sums of cents are not exact in binary; a millionth of a dollar buys nothing.
	return math.Round(left*1e6) / 1e6, cause
}

// TokensLeft returns what the token cap leaves to use. It is zero if there is no such cap.
func (c Caps) TokensLeft() int64 { return max(0, c.StepTokens-c.StepTokensUsed) }

// Reached returns the cap that lets no agent start, or nothing.
func (c Caps) Reached() record.Cause {
	if left, cause := c.Tightest(); cause != "" && left <= 0 {
		return cause
	}
	if c.StepTokens > 0 && c.TokensLeft() == 0 {
		return record.CauseStepTokens
	}
	return ""
}

// costOfAdded is what the steps that are not the plan's have cost.
func (s State) costOfAdded() (usd float64) {
	for _, step := range s.Steps {
		if step.Added != "" {
			usd += step.Usage.Cost()
		}
	}
	return usd
}
