package agent

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"gatekeeper/internal/config"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/text"
)

// Preface comes before every brief: a prompt that starts with "/" would run as a slash command.
const Preface = "Your instructions for this session follow.\n\n"

// Argv returns the command line of a known program, whose name the settings may replace.
func Argv(settings config.Agent, program string, args ...string) []string {
	if len(settings.Command) == 0 {
		return append([]string{program}, args...)
	}
	return slices.Concat(settings.Command, args)
}

// Option returns the arguments among args that give an option under one of its names, if any do.
func Option(args []string, names ...string) []string {
	for i, arg := range args {
		name, _, joined := strings.Cut(arg, "=")
		switch {
		case !slices.Contains(names, name):
		case joined:
			return args[i : i+1]
		case i+1 < len(args):
			return args[i : i+2]
		}
	}
	return nil
}

// WithModel adds to an agent's name the model that the settings choose, if they do.
func WithModel(name string, settings config.Agent) string {
	if settings.Model == "" {
		return name
	}
	return name + " (" + settings.Model + ")"
}

// Ask puts a quick question to an agent's program. One that cannot answer gives no output.
func Ask(ctx context.Context, dir string, argv []string, env ...string) (stdout, stderr string) {
	out, diagnostics := proc.NewExcerpt(64<<10), proc.NewExcerpt(4<<10)
	_, _ = proc.Run(ctx, proc.Spec{
		Argv: argv, Dir: dir, Env: env, Stdout: out, Stderr: diagnostics, Timeout: 20 * time.Second,
	})
	return out.String(), diagnostics.String()
}

// Version returns the version number that a command prints, or nothing.
func Version(ctx context.Context, dir string, argv []string) string {
	out, _ := Ask(ctx, dir, argv)
	return regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(out)
}

// CheckCaps refuses a cap of the user's that an agent could run past unnoticed.
func CheckCaps(who Agent, limits config.Run) error {
	const remedy = `remove it from the config or give its flag the value "none", and limit the run with `
	traits := who.Traits()
	instead := "--until or --steps"
	if traits.ReportsTokens {
		instead = "--max-step-tokens"
	}
	switch {
	case limits.CapsCost() && !traits.ReportsCost:
		return fmt.Errorf("%s does not report what it costs as it works, so a cost cap cannot be kept; %s",
			text.Line(traits.Name, 80), remedy+instead)
	case limits.CapsTokens() && !traits.ReportsTokens:
		return fmt.Errorf("%s does not report its tokens as it works, so a token cap cannot be kept; %s",
			text.Line(traits.Name, 80), remedy+instead)
	}
	return nil
}
