package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"gatekeeper/internal/advisor"
	"gatekeeper/internal/agent"
	"gatekeeper/internal/config"
	"gatekeeper/internal/index"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

const (
	// draftTries is how often an agent is asked before its answers are given up on.
	draftTries = 3
	// maxDocument bounds what the user gives an agent to plan from.
	maxDocument = 400 << 10
	// draftMapTokens is the size of the repository's map in a draft's prompt.
	draftMapTokens = 4000
)

// DraftRequest is one round of drafting. Nothing is remembered between rounds, so each has all that
// has been said so far.
type DraftRequest struct {
	advisor.Draft
	// Name is where the plan is to go. Without one, it gets a free name from its title.
	Name string `json:"name,omitempty"`
	// Agent and Model replace the config's.
	Agent string `json:"agent,omitempty"`
	Model string `json:"model,omitempty"`
	// Observe, if set, sees what the agent says and does.
	Observe func(record.Event) `json:"-"`
}

// Drafted is the outcome of a round: questions for the user, or else a plan that passes `plan check`.
type Drafted struct {
	Questions []advisor.Question `json:"questions,omitempty"`
	Unsaved
	Assumptions []string     `json:"assumptions,omitempty"`
	Warnings    []string     `json:"warnings,omitempty"`
	Usage       record.Usage `json:"usage"`
}

func (r DraftRequest) check() error {
	switch {
	case r.Plan != "" && strings.TrimSpace(r.Change) == "":
		return invalid("say in a few words how the plan should change")
	case r.Plan == "" && strings.TrimSpace(r.Idea+r.Document) == "":
		return invalid("there is nothing to plan; give an idea in a few words, or a document that is not empty")
	case len(r.Idea)+len(r.Document)+len(r.Plan) > maxDocument:
		return invalid("that is more than %d KB of text to plan from; shorten it, or leave it in the checkout and name it in your idea", maxDocument>>10)
	}
	return nil
}

// Draft puts one round to a read-only agent, and saves nothing. It holds the checkout meanwhile, so
// that no run's work can be taken for the agent's.
func (p *Project) Draft(ctx context.Context, r DraftRequest) (Drafted, error) {
	settings, err := p.reader(r)
	if err = cmp.Or(r.check(), err); err == nil && r.Name != "" {
		r.Name, err = p.NewPlanName(r.Name)
	}
	if err != nil {
		return Drafted{}, err
	}
	lock, err := workspace.Acquire(ctx, p.Repo, "", "")
	if busy, ok := errors.AsType[*workspace.BusyError](err); ok && busy.Owner.RunID != "" {
		return Drafted{}, fmt.Errorf("run %s is working in this checkout; draft when it has stopped, or in another checkout", busy.Owner.RunID)
	} else if err != nil {
		return Drafted{}, err
	}
	defer lock.Release()
	who := run.NewAgent(settings)
	if _, err := who.Check(ctx, p.Repo.Root); err != nil {
		return Drafted{}, err
	}
	repoMap, err := p.mapFor(ctx, r)
	if ctx.Err() != nil {
		return Drafted{}, context.Cause(ctx)
	} else if err != nil && r.Observe != nil {
		r.Observe(record.Event{Kind: record.EventWarning, Text: "the agent gets no map of the repository: " + err.Error()})
	}
	watch, err := p.watchCheckout(ctx)
	if err != nil {
		return Drafted{}, err
	}
	drafted, askErr := p.askForDraft(ctx, who, r, repoMap)
	change, err := watch.describeChange(context.WithoutCancel(ctx))
	// Where the agent had no way to write, the change is the user's, and no reason to waste a draft.
	couldWrite := settings.Kind == config.KindCommand || settings.Kind == config.KindACP && settings.Preset == ""
	if change != "" && (couldWrite || askErr != nil) {
		return Drafted{Usage: drafted.Usage}, errors.Join(askErr, errors.New("the draft was not used, since the agent must only read, and "+change))
	} else if change != "" {
		drafted.Warnings = append(drafted.Warnings, change)
	}
	return drafted, cmp.Or(askErr, err)
}

func (p *Project) reader(r DraftRequest) (config.Agent, error) {
	settings, err := config.Load(p.Home, p.Repo.Root)
	if err == nil && r.Agent != "" {
		settings.Agent, err = settings.AgentNamed(r.Agent)
	}
	settings.Agent.Model = cmp.Or(r.Model, settings.Agent.Model)
	return settings.Agent, err
}

