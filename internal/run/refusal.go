package run

import (
	"errors"
	"strings"

	"gatekeeper/internal/record"
)

// Refusal returns the reason, the details and the remedies in an error that kept a run from starting.
func Refusal(err error) *record.Stop {
	if h, ok := errors.AsType[*halt](err); ok {
		return new(h.Stop)
	}
	lines := strings.Split(err.Error(), "\n")
	return &record.Stop{Cause: record.CauseError, Reason: lines[0], Details: lines[1:]}
}
