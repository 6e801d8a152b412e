// Package config reads gatekeeper's settings and says where its own files live.
package config

import (
	"fmt"
	"time"
)

// Config is every setting, with defaults filled in. docs/configuration.md is generated from the
// comments on its fields and on theirs, where the name of a page becomes a link.
type Config struct {
	// The agent that works on steps. See agents.md.
	Agent Agent `toml:"agent"`
	// What agents, gates and hooks may reach besides the workspace. The repository's lists add to your own.
	// See security.md#allowing-more.
	Sandbox Sandbox `toml:"sandbox"`
	// The limits of a run. See running.md#caps.
	Run Run `toml:"run"`
	// Each is one gate, and any without `add` replaces all the detected ones. The repository's replace your own. See
	// gates.md#configured-gates.
	Gates []Gate `toml:"gate"`
	// Which gates are detected. See gates.md#detected-gates.
	Detect Detect `toml:"detect"`
	// Each is a server that runs beside the agent and the gates. See workspaces.md#services.
	Services []Service `toml:"service"`
	// The built-in gates. Paths are patterns as in `.gitignore`, without `!`. See gates.md#guards.
	Guards Guards `toml:"guards"`
	// The agent that reviews a step. What is not set here is as under `[agent]`. See gates.md#review.
	Review Review `toml:"review"`
	// The agent that diagnoses a stuck step. See running.md#when-a-step-is-stuck.
	Assess Assess `toml:"assess"`
	// When a step is assessed, and how far it may be replanned. See running.md#when-a-step-is-stuck.
	Replan Replan `toml:"replan"`
	// What a workspace gets beyond your ignored files. See workspaces.md#what-a-workspace-has.
	Worktree Worktree `toml:"worktree"`
	// Sizes are in tokens, and 0 leaves that part out. See context.md#the-brief.
	Context Context `toml:"context"`
	// Each is a further server for the agent. See context.md#more-mcp-servers.
	MCP []MCPServer `toml:"mcp"`
	// Which files are searched. See context.md#exploring-the-code.
	Index Index `toml:"index"`
	// How a pull request is opened and followed. See review.md#following-the-pull-request.
	PullRequest PullRequest `toml:"pull_request"`
	// Where a run says that it has stopped. See running.md#notifications.
	Notify Notify `toml:"notify"`
}

// Run is the [run] table.
type Run struct {
	Attempts int     `toml:"attempts"` // In all, for each step.
	MaxCost  float64 `toml:"max_cost"` // US dollars for a run; 0 is no cap.
	// US dollars for a step; 0 is no cap. If not set, it is 20 where usage is billed.
	MaxStepCost *float64 `toml:"max_step_cost"`
	// Tokens for a step; 0 is no cap. If not set, it is 20 million where usage is billed and its cost may be unknown.
	MaxStepTokens *int64   `toml:"max_step_tokens"`
	MaxBackoff    Duration `toml:"max_backoff"` // The total wait for an overloaded or unreachable service.
	// The wait after a failed attempt. It doubles each time, up to 10 minutes. If not set, there is none.
	RetryDelay Duration `toml:"retry_delay"`
}

// Gate is one [[gate]] table.
type Gate struct {
	Name    string   `toml:"name"`    // What to call it, if not by its shell line.
	Run     string   `toml:"run"`     // A shell line.
	Dir     string   `toml:"dir"`     // Its folder, if not the root.
	Timeout Duration `toml:"timeout"` // If not set: 30 minutes at first, then five times that run, or 10 minutes if more.
	// "build", "lint" or "test". If not set, it is told from the shell line and the name.
	Kind     string `toml:"kind"`
	Baseline bool   `toml:"baseline"` // Tolerates its old findings. See gates.md#old-findings.
	// A pattern for the JUnit XML that it writes, if not in the usual folders.
	JUnit string `toml:"junit"`
	Fix   string `toml:"fix"` // A formatter's line. It runs after the agent, on the step's own files.
	Add   bool   `toml:"add"` // Joins the detected gates, and replaces only one of the same name.
}

// Guards is the [guards] table.
type Guards struct {
	Tests     bool     `toml:"tests"`       // The guards against lost, weakened and empty tests.
	Proof     string   `toml:"proof"`       // "flag" a step that no test notices, "require" proof, or turn it "off".
	Secrets   bool     `toml:"secrets"`     // The guard against secrets and `.env` files.
	Notices   bool     `toml:"notices"`     // Notes on changed gates, and flags for stubs, suppressions and the like.
	MaxFileMB float64  `toml:"max_file_mb"` // For a new file; 0 is no limit.
	Allow     []string `toml:"allow"`       // Paths that may hold secrets, large files or dependencies, or be needed though ignored.
	Protected []string `toml:"protected"`   // Paths that no attempt may change.
}

// The values of guards.proof.
const (
	ProofFlag    = "flag"
	ProofRequire = "require"
	ProofOff     = "off"
)

// Worktree is the [worktree] table.
type Worktree struct {
	Copy    []string `toml:"copy"`    // Untracked files, folders or patterns to copy into it.
	Setup   string   `toml:"setup"`   // A shell line to run there once. It can read your checkout if it names `GATEKEEPER_ORIGIN`.
	Timeout Duration `toml:"timeout"` // For that line.
}

// Notify is the [notify] table.
type Notify struct {
	URLs    []string `toml:"urls"`    // shoutrrr URLs.
	Command []string `toml:"command"` // It gets the message as input, with `GATEKEEPER_RUN`, `GATEKEEPER_PLAN` and `GATEKEEPER_STATE`.
}

// Duration is a positive length of time, written as "90s" or "1h30m".
type Duration struct{ time.Duration }

// UnmarshalText refuses bare numbers, whose unit would be a guess.
func (d *Duration) UnmarshalText(written []byte) error {
	parsed, err := time.ParseDuration(string(written))
	if err != nil || parsed <= 0 {
		return fmt.Errorf("%q is not a length of time; write one such as \"90s\", \"10m\" or \"1h30m\"", written)
	}
	d.Duration = parsed
	return nil
}

// Defaults returns the settings in force when no file sets any.
func Defaults() Config {
	return Config{
		Agent: Agent{
			Kind: KindClaude, Sandbox: true, Billing: BillingSubscription,
			Timeout: Duration{time.Hour}, IdleTimeout: Duration{15 * time.Minute},
		},
		Run:         Run{Attempts: 3, MaxBackoff: Duration{2 * time.Hour}},
		Detect:      Detect{CI: true},
		Guards:      Guards{Tests: true, Proof: ProofFlag, Secrets: true, Notices: true, MaxFileMB: 5},
		Review:      Review{Rounds: 3},
		Replan:      defaultReplan,
		PullRequest: defaultPullRequest,
		Context:     defaultContext,
		Index:       DefaultIndex(),
		Worktree:    Worktree{Timeout: Duration{30 * time.Minute}},
	}
}
