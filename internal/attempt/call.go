package attempt

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/config"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
	"gatekeeper/internal/secret"
	"gatekeeper/internal/workspace"
)

// Among an attempt's files, these are its brief and the agent's raw output.
const (
	BriefFile = "brief.md"
	AgentLog  = "agent.log"
)

// Files are the names, in an attempt's folder, of one agent process's input and output.
type Files struct{ Prompt, Log, Answer string }

// FilesNamed returns the names for a read-only agent's call.
func FilesNamed(stem string) Files { return Files{stem + ".md", stem + ".log", stem + ".json"} }

// Host is whoever an agent is called for.
type Host interface {
	// Publish takes what the agent says and does. It is called from another goroutine.
	Publish(events []record.Event) error
	// Admit is called once the prompt is written, just before the agent starts.
	Admit(who agent.Traits, files Files) (Admission, error)
	// Charge is given what the agent has used since the last charge, and at its end the tool calls that
	// it was refused. It is called from another goroutine.
	Charge(usage record.Usage, refused []string) error
}

// Admission is what an agent may have.
type Admission struct {
	// Budget is in US dollars. Either is zero for no cap.
	Budget      float64
	TokenBudget int64
	// Prepaid holds the agent to the subscription that it had when the run began.
	Prepaid bool
	// DeskFile has the settings for its requests for context, and Requests returns those that it has
	// made since the last call. Both may be empty.
	DeskFile string
	Requests func() []string
	// Needs is what answering them takes.
	Needs proc.Needs
}

// Caller starts agents in a workspace, for one attempt.
type Caller struct {
	Host      Host
	Workspace *workspace.Workspace
	// Dir takes the attempt's files.
	Dir string
	// Step is a position in the plan, and Number counts the attempts at it.
	Step, Number int
	// Mask has the secrets that no prompt may show.
	Mask   *secret.Mask
	Config config.Config
}

// File returns the path of one of the attempt's files.
func (c Caller) File(name string) string { return filepath.Join(c.Dir, name) }

// Call runs one agent process. An agent that fails is a result, and not an error.
func (c Caller) Call(
	ctx context.Context, who agent.Agent, role agent.Role, prompt string, files Files,
) (agent.Result, error) {
	c.Mask.Hide(&prompt)
	if role != agent.RoleImplement && c.Config.Guards.Secrets {
		secret.HideLikely(&prompt) // A brief is masked as it is written.
	}
	if err := c.writePrompt(prompt, files); err != nil {
		return agent.Result{}, err
	}
	admission, err := c.Host.Admit(who.Traits(), files)
	if err != nil {
		return agent.Result{}, err
	}
	log, err := proc.CreateLog(c.File(files.Log))
	if err != nil {
		return agent.Result{}, err
	}
	transcript := startTranscript(c, c.File(files.Log), admission.Requests)
	tab := &tab{host: c.Host, traits: who.Traits()}
	task := agent.Task{
		Role: role, Brief: prompt, Dir: c.Workspace.Root, Runner: c.Workspace, Step: c.Step, Attempt: c.Number,
		ReportFile: c.File(files.Answer), DeskFile: admission.DeskFile, Needs: admission.Needs,
		Budget: admission.Budget, TokenBudget: admission.TokenBudget, Prepaid: admission.Prepaid, Used: tab.used,
		Log: log, Emit: transcript.add,
	}
	if role == agent.RoleImplement { // Their tools may write.
		task.MoreServers = servers(c.Config.MCP)
	}
	result, err := who.Attempt(ctx, task)
	cutErr := agent.CutAnswer(task.ReportFile)
	chargeErr := tab.close(&result)
	if result.Usage.Uncosted && who.Traits().MayLackPrice && c.Config.Run.CapsCost() {
		transcript.add(record.EventWarning, who.Traits().Name+" has no price for its model, so the cost cap does not bind it.")
	}
	return result, errors.Join(err, transcript.close(), log.Close(), cutErr, chargeErr)
}

func (c Caller) writePrompt(prompt string, files Files) error {
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return err
	}
	if err := os.RemoveAll(c.File(files.Answer)); err != nil {
		return err
	}
	return os.WriteFile(c.File(files.Prompt), []byte(prompt), 0o600)
}

// servers returns the further MCP servers that the config gives the agent.
func servers(configured []config.MCPServer) (all []agent.Server) {
	for _, c := range configured {
		server := agent.Server{Name: c.Name, Command: c.Command[0], Args: c.Command[1:], Env: map[string]string{}}
		for _, entry := range c.Env {
			name, value, given := strings.Cut(entry, "=")
			if !given {
				value = os.Getenv(name)
			}
			server.Env[name] = value
		}
		all = append(all, server)
	}
	return all
}
