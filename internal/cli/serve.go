package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"gatekeeper/internal/config"
	"gatekeeper/internal/control"
	"gatekeeper/internal/demo"
	"gatekeeper/internal/queue"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
	"gatekeeper/internal/web"
)

const (
	defaultAddress = "127.0.0.1:4283"
	listenUsage    = "listen on a host and port; port 0 takes a free one (default " + defaultAddress + ")"
	tokenVariable  = "GATEKEEPER_TOKEN"
)

// serveOptions are the flags of the commands that listen.
type serveOptions struct {
	address string
	hosts   []string
}

func (o *serveOptions) bind(cmd *cobra.Command, usage string) {
	cmd.Flags().Var(parsed[string]{&o.address, "ADDR", parseAddress}, "listen", usage)
	cmd.Flags().Var(parsed[[]string]{&o.hosts, "NAME", func(name string) ([]string, error) {
		if address, err := url.Parse("//" + name); err != nil || address.Host != name || address.Hostname() == "" {
			return nil, errors.New("give a host name alone, such as dash.example.com")
		}
		return append(o.hosts, name), nil
	}}, "host", "also answer to this host name, which a tunnel or a proxy uses; may be repeated")
}

func (o *serveOptions) server(registry *control.Registry, log *slog.Logger) *web.Server {
	server := &web.Server{
		Registry: registry,
		Token:    cmp.Or(strings.TrimSpace(os.Getenv(tokenVariable)), rand.Text()),
		Hosts:    o.hosts,
		Version:  version(),
		Log:      log,
	}
	if name, _, _ := net.SplitHostPort(o.address); name != "" && net.ParseIP(name) == nil {
		server.Hosts = append(server.Hosts, o.address)
	}
	return server
}

func parseAddress(value string) (string, error) {
	if _, _, err := net.SplitHostPort(value); err != nil {
		return "", fmt.Errorf("give a host and a port, such as %s", defaultAddress)
	}
	return value, nil
}

func (a *app) serveCommand() *cobra.Command {
	var options serveOptions
	cmd := &cobra.Command{
		Use: "serve", Short: "Open the dashboard and the HTTP API",
		Long: `Serve the dashboard and the HTTP API, and work on the queued runs of this machine's checkouts. Every
request needs the token in the link that this prints; set GATEKEEPER_TOKEN to choose it. Runs that are
under way when the server stops or dies continue when it is started again.`,
		Example: "  gatekeeper serve\n  gatekeeper serve --listen 127.0.0.1:8080 --host dash.example.com", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			home, dir, err := whereabouts()
			if err != nil {
				return err
			}
			return a.serve(cmd.Context(), home, dir, options, "")
		},
	}
	options.bind(cmd, listenUsage)
	return a.withJSON(cmd)
}

func (a *app) serveDemo(ctx context.Context, d demo.Demo, scripted bool, options serveOptions) error {
	if scripted {
		if err := d.PrepareToBeWatched(ctx); err != nil {
			return err
		}
		a.out.Line("This demo's agent is a script, not a model. The gates, the failure, the retry and the commits are real.")
	}
	a.out.Line("The demo's repository is " + d.Repo + ".")
	return a.serve(ctx, d.Home, d.Repo, options, demo.Plan)
}

// serve runs the server until a signal ends it. If a plan is named, it is queued first.
func (a *app) serve(ctx context.Context, home config.Home, dir string, options serveOptions, plan string) error {
	// A reader that goes away, such as a closed pager, must not end the runs.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	registry, err := control.OpenRegistry(ctx, home)
	if err != nil {
		return err
	}
	defer registry.Close()
	listener, err := net.Listen("tcp", cmp.Or(options.address, defaultAddress))
	if err != nil {
		return fmt.Errorf("%w; if a dashboard is already there, use that one, or else choose another address with --listen",
			err)
	}
	defer func() { _ = listener.Close() }()
	// The runs' own lines say what a person needs of an ordinary day.
	server := options.server(registry, a.logger(slog.LevelWarn))
	// Outside a repository the dashboard starts with the ones it knows, and offers to add another.
	if here, err := registry.AddRepository(ctx, dir); err == nil {
		server.First = here.ID
	}
	var printing sync.Mutex
	worker := queue.Options{Server: true, Version: version(), Log: server.Log, Observe: func(_ *slog.Logger, runID string, e record.Event) {
		printing.Lock()
		defer printing.Unlock()
		a.showServed(runID, e)
	}}
	if a.json {
		worker.Log, worker.Observe = a.logger(slog.LevelInfo), logEvent
	}
	if server.Queue, err = queue.Start(ctx, registry, worker); err != nil {
		return err
	}
	defer func() {
		if handedBack := server.Queue.Stop(); handedBack > 0 && !a.json {
			a.err.Line(text.Count(handedBack, "run") + " will continue when the server is started again.")
		}
	}()
	path := "/"
	if plan != "" {
		id, err := server.Queue.Execute(ctx, server.First, plan, record.Order{})
		if err != nil {
			return err
		}
		path = "/runs/" + id
	}
	printing.Lock()
	err = a.announce(listener.Addr(), path, server.Token, options.hosts)
	printing.Unlock()
	if err != nil {
		return err
	}
	ctx = server.Queue.Until(ctx)
	if err := server.Serve(ctx, listener); err != nil {
		return err
	}
	return context.Cause(ctx)
}

func (a *app) announce(address net.Addr, path, token string, hosts []string) error {
	listening, _ := address.(*net.TCPAddr)
	local := *listening
	if local.IP.IsUnspecified() {
		local.IP = net.IPv4(127, 0, 0, 1)
	}
	link := func(origin string) string { return origin + path + "?token=" + url.QueryEscape(token) }
	origin := "http://" + local.String()
	if !listening.IP.IsLoopback() {
		a.err.Warning("other machines can reach this server, and its token crosses the network unencrypted; whoever has the token can run code as you")
	}
	if a.json {
		return a.out.JSONLine(map[string]string{"url": origin, "token": token, "link": link(origin)})
	}
	a.out.Line("The dashboard is at " + link(origin))
	for _, host := range hosts {
		a.out.Line("Through your proxy: " + link("https://"+host))
	}
	a.out.Line("Whoever has this link can run code as you. Ctrl-C stops the server.")
	return nil
}

// showServed tells of the runs that the server starts and stops.
func (a *app) showServed(runID string, e record.Event) {
	switch e.Kind {
	case record.EventRunStarted:
		a.err.Line(text.Line(e.Text, 300))
	case record.EventRunStopped:
		a.err.Line("Run " + runID + strings.TrimPrefix(text.Line(e.Text, 300), "Run"))
	}
}
