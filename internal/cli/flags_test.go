package cli

import (
	"testing"
	"time"
	_ "time/tzdata"
)

func TestUntilIsTheNextSuchTime(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	eveOfSummerTime := time.Date(2030, 3, 30, 23, 0, 0, 0, berlin)
	for value, want := range map[string]time.Duration{
		"23:30": 30 * time.Minute, "07:00": 7 * time.Hour, "7AM": 7 * time.Hour, "23:00": 23 * time.Hour,
		"8h": 8 * time.Hour, "2030-03-31 01:00": 2 * time.Hour,
	} {
		if got, err := parseUntil(value, eveOfSummerTime); err != nil || got.Sub(eveOfSummerTime) != want {
			t.Errorf("%s: got %s, %v", value, got, err)
		}
	}
	for _, value := range []string{"25:00", "7", "-1h", "2020-01-01 07:00"} {
		if got, err := parseUntil(value, eveOfSummerTime); err == nil {
			t.Errorf("%s was read as %s", value, got)
		}
	}
}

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
