// Package brief writes the prompt for an attempt. It is all that passes from one attempt to the next.
package brief

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"
	"text/template"

	"gatekeeper/internal/config"
	"gatekeeper/internal/gate"
	"gatekeeper/internal/index/tokens"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/record"
	"gatekeeper/internal/secret"
	"gatekeeper/internal/text"
)

const (
	// DiffLimit is how many bytes of the diff so far a brief carries.
	DiffLimit = 48 << 10
	// gateOutputLimit is shared among the red gates.
	gateOutputLimit = 48 << 10
	// Only the nearest steps are described, so that a brief does not grow with a long plan.
	summariesShown, titlesShown = 30, 100
	triesShown                  = 30
	summaryLimit, changesLimit  = 800, 600
)

//go:embed brief.md
var source string

var layout = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("brief").Funcs(template.FuncMap{
		"fenced": text.Fenced, "command": gate.Command, "describe": gate.Describe,
		"some": func(paths []string) string { return text.Line(strings.Join(paths, ", "), 2000) },
	}).Parse(source))
})

// Input is what a brief is made from.
type Input struct {
	Plan     *plan.Plan
	PlanName string
	// Steps are the run's, in the plan's order, and Step is the one to work on.
	Steps []*record.Step
	Step  *record.Step
	Gates []record.Gate
	// Services are the servers that run beside the agent.
	Services []config.Service
	// Earlier are the step's attempts so far, and Diff is what they have left in the tree.
	Earlier []*record.Attempt
	Diff    string
	// LastDiff is what the last attempt changed, if there was one before it.
	LastDiff string
	// DroppedDiff is what the step had changed before the branch's new commits conflicted with it.
	DroppedDiff string
	Notes       []string
	// Needs are the steps that it names in its fields.
	Needs []Needed
	// Changed has the files that the latest steps' commits changed, by the step's position.
	Changed map[int][]string
	// Debt is what earlier steps left failing, and Last says that this step must pay it.
	Debt   record.Debt
	Last   bool
	Guards config.Guards
	// Tolerates reports whether a gate has old findings that do not block.
	Tolerates func(record.Gate) bool

	Memories []*record.Memory
	Settings config.Context

	ReportTool         bool
	AllowSharedChanges bool
}

const (
	// NeedsShown is how many of a step's dependencies a brief describes.
	NeedsShown = 20
	// ChangesShown is for how many of the latest steps a brief lists the changed files.
	ChangesShown = 5
)

// Needed is a step that another depends on, with the files that its commit changed.
type Needed struct {
	*record.Step
	Changed []string
}

type view struct {
	Input
	Body string
	// Groups are the sections that only some steps share.
	Groups []*plan.Section
	// Before and After describe the other steps, a line each.
	Before, After []string
	// Failure is the last attempt that was judged, and Red its failing gates.
	Failure     *record.Attempt
	Red         []record.GateResult
	Findings    findingsView
	Interrupted bool
	Tried       []string
}

// Write returns the brief. If the index cannot be had, it does without, and warns.
func Write(ctx context.Context, in Input, source Source) (Brief, error) {
	tokens.Prepare()
	secret.Prepare()
	v, texts := viewOf(in), map[string]string{}
	for _, name := range []string{partRules, partGates, partStep, partPlan, partFeedback, partSteps} {
		var out strings.Builder
		if err := layout().ExecuteTemplate(&out, name, v); err != nil {
			return Brief{}, fmt.Errorf("write the brief: %w", err)
		}
		texts[name] = strings.TrimSpace(out.String())
	}
	if in.Guards.Secrets && texts[partFeedback] != "" {
		texts[partFeedback] = hideSecrets(texts[partFeedback])
	}
	var code Code
	var problem error
	if in.Settings.Enabled {
		if code, problem = source.Open(ctx); problem == nil {
			defer code.Close()
		}
	}

	b := newBudget(in.Settings)
	if in.Guards.Secrets && hidePlanSecrets(texts) {
		b.warn("%s has what looks like a secret, which is masked in briefs. Give the agent the name of an environment variable instead, or set guards.secrets = false.", in.PlanName)
	}
	for _, name := range []string{partRules, partGates, partStep} {
		b.put(name, texts[name], false)
	}
	if b.left < 0 {
		b.warn("Step %d and the rules alone are %d tokens over what context.budget allows. The step is never cut, so its brief has nothing else.", in.Step.Position, -b.left)
	}
	if b.squeeze(partFeedback, texts[partFeedback], max(b.left/2, b.left-tokens.Count(texts[partPlan]))) {
		b.warn("What went wrong in step %d was cut to fit its brief; raise context.budget.", in.Step.Position)
	}
	if b.squeeze(partPlan, texts[partPlan], b.left) {
		b.warn("The plan's shared context was cut to fit the brief; raise context.budget, or shorten it.")
	}
	b.squeeze(partSteps, texts[partSteps], b.left/4)
	// Whatever context can be had is added, even if the index has already failed.
	contextErr := b.addContext(in, code, in.Plan.Steps[in.Step.Position-1])
	problem = cmp.Or(problem, contextErr)
	if problem != nil && ctx.Err() == nil {
		b.warn("The brief has less of the code than it might, since the index could not be used: %v.", problem)
	}
	return b.finish(), nil
}

