package calendar

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// Cron is a cron line in a time zone. A time that a change of the clocks skips ticks at the change,
// and one that comes twice ticks the first time.
type Cron struct {
	// Fields are the five, with Sunday as 0 and no shorthand.
	Fields string
	Zone   *time.Location
	wall   cron.Schedule
}

var shorthands = map[string]string{
	"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0",
	"@monthly": "0 0 1 * *", "@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *",
}

// ParseCron reads five fields, in the named zone or with no name in this machine's.
func ParseCron(line, zone string) (c Cron, err error) {
	const remedy = `write minute, hour, day of month, month and day of week, as in "0 2 * * 1-5"`
	if c.Zone, err = Zone(zone); err != nil {
		return c, err
	}
	fields := strings.Fields(line)
	if long, found := shorthands[strings.ToLower(strings.TrimSpace(line))]; found {
		fields = strings.Fields(long)
	}
	if len(fields) != 5 {
		return c, fmt.Errorf("the cron line %q needs five fields, and has %d; %s", line, len(fields), remedy)
	}
	fields[4] = withSundayAsZero(fields[4])
	c.Fields = strings.Join(fields, " ")
	if c.wall, err = cron.ParseStandard("CRON_TZ=UTC " + c.Fields); err != nil {
		return c, fmt.Errorf("cannot read the cron line %q: %w; %s", line, err, remedy)
	}
	if c.Next(time.Now()).IsZero() {
		return c, fmt.Errorf("the cron line %q names a day that never comes; check its day of month and month", line)
	}
	return c, nil
}

var rangeToSunday = regexp.MustCompile(`^(\w+)-(?:7|sun)(/\d+)?$`)

// withSundayAsZero rewrites days of the week for a parser whose week ends on Saturday.
func withSundayAsZero(field string) string {
	items := strings.Split(strings.ToLower(field), ",")
	for i, item := range items {
		m := rangeToSunday.FindStringSubmatch(item)
		if item == "7" || m != nil && m[1] == "7" {
			items[i] = "0"
		} else if m != nil {
			first, err := strconv.Atoi(m[1])
			if err != nil {
				first = strings.Index("sun mon tue wed thu fri sat", m[1]) / 4
			}
			step, _ := strconv.Atoi(strings.TrimPrefix(m[2], "/"))
			if items[i] = m[1] + "-6" + m[2]; (7-first)%max(step, 1) == 0 {
				items[i] += ",0"
			}
		}
	}
	return strings.Join(items, ",")
}

// Next returns the first tick after an instant, or zero if five years have none.
func (c Cron) Next(after time.Time) time.Time {
	for shown := c.wall.Next(wallClock(after, c.Zone)); !shown.IsZero(); shown = c.wall.Next(shown) {
		if tick := instantOf(shown, c.Zone); tick.After(after) {
			return tick
		}
	}
	return time.Time{}
}

// Latest returns the last tick after one instant and no later than another, or zero if there is none.
func (c Cron) Latest(after, until time.Time) (latest time.Time) {
	for tick := c.Next(after); !tick.IsZero() && !tick.After(until); tick = c.Next(tick) {
		latest = tick
	}
	return latest
}
