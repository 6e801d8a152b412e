package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"gatekeeper/internal/calendar"
	"gatekeeper/internal/config"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/text"
)

// parsed is a flag whose text is checked as it is read, so that a bad value is a usage error.
type parsed[T any] struct {
	into  *T
	kind  string
	parse func(string) (T, error)
}

func (p parsed[T]) String() string { return "" }
func (p parsed[T]) Type() string   { return p.kind }

func (p parsed[T]) Set(value string) (err error) {
	*p.into, err = p.parse(value)
	return err
}

func parseCount(value string) (int, error) {
	n, err := strconv.Atoi(value)
	if err != nil || n < 1 {
		return 0, errors.New("give a whole number, 1 or more")
	}
	return n, nil
}

// noCap is the value of a cap's flag that lifts the cap.
const noCap = "none"

func parseDollars(value string) (float64, error) {
	if value == noCap {
		return record.NoCap, nil
	}
	usd, err := strconv.ParseFloat(strings.TrimPrefix(value, "$"), 64)
	if err != nil || !(usd > 0) || math.IsInf(usd, 0) {
		return 0, errors.New("give an amount of US dollars above zero, such as 5 or 0.50, or none")
	}
	return usd, nil
}

func parseTokens(value string) (int64, error) {
	if value == noCap {
		return record.NoCap, nil
	}
	tokens, err := text.ParseTokens(value)
	if err != nil {
		return 0, fmt.Errorf("%w, or none", err)
	}
	return tokens, nil
}

// parseAge reads a length of time, or a number of days such as 14d.
func parseAge(value string) (time.Duration, error) {
	if number, inDays := strings.CutSuffix(value, "d"); inDays {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			return time.Duration(days) * 24 * time.Hour, nil
		}
	} else if age, err := time.ParseDuration(value); err == nil && age >= 0 {
		return age, nil
	}
	return 0, errors.New("give a length of time, such as 14d or 12h")
}

// launchFlags are those of every command that starts a run. Until gets the deadline as it was typed.
func launchFlags(cmd *cobra.Command, l *run.Launch, until *string) {
	f := cmd.Flags()
	f.Var(parsed[int]{&l.Steps, "N", parseCount}, "steps", "stop after committing N steps")
	f.Var(parsed[int]{&l.Options.Attempts, "N", parseCount}, "attempts", "allow each step N attempts (default 3)")
	agentFlag(cmd, &l.Options.Agent, "the AGENT that works on the steps")
	f.StringVar(&l.Options.Model, "model", "", "the agent's `MODEL`")
	f.Var(parsed[float64]{&l.Options.MaxCost, "USD", parseDollars}, "max-cost",
		"pause when the run has cost this much in all")
	f.Var(parsed[float64]{&l.Options.MaxStepCost, "USD", parseDollars}, "max-step-cost",
		"pause when one step has cost this much (default 20 if billed)")
	f.Var(parsed[int64]{&l.Options.MaxStepTokens, "N", parseTokens}, "max-step-tokens",
		"pause when one step has used this many tokens, such as 40M")
	f.Var(parsed[time.Time]{&l.Options.Until, "TIME", func(value string) (time.Time, error) {
		*until = value
		return calendar.Moment(value, time.Now())
	}}, "until", "pause at a time of day (07:00) or after a while (8h)")
	f.BoolVar(&l.Merge, "merge", false, "work on a branch, and merge it at the end if the gates pass on the merge")
	f.BoolVar(&l.PullRequest, "pr", false, "work on a branch, then push it and open a pull request with gh or glab")
	f.BoolFuncP("follow", "f", "--pr, and then mend its failed checks and answer its review",
		func(value string) (err error) {
			l.Follow, err = strconv.ParseBool(value)
			l.PullRequest = l.PullRequest || l.Follow
			return err
		})
	f.BoolVar(&l.Reload, "reload", false, "adopt the plan and config as they are on disk, whoever changed them")
	f.BoolVar(&l.Options.Baseline, "baseline", false, "have every gate tolerate the findings that it had before the run")
	f.BoolVar(&l.Options.Auto, "auto", false, "allow 20 attempts, review each step, and assess and replan one that is stuck")
	f.BoolVar(&l.Options.KeepGoing, "keep-going", false,
		"park a failed step, and go on with those that declare that they do not need it")
	f.BoolVar(&l.Options.Approve, "approve", false, "hold each step for your approval before its commit")
	noSandboxFlag(cmd, &l.Options.NoSandbox)
	reviewSwitch := func(name string, on bool, usage string) {
		f.BoolFunc(name, usage, func(value string) error {
			given, err := strconv.ParseBool(value)
			l.Options.Review = new(given == on)
			return err
		})
	}
	reviewSwitch("review", true, "have a read-only agent review each step once its gates pass")
	reviewSwitch("no-review", false, "turn review off, whatever the config says")
	cmd.MarkFlagsMutuallyExclusive("review", "no-review")
	cmd.MarkFlagsMutuallyExclusive("merge", "pr")
	cmd.MarkFlagsMutuallyExclusive("merge", "follow")
}

func noSandboxFlag(cmd *cobra.Command, into *bool) {
	cmd.Flags().BoolVar(into, "no-sandbox", false, "let agents, gates and hooks do whatever you can")
}

// agentFlag names an agent that needs no other setting.
func agentFlag(cmd *cobra.Command, into *string, usage string) {
	names := strings.Join(config.AgentNames(), ", ")
	cmd.Flags().Var(parsed[string]{into, "AGENT", func(word string) (string, error) {
		if word = strings.ToLower(word); !slices.Contains(config.AgentNames(), word) {
			return "", fmt.Errorf("give one of %s; any other is set under [agent] in the config", names)
		}
		return word, nil
	}}, "agent", usage+": "+names)
}

const runUsage = "the `RUN`, if not the latest"

// forRun gives a command the flags that every one about a run's step has.
func (a *app) forRun(cmd *cobra.Command, runID *string) *cobra.Command {
	cmd.Flags().StringVar(runID, "run", "", runUsage)
	return a.withJSON(cmd)
}

func (a *app) withJSON(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&a.json, "json", false, "print JSON")
	return cmd
}
