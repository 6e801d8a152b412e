package agent

import (
	"net/http"
	"regexp"
	"strings"
	"time"

	"gatekeeper/internal/record"
)

// ModelRemedy is what to do about a model that the service does not have.
const ModelRemedy = "name a model that the account has, with --model or agent.model in the config"

// SortError puts an error of an agent's CLI into a class, by its text and by the HTTP status behind
// it, which is zero if unknown. It returns nil for a failure that belongs to the attempt, such as a
// full context. The message must be the CLI's own, and never something that the model said.
func SortError(status int, message, loginRemedy string, now time.Time) *record.Fault {
	says := func(pattern string) bool { return regexp.MustCompile("(?i)" + pattern).MatchString(message) }
	switch {
	case says(`context (window|length)|prompt is too long|input token count|too large to compact`):
		return nil
	case says(`usage limit|(daily|weekly|monthly) (quota|limit)|exhausted your|quota will reset`):
		return &record.Fault{Kind: record.FaultLimit, Message: message, ResetAt: resetTime(message, now)}
	case status == http.StatusPaymentRequired,
		says(`credit balance|out of credits|insufficient[ _](quota|credit|balance|funds)|quota exceeded\. check your plan`):
		return &record.Fault{
			Kind: record.FaultSetup, Message: message, Remedy: "add credit to the account, or log in to another",
		}
	case status == http.StatusUnauthorized, status == http.StatusForbidden,
		status < http.StatusTooManyRequests && says(`api[ _-]?key|unauthori[sz]ed|authentication|(log|sign) ?in again|not logged in|missing environment variable`):
		return &record.Fault{Kind: record.FaultSetup, Message: message, Remedy: loginRemedy}
	case status == http.StatusNotFound,
		says(`model.{0,80}(not found|not exist|not supported)|(unknown|invalid) model|^(internal error: )?model: `):
		return &record.Fault{Kind: record.FaultSetup, Message: message, Remedy: ModelRemedy}
	case status == http.StatusTooManyRequests, status == http.StatusRequestTimeout,
		status >= http.StatusInternalServerError,
		says(`rate.?limit|too many requests|overloaded|high demand|at capacity|unavailable|internal server error|bad gateway|timed out|` +
			`connection (failed|refused|reset|error)|(cannot|unable to) connect|fetch failed|stream disconnected|waiting for network`):
		return &record.Fault{Kind: record.FaultTransient, Message: message}
	}
	return nil
}

// resetTime reads when a usage limit lifts. It returns the zero time if the message does not say.
func resetTime(message string, now time.Time) time.Time {
	if m := regexp.MustCompile(`(?:after|in) ((?:[\d.]+[hms])+)\b`).FindStringSubmatch(message); m != nil {
		if wait, err := time.ParseDuration(m[1]); err == nil {
			return now.Add(wait)
		}
	}
	// A time is local, has a date unless it is today's, and is cut to the minute.
	m := regexp.MustCompile(`again at (?:(\w{3} \d+)\w\w(, \d{4}) )?(\d+:\d\d [AP]M)`).FindStringSubmatch(strings.Join(strings.Fields(message), " "))
	if m == nil {
		return time.Time{}
	}
	day := m[1] + m[2]
	if day == "" {
		day = now.Format("Jan 2, 2006")
	}
	at, err := time.ParseInLocation("Jan 2, 2006 3:04 PM", day+" "+m[3], now.Location())
	if err != nil {
		return time.Time{}
	}
	return at.Add(time.Minute)
}
