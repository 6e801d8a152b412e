package author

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
	"gatekeeper/internal/control"
	"gatekeeper/internal/errkind"
	"gatekeeper/internal/index"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/reader"
	"gatekeeper/internal/record"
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
		return errkind.Invalid("say in a few words how the plan should change")
	case r.Plan == "" && strings.TrimSpace(r.Idea+r.Document) == "":
		return errkind.Invalid("there is nothing to plan; give an idea in a few words, or a document that is not empty")
	case len(r.Idea)+len(r.Document)+len(r.Plan) > maxDocument:
		return errkind.Invalid("that is more than %d KB of text to plan from; shorten it, or leave it in the checkout and name it in your idea", maxDocument>>10)
	}
	return nil
}

// Draft puts one round to a read-only agent, and saves nothing. It holds the checkout meanwhile, so
// that no run's work can be taken for the agent's.
func (w Writer) Draft(ctx context.Context, r DraftRequest) (Drafted, error) {
	if err := r.check(); err != nil {
		return Drafted{}, err
	}
	settings, err := reader.Settings(w.Home, w.Repo, r.Agent, r.Model)
	if err == nil && r.Name != "" {
		r.Name, err = w.NewPlanName(r.Name)
	}
	if err != nil {
		return Drafted{}, err
	}
	lock, err := workspace.Acquire(ctx, w.Repo, "", "")
	if busy, ok := errors.AsType[*workspace.BusyError](err); ok && busy.Owner.RunID != "" {
		return Drafted{}, fmt.Errorf("run %s is working in this checkout; draft when it has stopped, or in another checkout", busy.Owner.RunID)
	} else if err != nil {
		return Drafted{}, err
	}
	defer lock.Release()
	who, err := reader.New(ctx, w.Repo, settings)
	if err != nil {
		return Drafted{}, err
	}
	repoMap, err := w.mapFor(ctx, r)
	if ctx.Err() != nil {
		return Drafted{}, context.Cause(ctx)
	} else if err != nil && r.Observe != nil {
		r.Observe(record.Event{Kind: record.EventWarning, Text: "the agent gets no map of the repository: " + err.Error()})
	}
	watch, err := reader.StartWatch(ctx, w.Repo)
	if err != nil {
		return Drafted{}, err
	}
	drafted, askErr := w.askForDraft(ctx, who, r, repoMap)
	change, err := watch.DescribeChange(context.WithoutCancel(ctx))
	// Where the agent had no way to write, the change is the user's, and no reason to waste a draft.
	if change != "" && (reader.CouldWrite(settings) || askErr != nil) {
		return Drafted{Usage: drafted.Usage}, errors.Join(askErr, errors.New("the draft was not used, since the agent must only read, and "+change))
	} else if change != "" {
		drafted.Warnings = append(drafted.Warnings, change)
	}
	return drafted, cmp.Or(askErr, err)
}

// mapFor returns a map of the repository that favours what the request is about.
func (w Writer) mapFor(ctx context.Context, r DraftRequest) (string, error) {
	ix, err := index.Open(ctx, index.Options{Home: w.Home, Dir: w.Repo.Root})
	if err != nil {
		return "", err
	}
	defer ix.Close()
	m, err := ix.Map(index.MapOptions{Tokens: draftMapTokens, Focus: text.Truncate(strings.Join([]string{r.Change, r.Idea, r.Document, r.Plan}, "\n"), 8000)})
	return m.Text, err
}

func (w Writer) askForDraft(ctx context.Context, who agent.Agent, r DraftRequest, repoMap string) (drafted Drafted, err error) {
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
		result, err := reader.Call(ctx, w.Repo, who, agent.Task{Role: agent.RoleDraft, Brief: prompt, Attempt: try}, files, r.Observe)
		drafted.Usage = drafted.Usage.Plus(result.Usage)
		switch {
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
		answer, unusable = r.ReadAnswer(files + ".json")
		if unusable == nil {
			return w.accept(drafted, answer, r.Name)
		}
		complaint = unusable.Error()
		if r.Observe != nil && try < draftTries {
			r.Observe(record.Event{Kind: record.EventNotice, Text: "Asking again: the answer could not be used, because " + complaint + "."})
		}
	}
	return drafted, fmt.Errorf("the agent gave no usable draft in %d tries, the last because %s; say more about what you want, or try another --model", draftTries, complaint)
}

func (w Writer) accept(drafted Drafted, answer advisor.DraftAnswer, name string) (Drafted, error) {
	drafted.Questions = answer.Questions
	if len(answer.Questions) > 0 {
		return drafted, nil
	}
	// It was checked as the base format, and must be read the same wherever it goes.
	source, err := plan.Export(answer.Plan, plan.BaseName("draft"))
	if err != nil {
		return drafted, err
	}
	drafted.Unsaved, err = newUnsaved(plan.BaseName("draft"), source)
	if err == nil {
		drafted.Name, drafted.Assumptions = cmp.Or(name, w.freeName(drafted.Plan.Title)), answer.Assumptions
	}
	return drafted, err
}

// PlanToRevise returns a plan's text as DraftRequest.Plan takes it: in the base format.
func (w Writer) PlanToRevise(path string) (string, error) {
	name := w.PlanName(path)
	source, err := plan.ReadText(plan.File(w.Repo.Root, name), name)
	if err != nil {
		return "", err
	}
	return plan.Export(source, name)
}

// WithFreeName gives a draft a free name if a file has taken its own meanwhile, so that neither is lost.
func (w Writer) WithFreeName(u Unsaved) Unsaved {
	if control.Exists(plan.File(w.Repo.Root, u.Name)) {
		u.Name = w.freeName(plan.Stem(u.Name))
	}
	return u
}
