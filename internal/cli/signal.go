package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"gatekeeper/internal/proc"
)

type signalError struct{ syscall.Signal }

func (e signalError) Error() string { return "interrupted by " + e.String() }

// untilSignal returns a context that the first SIGINT, SIGTERM or SIGHUP ends. A third ends the
// process at once, which a run survives as it does any crash. Ctrl-Z stops its children with it.
func untilSignal() context.Context {
	proc.ShareStops()
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 3)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // As it is under nohup.
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		first, _ := (<-signals).(syscall.Signal)
		cancel(signalError{first})
		<-signals
		<-signals
		os.Exit(exitSignal + int(first))
	}()
	return ctx
}

func signalCode(ctx context.Context) int {
	if cause, ok := errors.AsType[signalError](context.Cause(ctx)); ok {
		return exitSignal + int(cause.Signal)
	}
	return 0
}
