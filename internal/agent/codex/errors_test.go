package codex

import (
	"testing"
	"time"

	"gatekeeper/internal/record"
)

// The errors of an account are brought about with the real CLI in e2e.
func TestErrorsFallIntoTheirClasses(t *testing.T) {
	const attempts record.FaultKind = ""
	for message, want := range map[string]record.FaultKind{
		"You’ve hit your usage limit for Spark. Switch to another model now, or try again later.": record.FaultLimit,
		"Your access token could not be refreshed because your refresh token was revoked.":        record.FaultSetup,
		"The 'x' model is not supported when using Codex with a ChatGPT account.":                 record.FaultSetup,
		"Access blocked by Cloudflare. (status 403 Forbidden)":                                    record.FaultSetup,
		"Selected model is at capacity. Please try a different model.":                            record.FaultTransient,
		"Policy-restricted capacity is unavailable. Please try again later.":                      record.FaultTransient,
		"exceeded retry limit, last status: 429 Too Many Requests":                                record.FaultTransient,
		"Error while reading the server response: reset":                                          record.FaultTransient,
		"request timed out": record.FaultTransient,
		"Codex ran out of room in the model's context window.":           attempts,
		"This request has been flagged for possible cybersecurity risk.": attempts,
	} {
		got := attempts
		if fault := sortError(message, time.Now()); fault != nil {
			got = fault.Kind
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", message, got, want)
		}
	}
}

func TestOnlyAPlanThatWouldSpendCreditsIsHeldBack(t *testing.T) {
	plan := limits{Primary: window{100, 50}, Secondary: window{100, 90}}
	if plan.overage() != nil {
		t.Error("a plan with no credits was held back")
	}
	plan.Credits.HasCredits = true
	if fault := plan.overage(); fault == nil || fault.ResetAt.Unix() != 90 {
		t.Errorf("got %+v, want a wait for the later reset", fault)
	}
	plan.Primary.UsedPercent, plan.Secondary.UsedPercent = 99, 3
	if plan.overage() != nil {
		t.Error("a plan with some left was held back")
	}
}
