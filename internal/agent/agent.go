// Package agent defines what gatekeeper needs from a coding agent. Its subpackages are the adapters.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"gatekeeper/internal/config"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// Agent makes attempts, each in a new process that starts from an empty context.
type Agent interface {
	// Check says whether the agent can work in dir, without calling a model.
	Check(ctx context.Context, dir string) (Profile, error)
	// Attempt runs the agent once. An agent that fails is a Result; an error is gatekeeper's own.
	Attempt(ctx context.Context, task Task) (Result, error)
	// Traits are what holds for every agent of this kind.
	Traits() Traits
}

// Traits are the differences between agents that the loop must know about.
type Traits struct {
	// Name says which agent this is, and with which model.
	Name string
	// Login is the same for agents that are paid for in the same way, whatever their models. It is
	// empty for an agent that has no use for Task.Prepaid.
	Login string
	// ReportTool says that the agent reports through an MCP tool rather than by writing a file.
	ReportTool bool
	// These say what it reports while it works, and so which caps it can be held to.
	ReportsCost, ReportsTokens bool
	// MayLackPrice says that it gives a cost for some models, and only tokens for others.
	MayLackPrice bool
}

// Profile is what Check learned about an installed agent.
type Profile struct {
	Version string
	// Account says who pays, and is empty if gatekeeper cannot tell.
	Account string
	// Metered says that each token is billed, rather than covered by a subscription.
	Metered bool
	// Prepaid says that a subscription covers all that it uses. With neither, it may be billed.
	Prepaid bool
}

// Role is what an agent is asked to do.
type Role string

// The roles. Only the first may change files.
const (
	RoleImplement Role = "implement"
	RoleReview    Role = "review"
	RoleAssess    Role = "assess"
	RoleReplan    Role = "replan"
	RoleDraft     Role = "draft"
)

// Task is one attempt's input.
type Task struct {
	Role  Role
	Brief string
	Dir   string
	// Step is a position in the plan, counting from 1.
	Step, Attempt int
	ReportFile    string
	// DeskFile has the settings for the agent's requests for context, and is empty if it may make none.
	DeskFile string
	// MoreServers are the user's own MCP servers.
	MoreServers []Server
	// Budget is the most that the attempt may spend, in US dollars, or zero for no cap.
	Budget float64
	// TokenBudget is the same in tokens.
	TokenBudget int64
	// Prepaid is the Profile's. It holds the agent to its subscription, even if that is logged out.
	Prepaid bool
	// Used, if set, is told all that the process has used, each time that grows. Calls come one at a
	// time, from any goroutine, and the last has the Result's Usage.
	Used func(total record.Usage)

	Env []string
	// Runner starts the agent.
	Runner proc.Runner
	// Needs is what the sandbox must allow it, beyond what Confined works out.
	Needs proc.Needs
	// Log takes the agent's raw output, and Emit what it says and does, for as long as it returns true.
	Log  io.Writer
	Emit func(kind record.EventKind, text string) (more bool)
}

// Result is how an agent's process ended.
type Result struct {
	Interrupted bool
	// Failure says why the agent did not finish, and Output how it ended. Both are empty if it did.
	Failure, Output string
	Fault           *record.Fault
	// FinalText is the agent's last message, which stands in for a missing report's summary.
	FinalText string
	Refused   []string
	Usage     record.Usage
}

// These variables hold a task's ReportFile, Role and DeskFile.
const (
	ReportVariable = "GATEKEEPER_REPORT"
	RoleVariable   = "GATEKEEPER_ROLE"
	DeskVariable   = "GATEKEEPER_DESK"
)

// NoDesk is the value of DeskVariable that turns requests for context off. With no such variable they have no
// allowance.
const NoDesk = "off"

// Spec returns the part of an agent's process that is the same for every adapter.
func (t Task) Spec(settings config.Agent, argv []string) proc.Spec {
	return proc.Spec{
		Argv: argv, Dir: t.Dir, Stdin: strings.NewReader(t.Brief),
		Timeout: settings.Timeout.Duration, IdleTimeout: settings.IdleTimeout.Duration,
		Env: append([]string{
			"GATEKEEPER_STEP=" + strconv.Itoa(t.Step),
			"GATEKEEPER_ATTEMPT=" + strconv.Itoa(t.Attempt),
			RoleVariable + "=" + string(t.Role),
			ReportVariable + "=" + t.ReportFile,
			DeskVariable + "=" + cmp.Or(t.DeskFile, NoDesk),
		}, t.Env...),
	}
}

// Ended returns what can be told from a process's end alone.
func Ended(settings config.Agent, end proc.Result) Result {
	switch {
	case end.Ending == proc.Cancelled:
		return Result{Interrupted: true}
	case end.Ending == proc.TimedOut:
		return Result{Failure: fmt.Sprintf("the agent timed out after %s (agent.timeout)",
			text.Duration(settings.Timeout.Duration))}
	case end.Ending == proc.Idle:
		return Result{Failure: fmt.Sprintf("the agent timed out after %s with no output (agent.idle_timeout)",
			text.Duration(settings.IdleTimeout.Duration))}
	case end.ExitCode != 0:
		return Result{Failure: fmt.Sprintf("the agent exited with code %d", end.ExitCode)}
	}
	return Result{}
}

// NotStarted is the result for a program that could not be run. Any other error is passed on.
func NotStarted(err error) (Result, error) {
	if _, ok := errors.AsType[*proc.StartError](err); !ok {
		return Result{}, err
	}
	return Result{Fault: &record.Fault{
		Kind: record.FaultSetup, Message: err.Error(), Remedy: "install it, or correct agent.command in the config",
	}}, nil
}
