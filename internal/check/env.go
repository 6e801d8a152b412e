package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gatekeeper/internal/config"
	"gatekeeper/internal/gate"
	"gatekeeper/internal/gate/guard"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
	"gatekeeper/internal/secret"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// Env runs gates in a workspace, and remembers what they found there.
type Env struct {
	Workspace *workspace.Workspace
	Config    config.Config
	// Baseline has every gate tolerate its old findings.
	Baseline bool
	// Memory is what the gates found on the last commit.
	Memory Memory
	// OwnSecrets returns the user's, which no change may add.
	OwnSecrets func() ([]secret.Own, error)
	// FoundSecrets is told of each that a change adds, before anything that may quote it is logged.
	FoundSecrets func([]secret.Secret) error

	// FailedInstall is the line of a step of CI's that could not set the workspace up, if there was one.
	FailedInstall string

	passes      passes
	read        readChange
	reinstalled reinstall
	// knownSources are the ignored source files that a step has been noticed for.
	knownSources []string
}

// Log takes what comes of checking, beside the results.
type Log interface {
	// Add queues lines for the run's log, and Flush shows them.
	Add(events ...record.Event)
	Flush() error
	// File returns the path for a command's output.
	File(name string) string
	// Leftovers keeps a tree that has what the gates left behind. New names the files among that which are new.
	Leftovers(ctx context.Context, tree record.Tree, added, rewritten []string) error
}

// Trial is one round of gates, and what it may forgive. With only Gates, it forgives old findings alone.
type Trial struct {
	Gates []record.Gate
	Log   Log
	Debt  record.Debt
	// Survey says that the round's findings are the baseline, and that every gate must run.
	Survey bool
	// Unchanged says that the files have no step's work in them, beyond what is committed.
	Unchanged bool

	// change is what the step did to the last commit, and redFirst adds its new tests to Debt.
	change   *guard.Change
	redFirst bool
	// step is the one that is being judged, if any is.
	step Step
	// lastRed are the red results of its last attempt, whose tests are tried first.
	lastRed []record.GateResult
}

// RunGates runs a trial on the workspace's tree, and takes away what the gates leave behind. It also
// returns the tracked files that they rewrote.
func (e *Env) RunGates(ctx context.Context, t Trial) (results []record.GateResult, rewritten []string, err error) {
	if len(t.Gates) == 0 {
		return nil, nil, nil
	}
	if err := e.Workspace.Git.Stage(); err != nil {
		return nil, nil, err
	}
	results, err = e.runGates(ctx, &t)
	if err != nil {
		return nil, nil, err
	}
	rewritten, err = e.Tidy(ctx, t.Log)
	return results, rewritten, err
}

// runGates returns the results in the order of the trial's gates.
func (e *Env) runGates(ctx context.Context, t *Trial) ([]record.GateResult, error) {
	var results []record.GateResult
	var broken []record.Gate
	var stillRed map[string]record.GateResult
	built := e.builtBy(t)
	for i, g := range t.Gates {
		var err error
		if i == built && len(broken) == 0 {
			if stillRed, err = e.failFast(ctx, t); err != nil {
				return results, err
			}
		}
		result := record.GateResult{Name: g.Name, Run: g.Run, Kind: g.Kind, FromPlan: g.FromPlan, Status: record.GateSkipped}
		pointless := slices.ContainsFunc(broken, func(failed record.Gate) bool { return gate.Pointless(g, failed) })
		early, failedEarly := stillRed[g.Name]
		switch {
		case failedEarly:
			result = early
		case g.Unusable, len(stillRed) > 0 && !t.wasRed(g):
			results = append(results, result)
			continue
		case t.Survey || !pointless:
			if result, err = e.tryGate(ctx, t, g); err != nil {
				return results, err
			}
		}
		if result.Status.Red() {
			broken = append(broken, g)
		}
		report(t.Log, result)
		results = append(results, result)
	}
	return results, nil
}

// tryGate gives one gate's verdict: reused, tolerated or rerun for a flake, as the case may be.
func (e *Env) tryGate(ctx context.Context, t *Trial, g record.Gate) (record.GateResult, error) {
	if pass, known := e.passes.results[Identity(g)]; known && e.passes.tree == e.Workspace.Tree() && !t.Survey {
		pass.Name, pass.Duration, pass.Flaky, pass.Reused = g.Name, 0, nil, true
		return pass, nil
	}
	result, err := e.runTolerantly(ctx, t, g, "")
	if err != nil || t.Survey {
		return result, err
	}
	isNew := func(test string) bool { return t.change != nil && t.change.Adds(test) }
	regressions := gate.Regressions(e.Memory.Gates[g.Name], result, isNew)
	if len(regressions) == 0 {
		return result, nil
	}
	t.Log.Add(record.Notice("Running %s once more, since %s passed before.",
		g.Name, text.Count(len(regressions), "failing test")))
	rerun, err := e.runTolerantly(ctx, t, g, "-rerun")
	return gate.AfterRerun(result, rerun, regressions), err
}

