package run

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/brief"
	"gatekeeper/internal/checkpoint"
	"gatekeeper/internal/config"
	"gatekeeper/internal/gate"
	"gatekeeper/internal/git"
	"gatekeeper/internal/memory"
	"gatekeeper/internal/record"
	"gatekeeper/internal/workspace"
)

var globCharacter = regexp.MustCompile(`[\\*?\[\]{}]`)

// source leaves out the plan, which a brief has in a better form, and the files that were ignored
// when the run began, whatever git says of them now.
func (s *session) source() brief.Source {
	settings := s.config.Index
	if s.judged.change != nil {
		// The index would keep a copy.
		for _, secret := range s.judged.change.Secrets() {
			settings.Exclude = append(slices.Clip(settings.Exclude), globCharacter.ReplaceAllString(secret.File, `\$0`))
		}
	}
	return brief.Source{
		Home: s.Home, Dir: s.run.Checkout, Repo: s.ws.Repo, Settings: &settings, Wait: s.config.Context.Wait.Duration,
		Hidden: append(s.ws.Ignored(), s.run.Plan, ".gatekeeper/plans/", ".gatekeeper/codebase/", config.ProjectFile, checkpoint.File),
	}
}

// writeBrief returns the prompt for the attempt that a step has just been given, which starts from tree.
func (s *session) writeBrief(ctx context.Context, step *record.Step, tree string, traits agent.Traits) (brief.Brief, error) {
	in := brief.Input{
		Plan: s.plan, PlanName: s.run.Plan, Steps: s.steps, Step: step, Gates: s.gatesOf(step), Earlier: s.attemptsAt(step, 0),
		Debt: s.run.Debt, Last: s.isLast(step), Guards: s.config.Guards, Tolerates: s.toleratesOld, Notes: s.notesFor(step),
		ReportTool: traits.ReportTool, AllowSharedChanges: s.config.Agent.AllowSharedChanges, Settings: s.config.Context,
	}
	var err error
	if in.Diff, err = s.ws.Diff(s.ctx, step.StartTree, tree, brief.DiffLimit); err != nil {
		return brief.Brief{}, err
	}
	judged := slices.DeleteFunc(slices.Clone(in.Earlier), func(a *record.Attempt) bool { return !a.Outcome.Spent() || a.Tree == "" })
	if n := len(judged); n > 1 && step.Restored == 0 && judged[n-2].Base == judged[n-1].Base {
		if in.LastDiff, err = s.ws.Diff(s.ctx, judged[n-2].Tree, judged[n-1].Tree, brief.DiffLimit/3); err != nil {
			return brief.Brief{}, err
		}
	}
	for _, position := range s.plan.Steps[step.Position-1].Needs() {
		needed := brief.Needed{Step: s.steps[position-1]}
		if commit := needed.Commit; commit != "" && len(in.Needs) < brief.NeedsShown {
			files, _ := s.ws.Repo.Run(s.ctx, "diff-tree", "-r", "--root", "--no-commit-id", "--name-only", "-z", commit) // A brief can do without.
			needed.Changed = slices.DeleteFunc(strings.Split(files, "\x00"), func(path string) bool { return path == "" || s.exempt(path) })
		}
		in.Needs = append(in.Needs, needed)
	}
	if s.Store != nil && s.config.Context.Memories > 0 {
		if in.Memories, err = s.Store.Memories(s.ctx, s.run.Clone, memory.Considered); err != nil {
			return brief.Brief{}, err
		}
	}
	b, err := brief.Write(ctx, in, s.source())
	s.mask.Hide(&b.Text)
	return b, err
}

// openDesk writes what the MCP server needs in order to answer one agent's requests, and returns
// that file and its ledger. Both are empty if requests are off.
func (s *session) openDesk(a *record.Attempt, name string) (file, ledger string, err error) {
	if !s.config.Context.Enabled || s.config.Context.RequestTokens == 0 {
		return "", "", nil
	}
	stem := s.logFile(a, strings.TrimSuffix(name, ".log"))
	desk := brief.Desk{Source: s.source(), Allowance: s.config.Context.RequestTokens, Ledger: stem + "-requests.jsonl"}
	desk.Hidden = s.ws.Ignored()
	return stem + "-desk.json", desk.Ledger, agent.WriteAnswer(stem+"-desk.json", desk)
}

// NextBrief returns the brief for the next attempt at a step, and changes nothing. The run is one
// that has been saved, or else a draft with its steps; repo is nil outside a git checkout.
func NextBrief(ctx context.Context, host Host, repo *git.Repo, run *record.Run, steps []*record.Step, pick func([]*record.Step) (*record.Step, error)) (brief.Brief, error) {
	s := newSession(ctx, host, run)
	s.ws = workspace.Inspect(repo, s.exempt)
	if err := s.imagine(steps); err != nil {
		return brief.Brief{}, err
	}
	s.config = WithOptions(s.config, s.run.Options)
	step, err := pick(s.steps)
	if err != nil {
		return brief.Brief{}, err
	}
	settings, err := s.agentFor(step)
	if err != nil {
		return brief.Brief{}, err
	}
	tree := step.StartTree
	for _, a := range s.attemptsAt(step, 0) {
		if a.Tree != "" && (a.Seq == step.Restored || step.Restored == 0) && !step.Settled() && tree != "" {
			tree = a.Tree
		}
	}
	s.renewAllowance(step)
	step.Attempts++
	return s.writeBrief(ctx, step, tree, NewAgent(settings).Traits())
}

// imagine sets a session up as a run would find it, without taking hold of anything.
func (s *session) imagine(steps []*record.Step) error {
	if s.run.HasStarted() {
		return s.load()
	}
	s.frozen, s.steps = frozenFiles{}, steps
	for _, name := range frozenNames {
		onDisk, err := s.readFrozen(name)
		if err != nil {
			return err
		}
		s.frozen[name] = frozenFile{text: onDisk}
	}
	if err := s.parseFrozen(); err != nil {
		return err
	}
	if s.adoptSteps(); s.ws.Repo == nil {
		s.run.Gates = WithPlanGates(gate.Choose(s.config.Gates, s.run.Checkout, nil), s.plan, s.run.Checkout)
		return nil
	}
	return s.chooseGates()
}

// servers returns the further MCP servers that the config gives the agent of an attempt.
func servers(configured []config.MCPServer) (all []agent.Server) {
	for _, c := range configured {
		server := agent.Server{Name: c.Name, Command: c.Command[0], Args: c.Command[1:], Env: map[string]string{}}
		for _, entry := range c.Env {
			name, value, given := strings.Cut(entry, "=")
			if server.Env[name] = value; !given {
				server.Env[name] = os.Getenv(name)
			}
		}
		all = append(all, server)
	}
	return all
}
