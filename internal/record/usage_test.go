package record

import "testing"

func TestAnUnknownCostIsNotZero(t *testing.T) {
	priced, unpriced := Usage{CostUSD: new(1.5)}, Usage{InputTokens: 10, Uncosted: true}
	for want, usage := range map[string]Usage{
		"$3.00":          priced.Plus(priced),
		"at least $1.50": unpriced.Plus(priced),
		"$0.00":          priced.Since(priced),
		"unknown":        unpriced.Plus(Usage{}),
	} {
		if got := usage.CostPhrase(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if priced.Cost() != 1.5 {
		t.Errorf("a sum changed one of its parts to %v", priced.Cost())
	}
}
