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
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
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
	Usage       record.Usage `json:"usage"`
}

func (r DraftRequest) check() error {
	switch {
	case r.Plan != "" && strings.TrimSpace(r.Change) == "":
		return errkind.Invalid("say in a few words how the plan should change")
	case r.Plan == "" && strings.TrimSpace(r.Idea+r.Document) == "":
		return errkind.Invalid("there is nothing to plan; give an idea in a few words, or a document that is not empty")
	}
	return CheckDraftSize(int64(len(r.Idea) + len(r.Document) + len(r.Plan)))
}

// CheckDraftSize refuses more bytes of text than a draft can start from.
func CheckDraftSize(bytes int64) error {
	if bytes > maxDocument {
		return errkind.Invalid("that is more than %d KB of text to plan from; shorten it, or leave it in the checkout and name it in your idea", maxDocument>>10)
	}
	return nil
}

// Draft puts one round to a read-only agent, and saves nothing.
func (w Writer) Draft(ctx context.Context, r DraftRequest) (Drafted, error) {
	err := r.check()
	if err == nil && r.Name != "" {
		r.Name, err = w.NewPlanName(r.Name)
	}
	if err != nil {
		return Drafted{}, err
	}
	reader, err := advisor.OpenReader(ctx, w.Home, w.Repo, r.Agent, r.Model)
	if err != nil {
		return Drafted{}, err
	}
	defer reader.Close()
	repoMap, err := w.mapFor(ctx, r)
	if ctx.Err() != nil {
		return Drafted{}, context.Cause(ctx)
	} else if err != nil {
		r.tell(record.Warning("the agent gets no map of the repository: %v", err))
	}
	return w.askForDraft(ctx, reader, r, repoMap)
}

func (r DraftRequest) tell(event record.Event) {
	if r.Observe != nil {
		r.Observe(event)
	}
}

// mapFor returns a map of the repository that favours what the request is about.
func (w Writer) mapFor(ctx context.Context, r DraftRequest) (string, error) {
	ix, err := index.Open(ctx, index.Options{Home: w.Home, Dir: w.Repo.Root})
	if err != nil {
		return "", err
	}
	defer ix.Close()
	m, err := ix.Map(index.MapOptions{
		Tokens: draftMapTokens,
		Focus:  text.Truncate(strings.Join([]string{r.Change, r.Idea, r.Document, r.Plan}, "\n"), 8000),
	})
	return m.Text, err
}

func (w Writer) askForDraft(
	ctx context.Context, reader *advisor.Reader, r DraftRequest, repoMap string,
) (drafted Drafted, err error) {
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
	err = advisor.Ask(ctx, advisor.Inquiry{
		Tries: draftTries, Workspace: reader.Workspace, GiveUpOnFailure: true,
		Prompt: func(complaint string) (string, error) {
			if complaint != "" {
				r.tell(record.Notice("Asking again: the answer could not be used, because %s.", complaint))
			}
			return r.Prompt(repoMap, reader.Agent.Traits().ReportTool, answer, complaint)
		},
		Call: func(ctx context.Context, prompt string, try int) (agent.Result, string, error) {
			task := agent.Task{Role: agent.RoleDraft, Brief: prompt, Attempt: try}
			result, answerFile, err := reader.Call(ctx, task, filepath.Join(logs, fmt.Sprint("try-", try)), r.Observe)
			drafted.Usage = drafted.Usage.Plus(result.Usage)
			return result, answerFile, err
		},
		Read: func(answerFile string) (err error) {
			answer, err = r.ReadAnswer(answerFile)
			return err
		},
	})
	switch unusable, isUnusable := errors.AsType[*advisor.UnusableError](err); {
	case err == nil:
		return w.accept(drafted, answer, r.Name)
	case isUnusable:
		return drafted, fmt.Errorf("the agent gave no usable draft in %d tries, the last because %s; say more about what you want, or try another --model",
			draftTries, unusable.Complaint)
	case ctx.Err() != nil:
		return drafted, err
	}
	return drafted, fmt.Errorf("there is no draft: %w", err)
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