// mapFor returns a map of the repository that favours what the request is about.
func (p *Project) mapFor(ctx context.Context, r DraftRequest) (string, error) {
	ix, err := index.Open(ctx, index.Options{Home: p.Home, Dir: p.Repo.Root})
	if err != nil {
		return "", err
	}
	defer ix.Close()
	m, err := ix.Map(index.MapOptions{Tokens: draftMapTokens, Focus: text.Truncate(strings.Join([]string{r.Change, r.Idea, r.Document, r.Plan}, "\n"), 8000)})
	return m.Text, err
}

func (p *Project) askForDraft(ctx context.Context, who agent.Agent, r DraftRequest, repoMap string) (drafted Drafted, err error) {
	logs, err := os.MkdirTemp("", "gatekeeper-draft-")
	if err != nil {
		return drafted, err
	}
	defer func() {
		if err == nil || ctx.Err() != nil {
			_ = os.RemoveAll(logs)
		} else {
			err = fmt.Errorf("%w (its output is in %s)", err, logs)
		}
	}()
	var answer advisor.DraftAnswer
	complaint := ""
	for try := 1; try <= draftTries; try++ {
		prompt, err := r.Prompt(repoMap, who.Traits().ReportTool, answer, complaint)
		if err != nil {
			return drafted, err
		}
		files := filepath.Join(logs, fmt.Sprint("try-", try))
		result, err := p.callReader(ctx, who, agent.Task{Brief: prompt, Attempt: try}, files, r.Observe)
		switch drafted.Usage = drafted.Usage.Plus(result.Usage); {
		case err != nil:
			return drafted, err
		case result.Interrupted:
			return drafted, context.Cause(ctx)
		case result.Fault != nil:
			return drafted, fmt.Errorf("the agent cannot work: %s; %s", result.Fault.Message, cmp.Or(result.Fault.Remedy, "try again later"))
		case result.Failure != "":
			return drafted, fmt.Errorf("there is no draft: %s", result.Failure)
		}
		var unusable error
		if answer, unusable = r.ReadAnswer(files + ".json"); unusable == nil {
			return p.accept(drafted, answer, r.Name)
		}
		if complaint = unusable.Error(); r.Observe != nil && try < draftTries {
			r.Observe(record.Event{Kind: record.EventNotice, Text: "Asking again: the answer could not be used, because " + complaint + "."})
		}
	}
	return drafted, fmt.Errorf("the agent gave no usable draft in %d tries, the last because %s; say more about what you want, or try another --model", draftTries, complaint)
}

func (p *Project) callReader(ctx context.Context, who agent.Agent, task agent.Task, files string, observe func(record.Event)) (agent.Result, error) {
	log, err := proc.CreateLog(files + ".log")
	if err != nil {
		return agent.Result{}, err
	}
	task.Role, task.Dir, task.ReportFile, task.Runner, task.Log = cmp.Or(task.Role, agent.RoleDraft), p.Repo.Root, files+".json", p.Repo.Scope, log
	task.Emit = func(kind record.EventKind, message string) bool {
		if observe != nil {
			observe(record.Event{Kind: kind, Text: message})
		}
		return true
	}
	result, err := who.Attempt(ctx, task)
	return result, cmp.Or(err, log.Close(), os.WriteFile(files+".md", []byte(task.Brief), 0o600))
}

func (p *Project) accept(drafted Drafted, answer advisor.DraftAnswer, name string) (Drafted, error) {
	if drafted.Questions = answer.Questions; len(answer.Questions) > 0 {
		return drafted, nil
	}
	// It was checked as the base format, and must be read the same wherever it goes.
	source, err := plan.Export(answer.Plan, plan.BaseName("draft"))
	if err != nil {
		return drafted, err
	}
	if drafted.Unsaved, err = newUnsaved(plan.BaseName("draft"), source); err == nil {
		drafted.Name, drafted.Assumptions = cmp.Or(name, p.freeName(drafted.Plan.Title)), answer.Assumptions
	}
	return drafted, err
}

// PlanToRevise returns a plan's text as DraftRequest.Plan takes it: in the base format.
func (p *Project) PlanToRevise(path string) (string, error) {
	name := p.PlanName(path)
	source, err := plan.ReadText(plan.File(p.Repo.Root, name), name)
	if err != nil {
		return "", err
	}
	return plan.Export(source, name)
}

// OutOfTheWay gives a draft a free name if a file has taken its own meanwhile, so that neither is lost.
func (p *Project) OutOfTheWay(u Unsaved) Unsaved {
	if exists(plan.File(p.Repo.Root, u.Name)) {
		u.Name = p.freeName(plan.Stem(u.Name))
	}
	return u
}
