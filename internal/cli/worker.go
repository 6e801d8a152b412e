package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"gatekeeper/internal/control"
	"gatekeeper/internal/queue"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

func (a *app) workerCommand() *cobra.Command {
	options := queue.Options{Slots: 1}
	var serving serveOptions
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Take queued and scheduled runs",
		Long: `Take queued and scheduled runs: those of this machine's checkouts, in place, and those of remote
repositories, in clones. It runs whatever is queued, with this account's credentials. Workers on several
machines share the PostgreSQL database in GATEKEEPER_DATABASE_URL. SIGTERM hands the runs back.`,
		Example: "  gatekeeper worker\n  gatekeeper worker --slots 4 --name build-1 --listen 127.0.0.1:4284 --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.Version, options.Log = version(), a.logger(slog.LevelInfo)
			return a.work(cmd.Context(), options, serving)
		},
	}
	cmd.Flags().Var(parsed[int]{&options.Slots, "N", parseCount}, "slots", "work on up to N runs at once (default 1)")
	cmd.Flags().Var(parsed[string]{&options.Name, "NAME", func(name string) (string, error) {
		return name, queue.CheckName(name)
	}},
		"name", "its name, which paused runs wait for (default: one made from the host's)")
	cmd.Flags().Var(parsed[time.Duration]{&options.Lease, "LENGTH", parseLease}, "lease",
		fmt.Sprintf("how long it may be silent before others take its runs (default %s)", queue.DefaultLease))
	serving.bind(cmd, "serve /healthz and /metrics on a host and port")
	return a.withJSON(cmd)
}

func parseLease(value string) (time.Duration, error) {
	lease, err := time.ParseDuration(value)
	if err != nil || lease < 2*time.Second {
		return 0, errors.New("give a length of time of 2s or more, such as 20s")
	}
	return lease, nil
}

// logger writes one record to a line of standard error: as JSON with --json, and otherwise as key=value.
func (a *app) logger(least slog.Level) *slog.Logger {
	options := &slog.HandlerOptions{Level: least}
	if a.json {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}

// work runs a worker until a signal ends it.
func (a *app) work(ctx context.Context, options queue.Options, serving serveOptions) error {
	// A reader of the log that goes away must not end the runs.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	home, _, err := whereabouts()
	if err != nil {
		return err
	}
	registry, err := control.OpenRegistry(ctx, home)
	if err != nil {
		return err
	}
	defer registry.Close()
	var listener net.Listener
	if serving.address != "" {
		if os.Getenv(tokenVariable) == "" {
			return errors.New("--listen needs a token for /metrics; set " + tokenVariable + " to a long random text")
		}
		if listener, err = net.Listen("tcp", serving.address); err != nil {
			return fmt.Errorf("%w; choose another address with --listen", err)
		}
		defer func() { _ = listener.Close() }()
	}
	options.Observe = logEvent
	worker, err := queue.Start(ctx, registry, options)
	if err != nil {
		return err
	}
	log := options.Log.With("worker", worker.Name())
	defer func() { log.Info("the worker has stopped", "handed_back", worker.Stop()) }()
	about := []any{"slots", options.Slots, "store", registry.StoreName(), "version", options.Version}
	if ctx = worker.Until(ctx); listener == nil {
		log.Info("the worker is up", about...)
		<-ctx.Done()
	} else {
		log.Info("the worker is up", append(about, "url", "http://"+listener.Addr().String())...)
		err = serving.server(registry, log).ServeHealth(ctx, listener)
	}
	if err == nil {
		err = context.Cause(ctx)
	}
	return err
}

// logEvent leaves out an agent's output, which is in the store.
func logEvent(log *slog.Logger, runID string, e record.Event) {
	level, fields := slog.LevelInfo, []any{"run", runID, "event", e.Kind}
	switch e.Kind {
	case record.EventAgentText, record.EventToolCall:
		return
	case record.EventWarning:
		level = slog.LevelWarn
	}
	if e.Step > 0 {
		fields = append(fields, "step", e.Step)
	}
	if e.Attempt > 0 {
		fields = append(fields, "attempt", e.Attempt)
	}
	if e.Status != "" {
		fields = append(fields, "status", e.Status)
	}
	log.Log(context.Background(), level, text.Line(e.Text, 500), fields...)
}
