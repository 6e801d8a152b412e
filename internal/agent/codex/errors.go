package codex

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/record"
)

// setupErrors are Codex's own errors that only a person can mend, each by a part of its text.
// Its events give an error no code.
var setupErrors = []struct{ says, remedy string }{
	{"hit your spend cap", "raise the spend cap of the ChatGPT workspace, or ask its owner to"},
	{"workspace is out of credits", "add credits to the ChatGPT workspace, or ask its owner to"},
	{"To use Codex with your ChatGPT plan", planRemedy},
	{"not supported when using Codex with a ChatGPT account", agent.ModelRemedy},
	{"access token could not be refreshed", loginRemedy},
	{"login is required", loginRemedy},
	{"Missing environment variable", loginRemedy},
	{"codex-linux-sandbox was required", "install Codex again"},
}

const planRemedy = `upgrade the ChatGPT plan, or set CODEX_API_KEY and agent.billing = "key"`

// sortError puts the message of a failed turn into a class. It returns nil for a failure that
// belongs to the attempt.
func sortError(message string, now time.Time) *record.Fault {
	for _, known := range setupErrors {
		if strings.Contains(message, known.says) {
			return &record.Fault{Kind: record.FaultSetup, Message: message, Remedy: known.remedy}
		}
	}
	if strings.HasPrefix(message, "Error while reading the server response") {
		return &record.Fault{Kind: record.FaultTransient, Message: message}
	}
	status := statusIn(message)
	if status == 0 && billingCode.MatchString(message) {
		status = http.StatusPaymentRequired
	}
	return agent.SortError(status, message, loginRemedy, now)
}

var (
	// billingCode finds the API's own codes in the body of a 400, which Codex passes on as it came.
	billingCode = regexp.MustCompile(`billing_(hard_limit_reached|not_active)|spend_limit_exceeded|credit_balance_exhausted`)
	statusText  = regexp.MustCompile(`status:? (\d{3})\b`)
)

// statusIn returns the HTTP status that an error's text names, or zero.
func statusIn(message string) int {
	match := statusText.FindStringSubmatch(message)
	if match == nil {
		return 0
	}
	status, _ := strconv.Atoi(match[1])
	return status
}