func (e *Env) runner() gate.Runner { return gate.NewRunner(e.Workspace.Root, e.reinstaller()) }

func (e *Env) reinstaller() reinstaller { return reinstaller{e.Workspace, &e.reinstalled} }

func (e *Env) runTolerantly(ctx context.Context, t *Trial, g record.Gate, logSuffix string) (record.GateResult, error) {
	first, err := e.run(ctx, e.runner(), g, t.Log, logSuffix)
	if err != nil {
		return first, err
	}
	if result := e.tolerate(t, g, first); result.Status != record.GateTolerated || len(result.Findings) == 0 {
		return result, nil
	}
	// A failure that is forgiven must not keep the rest of the gate from running.
	output, err := proc.CreateLog(t.Log.File("gate-" + plan.Slug(g.Name) + logSuffix + "-rest.log"))
	if err != nil {
		return first, err
	}
	whole, err := e.runner().RunToEnd(ctx, g, first, output)
	return e.tolerate(t, g, whole), errors.Join(err, output.Close())
}

// tolerate returns a result with its old and owed findings marked.
func (e *Env) tolerate(t *Trial, g record.Gate, result record.GateResult) record.GateResult {
	result.Findings = slices.Clone(result.Findings)
	before := e.Memory.Gates[g.Name]
	if t.Survey {
		before = gate.Remember(result)
	} else if t.redFirst {
		t.Debt = t.change.Borrow(t.Debt, before, result.Findings)
	}
	e.markInherited(t, g, before, &result)
	// A step's own command says what that step must make pass.
	if !g.StepsOwn || t.redFirst {
		gate.Tolerance{Before: before, Baseline: e.hasBaseline(g), Debt: t.Debt, Root: e.Workspace.Root}.Apply(&result)
	}
	return result
}

// run runs a command, with its output in a file of the log's.
func (e *Env) run(
	ctx context.Context, runner gate.Runner, g record.Gate, log Log, suffix string,
) (record.GateResult, error) {
	log.Add(record.Event{Kind: record.EventGateStarted, Text: g.Name})
	if err := log.Flush(); err != nil {
		return record.GateResult{}, err
	}
	path := log.File("gate-" + plan.Slug(g.Name) + suffix + ".log")
	output, err := proc.CreateLog(path)
	if err != nil {
		return record.GateResult{}, err
	}
	result, err := runner.Run(ctx, g, output)
	if result.Status.Red() {
		result.Log = path
	}
	blameSandbox(e.Workspace, g, &result)
	return result, errors.Join(err, output.Close())
}

// RunCommand runs a hook, which must simply pass.
func (e *Env) RunCommand(
	ctx context.Context, g record.Gate, env []string, needs proc.Needs, log Log,
) (record.GateResult, error) {
	return e.mustPass(ctx, gate.Runner{Root: e.Workspace.Root, Processes: e.reinstaller(), Env: env, Needs: needs}, g, log)
}

// mustPass runs a hook or a set-up command.
func (e *Env) mustPass(ctx context.Context, runner gate.Runner, g record.Gate, log Log) (record.GateResult, error) {
	g.Kind, g.HasChecked = record.GateHook, true
	result, err := e.run(ctx, runner, g, log, "")
	if err == nil {
		report(log, result)
	}
	return result, err
}

// report queues the news of a result.
func report(log Log, result record.GateResult) {
	e := record.Event{
		Kind: record.EventGateFinished, Status: string(result.Status),
		Text: fmt.Sprintf("%s %s (%s)", result.Name, result.Phrase(), text.Duration(result.Duration)),
	}
	if result.Status.Red() {
		e.Details = result.Highlights(6)
	}
	if result.Denied {
		e.Details = append(e.Details, "To fix it, "+result.Fix+".")
	}
	log.Add(e)
	for _, id := range result.Flaky {
		log.Add(record.Warning("The test %s is flaky: it failed, and then passed on the same tree.", id))
	}
}

// passes are the gates that passed on one tree in this process, by Identity.
type passes struct {
	tree    record.Tree
	results map[string]record.GateResult
}

// keepPasses is called only after a round that left the files exactly as it found them.
func (e *Env) keepPasses(gates []record.Gate, results []record.GateResult) {
	e.passes = passes{tree: e.Workspace.Tree(), results: map[string]record.GateResult{}}
	for i, result := range results {
		if result.Status == record.GatePassed {
			e.passes.results[Identity(gates[i])] = result
		}
	}
}
