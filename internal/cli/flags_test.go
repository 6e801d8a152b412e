package cli

import (
	"testing"
	"time"
)

func TestAnAgeMayBeInDays(t *testing.T) {
	for value, want := range map[string]time.Duration{"14d": 336 * time.Hour, "90m": 90 * time.Minute, "0s": 0} {
		if got, err := parseAge(value); err != nil || got != want {
			t.Errorf("%s: got %s, %v", value, got, err)
		}
	}
	for _, value := range []string{"14", "d", "-1h", "-1d", "999999d"} {
		if got, err := parseAge(value); err == nil {
			t.Errorf("%s was read as %s", value, got)
		}
	}
}
