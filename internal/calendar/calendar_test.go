package calendar

import (
	"strings"
	"testing"
	"time"
)

func inBerlin(t *testing.T, shown string) time.Time {
	t.Helper()
	berlin, err := Zone("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	moment, err := time.ParseInLocation("2006-01-02 15:04", shown, berlin)
	if err != nil {
		t.Fatal(err)
	}
	return moment
}

func TestAMomentIsTheNextSuchTime(t *testing.T) {
	eveOfSummerTime := inBerlin(t, "2030-03-30 23:00")
	for value, want := range map[string]time.Duration{
		"23:30": 30 * time.Minute, "07:00": 7 * time.Hour, "7AM": 7 * time.Hour, "23:00": 23 * time.Hour,
		"8h": 8 * time.Hour, "2030-03-31 01:00": 2 * time.Hour, "02:30": 3 * time.Hour, "2030-03-31T00:00:00Z": 2 * time.Hour,
	} {
		if got, err := Moment(value, eveOfSummerTime); err != nil || got.Sub(eveOfSummerTime) != want {
			t.Errorf("%s: got %s, %v", value, got, err)
		}
	}
	for _, value := range []string{"25:00", "7", "-1h", "2020-01-01 07:00"} {
		if got, err := Moment(value, eveOfSummerTime); err == nil {
			t.Errorf("%s was read as %s", value, got)
		}
	}
}

func TestTicks(t *testing.T) {
	for _, c := range []struct{ name, line, from, want string }{
		{"weekdays", "0 2 * * 1-5", "2030-01-03 12:00", "Fri 02:00 CET, Mon 02:00 CET, Tue 02:00 CET"},
		{"Sunday as 7", "0 2 * * 7", "2030-01-03 12:00", "Sun 02:00 CET, Sun 02:00 CET"},
		{"a range up to 7", "0 2 * * 6-7", "2030-01-03 12:00", "Sat 02:00 CET, Sun 02:00 CET, Sat 02:00 CET"},
		{"a range of names", "0 2 * * SAT-SUN", "2030-01-03 12:00", "Sat 02:00 CET, Sun 02:00 CET, Sat 02:00 CET"},
		{"steps that miss Sunday", "0 2 * * 2-7/2", "2030-01-03 12:00", "Sat 02:00 CET, Tue 02:00 CET"},
		{"steps that meet Sunday", "0 2 * * 1-7/3", "2030-01-03 12:00", "Sun 02:00 CET, Mon 02:00 CET, Thu 02:00 CET"},
		{"shorthand", "@daily", "2030-01-03 12:00", "Fri 00:00 CET, Sat 00:00 CET"},
		{"a skipped time", "30 2 * * *", "2030-03-30 00:00", "Sat 02:30 CET, Sun 03:00 CEST, Mon 02:30 CEST"},
		{"several skipped times", "*/30 * * * *", "2030-03-31 01:10", "Sun 01:30 CET, Sun 03:00 CEST, Sun 03:30 CEST"},
		{"a time that comes twice", "30 2 * * *", "2030-10-26 00:00", "Sat 02:30 CEST, Sun 02:30 CEST, Mon 02:30 CET"},
		{"an hour that comes twice", "30 * * * *", "2030-10-27 01:00", "Sun 01:30 CEST, Sun 02:30 CEST, Sun 03:30 CET"},
	} {
		cron, err := ParseCron(c.line, "Europe/Berlin")
		if err != nil {
			t.Fatal(c.name, err)
		}
		var got []string
		for tick := inBerlin(t, c.from); len(got) <= strings.Count(c.want, ","); {
			tick = cron.Next(tick)
			got = append(got, tick.Format("Mon 15:04 MST"))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q", c.name, got)
		}
	}
}

func TestEveryDayHasOneTickInZonesOnEitherSideOfUTC(t *testing.T) {
	for _, zone := range []string{"America/New_York", "America/Santiago", "Australia/Lord_Howe", "Pacific/Auckland", "Africa/Cairo"} {
		for _, line := range []string{"0 0 * * *", "30 1 * * *", "15 2 * * *", "30 23 * * *"} {
			cron, err := ParseCron(line, zone)
			if err != nil {
				t.Fatal(err)
			}
			year, ticks := time.Date(2030, 1, 1, 12, 0, 0, 0, cron.Zone), 0
			for tick := cron.Next(year); tick.Before(year.AddDate(1, 0, 0)); tick = cron.Next(tick) {
				ticks++
			}
			if ticks != 365 {
				t.Errorf("%q in %s ticks %d times in a year", line, zone, ticks)
			}
		}
	}
}

func TestBadCronLinesSayWhatToWrite(t *testing.T) {
	for line, want := range map[string]string{
		"0 0 2 * * *": "has 6", "": "has 0", "@every 1s": "has 2", "61 * * * *": "above maximum", "0 0 30 2 *": "never comes",
		"TZ=UTC * * * *": "cannot read", "0 0 * * 8": "above maximum",
	} {
		if _, err := ParseCron(line, "UTC"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", line, err)
		}
	}
	for _, zone := range []string{"Mars/Olympus", "Local"} {
		if _, err := ParseCron("@daily", zone); err == nil || !strings.Contains(err.Error(), "Europe/Berlin") {
			t.Errorf("%q: got %v", zone, err)
		}
	}
}

func TestThisMachinesZoneHasAName(t *testing.T) {
	t.Setenv("TZ", ":Asia/Tokyo")
	if zone, err := Zone(""); err != nil || zone.String() != "Asia/Tokyo" {
		t.Errorf("got %v, %v", zone, err)
	}
}
