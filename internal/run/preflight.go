package run

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/agent/adapters"
	"gatekeeper/internal/branch"
	"gatekeeper/internal/config"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/sandbox"
	"gatekeeper/internal/text"
)

// launch takes this time's flags, and finds the problems that would otherwise show only after an agent had done
// its work.
func (s starter) launch(launch Launch, switchBranch bool) (agent.Profile, error) {
	launched := policy.Launched{
		Options: launch.Options, Merge: launch.Merge,
		PullRequest: launch.PullRequest, Follow: launch.Follow, Switch: switchBranch,
	}
	if err := s.record(launched); err != nil {
		return agent.Profile{}, err
	}
	return s.checkInputs()
}

// checkInputs reads the frozen plan and config, and makes sure that a run can work from them.
func (s starter) checkInputs() (agent.Profile, error) {
	if err := s.inputs.parse(s.run().Revisions); err != nil {
		return agent.Profile{}, err
	}
	if err := s.inputs.checkReading(); err != nil {
		return agent.Profile{}, err
	}
	if err := s.checkOrder(); err != nil {
		return agent.Profile{}, err
	}
	if _, err := branch.CheckIdentity(s.ctx, s.line.Repo); err != nil {
		return agent.Profile{}, err
	}
	settings := s.inputs.config
	if _, err := sandbox.Describe(settings); err != nil {
		return agent.Profile{}, err
	}
	profile, err := s.checkAgent(settings.Agent)
	if err != nil {
		return profile, err
	}
	if settings.Review.Enabled {
		if _, err := s.checkAgent(settings.Reviewer()); err != nil {
			return profile, fmt.Errorf("the reviewer cannot run: %w", err)
		}
	}
	if err := courier(s).checkPossible(); err != nil {
		return profile, err
	}
	if err := branch.CheckGit(s.ctx, s.line.Repo); err != nil {
		return profile, err
	}
	return profile, s.checkDisk()
}

func (s starter) checkOrder() error {
	if broken := s.inputs.plan.BrokenOrder(s.run().Plan); len(broken) > 0 {
		return errors.New("the order of the plan's steps cannot be worked out:\n" + strings.Join(broken, "\n"))
	}
	return nil
}

func (s starter) checkAgent(settings config.Agent) (agent.Profile, error) {
	who := adapters.New(settings)
	if err := agent.CheckCaps(who, s.inputs.config.Run); err != nil {
		return agent.Profile{}, err
	}
	profile, err := who.Check(s.ctx, s.run().Origin)
	if err != nil {
		return profile, err
	}
	s.inputs.accounts.add(who.Traits(), profile)
	s.inputs.accounts.capSteps(&s.loop.limits, s.inputs.config.Run)
	return profile, nil
}

// checkStepAgents makes sure, before the first step, that each agent which a step names can run.
func (s starter) checkStepAgents() error {
	checked := map[string]bool{"": true}
	for _, step := range s.state().Steps {
		name := s.inputs.step(step).Flow.Agent
		if checked[name] || step.Settled() {
			continue
		}
		checked[name] = true
		if err := s.checkStepAgent(step); err != nil {
			return err
		}
	}
	return nil
}

func (s starter) checkStepAgent(step *record.Step) error {
	settings, err := agentFor(s.session, step, nil)
	if err != nil {
		return err
	}
	if _, err := s.checkAgent(settings); err != nil {
		return fmt.Errorf("the agent of step %d cannot run: %w", step.Position, err)
	}
	return nil
}

// uncommitted returns the checkout's changed paths, and whether exempt ones have changed too.
func (s starter) uncommitted() (dirty []string, exempt bool, err error) {
	status, err := s.line.Repo.Status(s.ctx, "--ignore-submodules=untracked")
	name := s.run().Plan
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(status.Changed, status.Staged, status.Untracked,
		status.Nested))))
	dirty = slices.DeleteFunc(slices.Clone(all), func(path string) bool {
		return Exempt(name, path) || isOwnFolder(s.session, path)
	})
	return dirty, len(dirty) < len(all), err
}

// checkClean refuses a checkout whose changes the run would not see, and might be expected to.
func (s starter) checkClean() error {
	again := record.Remedy{Command: "gatekeeper run ...", Purpose: "then run the plan again"}
	if ops := s.line.Repo.Operations(); len(ops) > 0 {
		return pause(record.CauseCheckout, "a git "+ops[0].Command+" is in progress in the checkout",
			record.Remedy{
				Command: "git " + ops[0].Command + " --continue", Purpose: "finish it, or give it up with --abort",
			}, again)
	}
	dirty, exempt, err := s.uncommitted()
	if err != nil || len(dirty) == 0 {
		return err
	}
	status, err := s.line.Repo.Status(s.ctx, "--ignore-submodules=untracked")
	if err != nil {
		return err
	}
	if folders := FindUnignored(status.Untracked); slices.ContainsFunc(dirty, folders.Holds) {
		return pause(record.CauseCheckout, folders.Problem(), record.Remedy{
			Command: folders.Command(), Purpose: "ignore them",
		}, again)
	}
	stash := []string{"git", "stash", "push", "--include-untracked"}
	if name := s.run().Plan; exempt {
		stash = append(stash, "--", ":/", ":/!.gatekeeper")
		if filepath.IsLocal(name) && !strings.HasPrefix(name, ".gatekeeper/") {
			stash = append(stash, ":/!"+name)
		}
	}
	return pause(record.CauseCheckout, "the run needs a clean tree, and these have uncommitted changes: "+text.Paths(dirty),
		record.Remedy{
			Command: shellquote.Join(stash...), Purpose: "stash them; or commit them, or add them to .gitignore",
		}, again)
}
