// Package doctor checks, before bed, the things that would stop a run in the night.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"gatekeeper/internal/branch"
	"gatekeeper/internal/config"
	"gatekeeper/internal/control"
	"gatekeeper/internal/gate"
	"gatekeeper/internal/git"
	"gatekeeper/internal/notify"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/sandbox"
	"gatekeeper/internal/text"
)

// Level says how a check went.
type Level string

// The levels. Only a failure would stop a run.
const (
	OK   Level = "ok"
	Warn Level = "warning"
	Fail Level = "failed"
)

// Check is one finding.
type Check struct {
	Name   string `json:"name"`
	Level  Level  `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// lowDisk is little enough that a night of builds may use it up.
const lowDisk = 1 << 30

type examination struct {
	report func(Check)
}

// Examine checks the checkout that holds dir, calling report for each finding as it is made. It
// checks the named plan, or with none those that it finds, and the named agent, or else the config's.
func Examine(ctx context.Context, home config.Home, dir, planPath, agent string, report func(Check)) {
	e := examination{report: report}
	repo, err := git.Open(ctx, dir)
	if e.passes("git", err) {
		version, _ := repo.Version(ctx)
		e.ok("git", "version "+version+", in "+repo.Root)
		e.identity(ctx, repo)
		dir = repo.Root
	}
	settings, err := config.Load(home, dir)
	canRunGates := false
	if e.passes("config", err) {
		e.ok("config", "no problems found")
		canRunGates = e.sandbox(settings)
		e.agents(ctx, settings.WithAgent(agent), dir)
		e.notifications(settings.Notify, dir)
	}
	e.disk(dir, home.DataDir)
	if repo == nil {
		return
	}
	project, err := control.Open(ctx, home, dir)
	if !e.passes("store", err) {
		return
	}
	defer project.Close()
	if project.Store.Shared() {
		e.ok("store", "the database "+project.Store.Name()+" answers")
	}
	names := e.plans(ctx, project, planPath)
	if owner, held := branch.CheckoutLane(repo).Holder(); held {
		e.problem("checkout", Warn, (&branch.BusyError{Owner: owner}).Error())
		return
	}
	e.tree(ctx, repo, names)
	if canRunGates {
		e.gates(ctx, project, names)
	}
}

func (e examination) ok(name, detail string) { e.report(Check{Name: name, Level: OK, Detail: detail}) }

// problem reports a message of the form that gatekeeper's errors have: "cause; remedy".
func (e examination) problem(name string, level Level, message string) {
	detail, fix, _ := strings.Cut(message, "; ")
	e.report(Check{
		Name: name, Level: level, Detail: detail, Fix: cmp.Or(fix, "correct that, then run `gatekeeper doctor` again"),
	})
}

func (e examination) passes(name string, err error) bool {
	if err != nil {
		e.problem(name, Fail, err.Error())
	}
	return err == nil
}

func (e examination) identity(ctx context.Context, repo *git.Repo) {
	signed, err := branch.CheckIdentity(ctx, repo)
	if !signed && !e.passes("identity", err) {
		return
	}
	ident, _ := repo.Run(ctx, "var", "GIT_AUTHOR_IDENT")
	e.ok("identity", ident[:strings.LastIndex(ident, ">")+1])
	switch {
	case !signed:
		e.ok("signing", "commits are not signed")
	case e.passes("signing", err):
		e.ok("signing", "commits are signed; the key must stay unlocked for the whole run")
	}
}

// sandbox reports whether any process could start.
func (e examination) sandbox(settings config.Config) bool {
	description, err := sandbox.Describe(settings)
	switch {
	case !e.passes("sandbox", err):
		return false
	case settings.Agent.Sandbox:
		e.ok("sandbox", description)
	default:
		e.report(Check{
			Name: "sandbox", Level: Warn, Detail: description, Fix: "remove agent.sandbox = false from the config",
		})
	}
	return true
}

func (e examination) notifications(settings config.Notify, dir string) {
	if len(settings.URLs)+len(settings.Command) == 0 {
		return
	}
	if err := notify.Check(settings, dir); err != nil {
		e.report(Check{Name: "notify", Level: Warn, Detail: err.Error(), Fix: "correct it under [notify] in the config"})
		return
	}
	e.ok("notify", "the settings are valid; nothing was sent")
}

func (e examination) disk(dirs ...string) {
	if !e.passes("disk", branch.CheckDisk(dirs...)) {
		return
	}
	var free []uint64
	for _, dir := range dirs {
		if bytes, err := branch.FreeBytes(dir); err == nil {
			free = append(free, bytes)
		}
	}
	switch {
	case len(free) == 0:
		e.problem("disk", Warn, "the free space could not be read; check it with df")
	case slices.Min(free) < lowDisk:
		e.problem("disk", Warn, fmt.Sprintf("only %d MB free; free some space, starting with `gatekeeper clean`",
			slices.Min(free)>>20))
	default:
		e.ok("disk", fmt.Sprintf("%d GB free", slices.Min(free)>>30))
	}
}

func (e examination) plans(ctx context.Context, project *control.Project, path string) (names []string) {
	var all []control.PlanProgress
	if path != "" {
		one, err := project.Plans().Get(ctx, path, control.StartOptions{})
		if !e.passes("plan", err) {
			return nil
		}
		all = append(all, one)
	} else if found, err := project.Plans().List(ctx); e.passes("plan", err) {
		if all = found; len(all) == 0 {
			e.problem("plan", Warn, "no plan was found; write one in .gatekeeper/plans/, or name one with `gatekeeper doctor PLAN`")
		}
	}
	for _, pp := range all {
		names = append(names, pp.Name)
		switch {
		case pp.Err != nil:
			e.problem("plan", Warn, pp.Err.Error())
		case len(pp.Plan.Warnings) > 0:
			e.report(Check{
				Name:   "plan",
				Level:  Warn,
				Detail: pp.Plan.Warnings[0],
				Fix:    "edit the plan, and check it with `gatekeeper plan show`",
			})
		default:
			e.ok("plan", pp.Name+": "+pp.Describe())
		}
	}
	return names
}

func (e examination) tree(ctx context.Context, repo *git.Repo, plans []string) {
	status, err := repo.Status(ctx)
	if !e.passes("tree", err) {
		return
	}
	staged, _ := repo.Staged(ctx, "HEAD") // It fails before the first commit, when nothing can differ from one.
	dirty := slices.DeleteFunc(slices.Concat(status.Changed, status.Untracked, status.Nested,
		git.Paths(staged)), func(path string) bool {
		return slices.Contains(plans, path) || run.Exempt("", path)
	})
	if len(dirty) == 0 {
		e.ok("tree", "clean")
		return
	}
	if folders := run.FindUnignored(status.Untracked); slices.ContainsFunc(dirty, folders.Holds) {
		e.report(Check{
			Name: "tree", Level: Warn, Detail: folders.Problem(), Fix: "ignore them with `" + folders.Command() + "`",
		})
		dirty = slices.DeleteFunc(dirty, folders.Holds)
	}
	if len(dirty) == 0 {
		return
	}
	slices.Sort(dirty)
	e.report(Check{Name: "tree", Level: Warn, Detail: "a new run needs a clean tree, and these have uncommitted changes: " + text.Paths(slices.Compact(dirty)),
		Fix: "commit or stash them, or run with --worktree"})
}

// detection says what was read from the project's CI beside its gates.
func (e examination) detection(choice gate.Choice) {
	for _, warning := range choice.Warnings {
		e.report(Check{
			Name: "ci", Level: Warn, Detail: warning, Fix: "correct it; the other gates are detected all the same",
		})
	}
	for _, line := range choice.DescribeInstalls() {
		e.ok("ci", "set-up: "+line)
	}
	for _, line := range choice.DescribeOmitted() {
		e.ok("ci", "left out: "+line)
	}
}

func onlyTestsFail(result record.GateResult) bool {
	return len(result.Findings) > 0 && !slices.ContainsFunc(result.Findings, func(f record.Finding) bool {
		return f.Test == ""
	})
}

func (e examination) gates(ctx context.Context, project *control.Project, plans []string) {
	_, choice, err := project.Settings(ctx)
	if !e.passes("gates", err) {
		return
	}
	e.detection(choice)
	outcome, err := project.RunGates(ctx, nil, func(result record.GateResult) {
		g := record.Gate{}
		if i := slices.IndexFunc(choice.Gates, func(g record.Gate) bool { return g.Name == result.Name }); i >= 0 {
			g = choice.Gates[i]
		}
		e.report(gateCheck(g, result, plans))
	})
	if len(outcome.Leftovers) > 0 {
		e.problem("gates", Warn, outcome.DescribeLeftovers())
	}
	if e.passes("gates", err) && len(outcome.Results) == 0 {
		e.problem("gates", Warn, "none are configured or detected, so steps would be unverified; add a [[gate]] to the config that `gatekeeper init` writes")
	}
}

// gateCheck says what a gate's result means for a run of one of some plans.
func gateCheck(g record.Gate, result record.GateResult, plans []string) Check {
	check := Check{Name: "gates", Level: OK, Detail: gate.Describe(result) + " (" + text.Duration(result.Duration) + ")"}
	if last := text.LastLines(result.Output, 1); result.Status == record.GateCouldNotStart && len(last) > 0 {
		check.Detail += ": " + text.Line(last[0], 200)
	}
	faulty := slices.IndexFunc(plans, func(plan string) bool { return gate.FailsOn(result, plan) })
	switch {
	case gate.IsUnusable(g, result) && !result.Denied:
		check.Level, check.Fix = Warn, "a run leaves it out; see its output with `gatekeeper gates`"
	case result.Status == record.GateCouldNotStart, result.Denied:
		check.Level, check.Fix = Fail, cmp.Or(result.Fix, "install what `"+result.Run+"` needs, or correct the gate in the config")
	case result.Status == record.GateFailed && result.Baseline && len(result.Findings) > 0:
		check.Detail = fmt.Sprintf("gate %q has %s that a run tolerates (%s)",
			result.Name, text.Count(len(result.Findings), "old finding"), text.Duration(result.Duration))
	case faulty >= 0:
		check.Level, check.Fix = Warn, "it fails on a plan; "+gate.FixForPlan(plans[faulty])
	case result.Status == record.GateFailed && onlyTestsFail(result):
		check.Level, check.Fix = Warn, "a run takes its steps, but is not complete until those tests pass; see them with `gatekeeper gates`"
	case result.Status.Red():
		check.Level, check.Fix = Warn, "no step is committed until it passes; see its output with `gatekeeper gates`"
	}
	if g.Source != "" {
		check.Detail += "; it is `" + text.Line(gate.Command(g), 200) + "`, from " + g.Source
	}
	return check
}
