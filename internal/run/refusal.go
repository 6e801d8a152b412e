package run

import (
	"context"
	"errors"
	"strings"

	"gatekeeper/internal/config"
	"gatekeeper/internal/notify"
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

// TellRefusal tells of a queued run that has failed to start, since nobody may be watching. It uses
// only the user's own notifications: the repository's config may be what was refused.
func TellRefusal(ctx context.Context, host Host, run *record.Run) {
	host.Observe(run.ID, stoppedEvent(run))
	source, err := config.Read(host.Home.ConfigFile())
	if err != nil {
		return
	}
	settings, _ := config.Parse(source) // If it is broken, it has no notifications, and the refusal names it.
	for _, err := range notify.Send(ctx, settings.Notify, host.Home.DataDir, notification(run, StopLines(run.Stop))) {
		host.Observe(run.ID, record.Event{Kind: record.EventWarning, Text: "A notification was not delivered: " + err.Error() + "."})
	}
}
