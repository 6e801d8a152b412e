// Package cli is the command line. It translates arguments, calls down, and renders the answer:
// data to standard output, diagnostics to standard error.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"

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

// release is set by the linker, in `make dist`.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "development"
}

func whereabouts() (config.Home, string, error) {
	home, err := config.FindHome()
	if err != nil {
		return home, "", err
	}
	dir, err := os.Getwd()
	return home, dir, err
}

type projectAction = func(ctx context.Context, p *control.Project, args []string) error

// inProject makes a command's action out of one that needs the current checkout.
func inProject(action projectAction) func(*cobra.Command, []string) error {
	return withProject(control.Open, action)
}

// anywhere is inProject for an action that can do without one, given a run that is elsewhere.
func anywhere(action projectAction) func(*cobra.Command, []string) error {
	return withProject(control.OpenAnywhere, action)
}

func withProject(
	open func(context.Context, config.Home, string) (*control.Project, error), action projectAction,
) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		home, dir, err := whereabouts()
		if err != nil {
			return err
		}
		p, err := open(cmd.Context(), home, dir)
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

// verdict ends a command whose exit code says whether what it checked is sound.
func (a *app) verdict(failed bool, data any) error {
	if a.json {
		if err := a.out.JSON(data); err != nil {
			return err
		}
	}
	if failed {
		return exitCode(exitFailed)
	}
	return nil
}

func orEmpty[T any](list []T) []T { return append([]T{}, list...) }
