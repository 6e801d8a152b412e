package plan

import (
	"strconv"
	"strings"
	"time"

	"gatekeeper/internal/text"
)

var amountOfTime = text.Pattern(`(?i)(\d+(?:[.,]\d+)?)\s*(seconds?|secs?|s|minut\pL*|mins?|m|hours?|hrs?|h|stunden?|heures?|horas?|days?|d|мин\pL*|час\pL*|分钟|分|小时|時間)(?:\PL|$)`)

// Duration returns the step's estimate, or zero if it has none or gives a size such as "M". Of a
// range it takes the end, and a day is eight hours.
func (s Step) Duration() (total time.Duration) {
	rest, last := narrow(aside().ReplaceAllString(s.Estimate, "")), time.Duration(0)
	for m := amountOfTime().FindStringSubmatchIndex(rest); m != nil; m = amountOfTime().FindStringSubmatchIndex(rest) {
		amount, _ := strconv.ParseFloat(strings.Replace(rest[m[2]:m[3]], ",", ".", 1), 64)
		unit := unitOf(strings.ToLower(rest[m[4]:m[5]]))
		if unit >= last { // "1h 30m" is a sum, and "30 min to 1 hour" a range.
			total = 0
		}
		total, last, rest = total+time.Duration(min(amount, 1e4)*float64(unit)), unit, rest[m[5]:]
	}
	return total
}

func unitOf(word string) time.Duration {
	switch first := []rune(word)[0]; {
	case first == 'd':
		return 8 * time.Hour
	case first == 's' && !strings.HasPrefix(word, "st"):
		return time.Second
	case strings.ContainsRune("mм分", first):
		return time.Minute
	}
	return time.Hour
}

// NewID returns the id of a step that is not in the file, from its title and whatever sets it apart.
func NewID(title, content string) string { return Slug(title) + "-" + digest(title+"\n"+content) }
