package workspace

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"gatekeeper/internal/config"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/text"
)

const (
	serviceTimeout = time.Minute
	readyInterval  = 100 * time.Millisecond
)

// ServiceError says why a service is not ready, with the end of what it printed.
type ServiceError struct {
	Reason string
	Output []string
}

func (e *ServiceError) Error() string {
	return strings.Join(append([]string{e.Reason}, e.Output...), "\n  ")
}

// service is a server that runs for as long as the workspace is held.
type service struct {
	config.Service
	// env names a folder of its own, which stays when it is started again.
	env    []string
	cancel func()
	// ended is closed once its command has, and only then may output and end be read.
	ended  chan struct{}
	output *proc.Excerpt
	end    proc.Result
	err    error
}

// Serve starts those of some services that are not running, in order, and waits for each to be ready.
// They end when the workspace is closed. logFile gives the path for a log's name.
func (w *Workspace) Serve(ctx context.Context, wanted []config.Service, logFile func(name string) string) error {
	for _, settings := range wanted {
		i := slices.IndexFunc(w.services, func(s *service) bool { return s.Name == settings.Name })
		if i < 0 {
			dir, err := w.TempDir("service")
			if err != nil {
				return err
			}
			i = len(w.services)
			w.services = append(w.services, &service{Service: settings, env: []string{"GATEKEEPER_SERVICE_DIR=" + dir}})
		}
		s := w.services[i]
		if s.isUp(ctx, w) {
			continue
		}
		if err := s.start(ctx, w, logFile("service-"+s.Name+".log")); err != nil {
			return err
		}
	}
	return nil
}

func (s *service) hasEnded() bool {
	select {
	case <-s.ended:
		return true
	default:
		return false
	}
}

// isUp is also true of a command that has put its server in the background and succeeded.
func (s *service) isUp(ctx context.Context, runner proc.Runner) bool {
	if s.ended == nil {
		return false
	}
	return !s.hasEnded() || s.end.OK() && (s.Ready == "" || s.isReady(ctx, runner))
}

func (s *service) isReady(ctx context.Context, runner proc.Runner) bool {
	end, err := runner.Run(ctx, proc.Spec{Argv: proc.Shell(s.Ready), Env: s.env, Timeout: 10 * time.Second})
	return err == nil && end.OK()
}

func (s *service) start(ctx context.Context, runner proc.Runner, logPath string) error {
	// The agent and the gates would otherwise work on a database of the user's own.
	if s.ended == nil && s.Ready != "" && s.isReady(ctx, runner) {
		return &ServiceError{Reason: fmt.Sprintf("the service %q is ready before it has been started, so another server answers in its place; "+
			"stop that one, or give the service a port of its own", s.Name)}
	}
	log, err := proc.CreateLog(logPath)
	if err != nil {
		return err
	}
	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	s.cancel, s.ended, s.output = cancel, make(chan struct{}), proc.NewExcerpt(8<<10)
	output := io.MultiWriter(s.output, log)
	go func() {
		defer close(s.ended)
		s.end, s.err = runner.Run(running, proc.Spec{
			Argv: proc.Shell(s.Run), Env: s.env, Stdout: output, Stderr: output, KeepDescendants: true,
		})
		_ = log.Close() // The service's verdict does not depend on its log.
	}()
	return s.await(ctx, runner)
}

func (s *service) await(ctx context.Context, runner proc.Runner) error {
	timeout := cmp.Or(s.Timeout.Duration, serviceTimeout)
	for began := time.Now(); s.Ready != "" && !s.isReady(ctx, runner); time.Sleep(readyInterval) {
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case s.hasEnded() && s.err != nil:
			return s.err
		case s.hasEnded() && !s.end.OK():
			return s.failure(fmt.Sprintf("exited with code %d; correct its `run` in the config", s.end.ExitCode))
		case time.Since(began) > timeout:
			s.stop()
			return s.failure(fmt.Sprintf("was not ready after %s; correct its `ready` in the config, or raise its `timeout`",
				text.Duration(timeout)))
		}
	}
	return nil
}

func (s *service) failure(what string) error {
	return &ServiceError{
		Reason: fmt.Sprintf("the service %q %s", s.Name, what), Output: text.LastLines(text.Clean(s.output.String()), 8),
	}
}

// stop ends the command. A server that it left in the background ends with the workspace's scope.
func (s *service) stop() {
	if s.ended != nil {
		s.cancel()
		<-s.ended
	}
}