// hidePlanSecrets masks the parts that quote the plan, and reports whether they had any.
func hidePlanSecrets(texts map[string]string) bool {
	gates, step, shared, others := texts[partGates], texts[partStep], texts[partPlan], texts[partSteps]
	secret.HideLikely(&gates, &step, &shared, &others)
	found := step != texts[partStep] || shared != texts[partPlan]
	texts[partGates], texts[partStep], texts[partPlan], texts[partSteps] = gates, step, shared, others
	return found
}

func viewOf(in Input) view {
	parsed := in.Plan.Steps[in.Step.Position-1]
	v := view{Input: in, Body: parsed.Body, Groups: parsed.Groups}
	v.Before, v.After = otherSteps(in.Steps, in.Changed, in.Step.Position-1)
	v.Needs = v.Needs[:min(len(v.Needs), NeedsShown)]
	if tried := Tried(in.Earlier); len(tried) > 1 || in.Step.Advice.Chosen != "" {
		v.Tried = tried[max(0, len(tried)-triesShown):]
	}
	// The files are those of an earlier attempt, so it is that one's failure which is to be put right.
	if i := slices.IndexFunc(in.Earlier, func(a *record.Attempt) bool { return a.Seq == in.Step.Restored }); i >= 0 {
		in.Earlier = in.Earlier[:i+1]
	}
	for _, a := range in.Earlier {
		v.Interrupted = !a.Outcome.Spent() && (v.Interrupted || !a.ByHand())
		if a.Outcome.Green() {
			v.Failure = nil
		} else if a.Outcome.Spent() {
			v.Failure = a
		}
	}
	if v.Failure != nil {
		v.Red = record.RedGates(v.Failure.Gates)
		for i := range v.Red {
			v.Red[i].Output = rawOutput(v.Red[i], gateOutputLimit/len(v.Red))
			v.Red[i].Log = logIfKept(v.Red[i])
		}
		v.Findings = findingsOf(in.Earlier)
	}
	return v
}

func otherSteps(steps []*record.Step, changed map[int][]string, current int) (before, after []string) {
	first, last := max(0, current-titlesShown), min(len(steps), current+1+titlesShown)
	if first > 0 {
		before = append(before, "("+text.Count(first, "earlier step")+" not listed)")
	}
	for i, step := range steps[first:current] {
		line := fmt.Sprintf("Step %d, %s (%s)", step.Position, step.Title, step.State)
		if step.Summary != "" && current-(first+i) <= summariesShown {
			line += ": " + text.Line(step.Summary, summaryLimit)
		}
		if files := changed[step.Position]; len(files) > 0 {
			line += "\n  It changed: " + text.Line(strings.Join(files, ", "), changesLimit)
		}
		before = append(before, line)
	}
	for _, step := range steps[current+1 : last] {
		line := fmt.Sprintf("Step %d, %s", step.Position, step.Title)
		if step.Settled() {
			line += " (" + string(step.State) + ")"
		}
		after = append(after, line)
	}
	if last < len(steps) {
		after = append(after, "("+text.Count(len(steps)-last, "later step")+" not listed)")
	}
	return before, after
}
