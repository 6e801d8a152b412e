package check

import (
	"context"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"gatekeeper/internal/gate/code"
	"gatekeeper/internal/gate/guard"
	"gatekeeper/internal/record"
	"gatekeeper/internal/workspace/stray"
)

// hider keeps from the gates what agents have left, and no commit can hold.
type hider struct{ *Env }

// declared reads what the workspace's manifests ask for.
func (e *Env) declared(ctx context.Context, c *Change) stray.Declared {
	tracked, _ := e.Workspace.Repo.Files(ctx, "--cached") // If git fails, so does the next thing asked of it.
	var lines []string
	for _, g := range c.gates(e) {
		lines = append(lines, g.Run)
	}
	return stray.ReadDeclared(e.Workspace.Root, tracked, lines)
}

// hideStrays takes out of the workspace what agents have left there and no commit can hold.
//
// That is done before the gates run, so that a step which does not need them costs no second run.
func (e hider) hideStrays(ctx context.Context, c *Change) error {
	place := e.Workspace.Strays()
	declared := sync.OnceValue(func() stray.Declared { return e.declared(ctx, c) })
	c.strays = slices.DeleteFunc(place.Find(declared), func(path string) bool {
		name := place.Name(path)
		return guard.Allows(e.Config.Guards, name) || e.Workspace.IsExempt(name) || declared().IsPatched(path)
	})
	return place.Hide(c.strays)
}

// blameStrays takes the results of gates that ran without the strays. If they pass with them, it adds a result
// that says so. Some strays are what the workspace's set-up makes, so that gets its chance first.
func (e hider) blameStrays(ctx context.Context, c *Change, results []record.GateResult) ([]record.GateResult, error) {
	red := record.RedGates(results)
	if len(red) == 0 || len(c.strays) == 0 {
		return results, nil
	}
	place := e.Workspace.Strays()
	needed, err := place.Restore()
	if err != nil || len(needed) == 0 {
		return results, err
	}
	gates := slices.DeleteFunc(c.gates(e.Env), func(g record.Gate) bool {
		return !slices.ContainsFunc(red, func(r record.GateResult) bool { return r.Name == g.Name })
	})
	again, _, err := e.RunGates(ctx, Trial{Gates: gates, Log: quietLog{unannounced{c.Log}, "with-ignored-"}, Debt: c.Debt})
	if err != nil || len(gates) == 0 || len(record.RedGates(again)) > 0 {
		return results, err
	}
	if results, err = e.afterSetUp(ctx, c, results); err != nil || len(record.RedGates(results)) == 0 {
		return results, err
	}
	const most = 20
	var findings []record.Finding
	for _, path := range needed[:min(len(needed), most)] {
		findings = append(findings, record.Finding{
			Kind: record.FindingGuard, File: place.Name(path), Message: "an agent wrote it, and no commit can hold it",
		})
	}
	result := record.FailedWith(uncommittedName, record.GateGuard, "the gates pass only with ignored files, edits to installed packages, or packages that "+
		"no manifest declares. Have git track the file or a gate generate it, undo the edit, or declare the package; the user can allow a path with guards.allow", findings)
	report(c.Log, result)
	return append(results, result), nil
}

const uncommittedName = "ignored files guard"

// afterSetUp hides the strays again, sets the workspace up, and runs the gates. With no set-up that works, some
// earlier results stand.
func (e hider) afterSetUp(ctx context.Context, c *Change, earlier []record.GateResult) ([]record.GateResult, error) {
	if err := e.hideStrays(ctx, c); err != nil {
		return nil, err
	}
	isSetUp, err := e.setUpAgain(ctx, c.Log)
	if err != nil || !isSetUp {
		return earlier, err
	}
	return e.settle(ctx, c)
}

func (e hider) setUpAgain(ctx context.Context, log Log) (succeeded bool, err error) {
	if e.Config.Worktree.Setup == "" {
		return e.Install(ctx, log)
	}
	result, err := e.SetUp(ctx, e.Config.Worktree.Setup, e.Workspace.Strays().Checkout, log)
	return !result.Status.Red(), err
}

// quietLog is for a second run of gates that is no verdict on the step.
type quietLog struct {
	unannounced
	prefix string
}

func (l quietLog) File(name string) string { return l.Log.File(l.prefix + name) }

// newSources returns the source files in some strays, each the first time that it is asked about.
func (e hider) newSources(strays []string) (sources []string) {
	const most = 100
	place := e.Workspace.Strays()
	for _, top := range strays {
		_ = filepath.WalkDir(top, func(path string, _ fs.DirEntry, _ error) error {
			if len(sources) == most {
				return fs.SkipAll
			}
			if name := place.Name(path); code.IsCode(name) && !slices.Contains(e.knownSources, name) &&
				!builtOrInstalled.MatchString(name) {
				sources = append(sources, name)
			}
			return nil
		})
	}
	e.knownSources = append(e.knownSources, sources...)
	return sources
}

var builtOrInstalled = regexp.MustCompile(`(?:^|/)(?:node_modules|site-packages|dist|build|out|coverage|htmlcov|obj|\.[^/]+)/`)
