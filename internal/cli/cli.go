// Package cli is the command line. It translates arguments, calls down, and renders the answer:
// data to standard output, diagnostics to standard error.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"gatekeeper/internal/cli/view"
	"gatekeeper/internal/config"
	"gatekeeper/internal/control"
)

// The exit codes of the contract. A signal adds its number to exitSignal.
const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
	exitPaused = 3
	exitSignal = 128
)

// exitCode ends a command that has already said all that there is to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

// usageError is a mistake in the arguments that only shows once a command is running.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

type signalError struct{ syscall.Signal }

func (e signalError) Error() string { return "interrupted by " + e.String() }

// app is what every command shares.
type app struct {
	out, err view.Output
	json     bool
	// started says that the arguments were accepted and a command began.
	started bool
}

// Main runs a command line and returns its exit code.
func Main(args []string) int {
	ctx := untilSignal()
	a := &app{out: view.NewOutput(os.Stdout), err: view.NewOutput(os.Stderr)}
	root := a.root()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitDone
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if code := signalCode(ctx); code != 0 {
		return code
	}
	a.err.Line("gatekeeper: " + err.Error())
	if _, misused := errors.AsType[usageError](err); misused || !a.started {
		a.err.Line("See `" + cmd.CommandPath() + " --help`.")
		return exitUsage
	}
	return exitFailed
}

// untilSignal returns a context that the first SIGINT, SIGTERM or SIGHUP ends. A third ends the
// process at once, which a run survives as it does any crash.
func untilSignal() context.Context {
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

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "development"
}

// Commands returns the tree of commands, for generating their reference.
func Commands() *cobra.Command { return (&app{}).root() }

func (a *app) root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "gatekeeper",
		Short: "Run a markdown plan step by step with a coding agent, and commit only what passes your checks",
		Example: `  gatekeeper demo            # see it work, with no account
  gatekeeper run plan.md     # run a plan in this repository
  gatekeeper summary         # read what happened`,
		Version: version(), SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := cmd.ValidateFlagGroups()
			a.started = err == nil
			return err
		},
	}
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Run a plan", []*cobra.Command{a.runCommand(), a.resumeCommand(), a.serveCommand(), a.demoCommand()}},
		{"Steer a run", append(a.steerCommands(), a.approvalCommands()...)},
		{"Help a stuck step", a.stuckCommands()},
		{"See what happened", []*cobra.Command{a.statusCommand(), a.summaryCommand(), a.logCommand(), a.runsCommand(), a.verifyCommand(), a.insightsCommand()}},
		{"Work across cleared contexts", []*cobra.Command{a.checkpointCommand(), a.phaseCommand()}},
		{"Explore the code", append(a.indexCommands(), a.contextCommand(), a.memoryCommand())},
		{"Prepare and tidy", []*cobra.Command{a.plansCommand(), a.planCommand(), a.initCommand(), a.gatesCommand(), a.doctorCommand(), a.cleanCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	root.AddCommand(mcpCommand(), watchdogCommand(), a.skillCommand())
	return root
}

func (a *app) withJSON(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&a.json, "json", false, "print JSON")
	return cmd
}

func whereabouts() (config.Home, string, error) {
	home, err := config.FindHome()
	if err != nil {
		return home, "", err
	}
	dir, err := os.Getwd()
	return home, dir, err
}

// inProject makes a command's action out of one that needs the current checkout.
func inProject(action func(ctx context.Context, p *control.Project, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		home, dir, err := whereabouts()
		if err != nil {
			return err
		}
		p, err := control.Open(cmd.Context(), home, dir)
		if err != nil {
			return err
		}
		defer p.Close()
		return action(cmd.Context(), p, args)
	}
}

func optional(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}
