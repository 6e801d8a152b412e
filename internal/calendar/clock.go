// Package calendar turns the times that people write into instants: times of day, cron lines and zones.
package calendar

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
	_ "time/tzdata" // A worker in a bare container has no zone files.
)

// Moment reads the next time of day after now, a date and time, or a length of time.
func Moment(value string, now time.Time) (time.Time, error) {
	for _, layout := range []string{"15:04", "15:04:05", "3pm", "3:04pm"} {
		if clock, err := time.Parse(layout, strings.ToLower(value)); err == nil {
			for day := now.Day(); ; day++ {
				shown := time.Date(now.Year(), now.Month(), day, clock.Hour(), clock.Minute(), clock.Second(), 0, time.UTC)
				if t := instantOf(shown, now.Location()); t.After(now) {
					return t, nil
				}
			}
		}
	}
	if d, err := time.ParseDuration(value); err == nil && d > 0 {
		return now.Add(d), nil
	}
	if t, err := time.Parse(time.RFC3339, value); err == nil && t.After(now) {
		return t, nil
	}
	for _, layout := range []string{"2006-01-02 15:04", "2006-01-02T15:04"} {
		if shown, err := time.Parse(layout, value); err == nil && instantOf(shown, now.Location()).After(now) {
			return instantOf(shown, now.Location()), nil
		}
	}
	return time.Time{}, errors.New(`give a time of day such as 07:00, a length such as 8h, or a future date such as "2030-01-31 07:00"`)
}

// wallClock is what a zone's clocks show at an instant, written as a time in UTC.
func wallClock(t time.Time, zone *time.Location) time.Time {
	_, offset := t.In(zone).Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// instantOf returns when a zone's clocks first show a time, or when they jump over it.
func instantOf(shown time.Time, zone *time.Location) time.Time {
	byOffsetAt := func(near time.Time) time.Time { return shown.Add(near.Sub(wallClock(near, zone))).In(zone) }
	before, after := byOffsetAt(shown.AddDate(0, 0, -1)), byOffsetAt(shown.AddDate(0, 0, 1))
	for _, t := range []time.Time{before, after} {
		if wallClock(t, zone).Equal(shown) {
			return t
		}
	}
	jump, _ := before.ZoneBounds()
	return jump
}

// Zone returns the zone with a name such as Europe/Berlin, or with no name this machine's. Its
// String is a name that any other machine would understand.
func Zone(name string) (*time.Location, error) {
	if name == "" {
		if name = localName(); name == "" {
			return nil, errors.New("this machine's time zone has no name; give one, such as Europe/Berlin")
		}
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return nil, fmt.Errorf("there is no time zone %q; give a name such as Europe/Berlin, America/New_York or UTC", name)
	}
	return zone, nil
}

func localName() string {
	name, set := os.LookupEnv("TZ")
	if name = strings.TrimPrefix(name, ":"); !set {
		name = "/etc/localtime"
	}
	if filepath.IsAbs(name) {
		file, _ := filepath.EvalSymlinks(name)
		_, name, _ = strings.Cut(file, "/zoneinfo")
		_, name, _ = strings.Cut(name, "/") // macOS has zoneinfo.default.
	}
	if _, err := time.LoadLocation(name); name != "" && err == nil {
		return name
	}
	now := time.Now()
	_, offset := now.Zone()
	if _, changes := now.ZoneBounds(); offset == 0 && changes.IsZero() {
		return "UTC"
	}
	return ""
}
