package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"gatekeeper/internal/advisor"
	"gatekeeper/internal/agent"
	"gatekeeper/internal/codebase"
	"gatekeeper/internal/reader"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// explainTries is how often an agent is asked about one document before its answers are given up on.
const explainTries = 2

// Explainers has read-only agents explain the codebase documents, one agent for each and all at once.
type Explainers struct {
	Codebase Codebase
	// Agent and Model replace the config's.
	Agent, Model string
	// Notify hears of progress and Warn of trouble. Their calls do not overlap.
	Notify, Warn func(string)
	// Usage is what the agents have used so far.
	Usage record.Usage

	mu sync.Mutex
}

// Explain is a codebase.Explainer. It holds the checkout meanwhile, so that no run's work can be
// taken for an explainer's.
func (e *Explainers) Explain(ctx context.Context, questions []codebase.Question) (map[string]string, error) {
	settings, err := reader.Settings(e.Codebase.Home, e.Codebase.Repo, e.Agent, e.Model)
	if err != nil {
		return nil, err
	}
	lock, err := workspace.Acquire(ctx, e.Codebase.Repo, "", "")
	if busy, ok := errors.AsType[*workspace.BusyError](err); ok && busy.Owner.RunID != "" {
		return nil, fmt.Errorf("nothing was explained, since run %s is working in this checkout; try again when it has stopped", busy.Owner.RunID)
	} else if err != nil {
		return nil, err
	}
	defer lock.Release()
	who, err := reader.New(ctx, e.Codebase.Repo, settings)
	if err != nil {
		return nil, err
	}
	watch, err := reader.StartWatch(ctx, e.Codebase.Repo)
	if err != nil {
		return nil, err
	}
	e.Notify(fmt.Sprintf("Asking %s to explain %s.", who.Traits().Name, text.Count(len(questions), "document")))
	explanations, askErr := e.askAll(ctx, who, questions)
	change, err := watch.DescribeChange(context.WithoutCancel(ctx))
	switch {
	case change == "":
	case reader.CouldWrite(settings):
		return nil, errors.Join(askErr, errors.New("no explanation was used, since the agent must only read, and "+change))
	default:
		e.Warn(change) // This agent had no way to write, so the change is the user's.
	}
	return explanations, errors.Join(askErr, err)
}

func (e *Explainers) askAll(ctx context.Context, who agent.Agent, questions []codebase.Question) (map[string]string, error) {
	logs, err := os.MkdirTemp("", "gatekeeper-explain-")
	if err != nil {
		return nil, err
	}
	explanations, failures := map[string]string{}, make([]error, len(questions))
	var agents sync.WaitGroup
	for i, q := range questions {
		agents.Go(func() {
			explanation, usage, err := e.ask(ctx, who, q, logs)
			e.mu.Lock()
			defer e.mu.Unlock()
			e.Usage = e.Usage.Plus(usage)
			failures[i] = err
			if err == nil {
				explanations[q.Name] = explanation
				e.Notify(q.Name + " is answered.")
			}
		})
	}
	agents.Wait()
	if len(explanations) == len(questions) || ctx.Err() != nil {
		_ = os.RemoveAll(logs)
		return explanations, context.Cause(ctx)
	}
	return explanations, fmt.Errorf("%s\nThe agents' output is in %s. `gatekeeper docs --explain` asks again for what is missing", byCause(questions, failures), logs)
}

// byCause says each reason once, since what stops one agent mostly stops them all.
func byCause(questions []codebase.Question, failures []error) string {
	var causes []string
	names := map[string][]string{}
	for i, err := range failures {
		if err == nil {
			continue
		}
		if names[err.Error()] == nil {
			causes = append(causes, err.Error())
		}
		names[err.Error()] = append(names[err.Error()], questions[i].Name)
	}
	for i, cause := range causes {
		causes[i] = fmt.Sprintf("no explanation for %s: %s", strings.Join(names[cause], ", "), cause)
	}
	return strings.Join(causes, "\n")
}

func (e *Explainers) ask(ctx context.Context, who agent.Agent, q codebase.Question, logs string) (explanation string, usage record.Usage, err error) {
	request := advisor.Explain{Name: q.Name, Document: q.Markdown, Focus: q.Focus, AnswerTool: who.Traits().ReportTool}
	for try := 1; try <= explainTries; try++ {
		prompt, err := request.Prompt()
		if err != nil {
			return "", usage, err
		}
		files := filepath.Join(logs, fmt.Sprint(q.Name, "-", try))
		task := agent.Task{Role: agent.RoleExplain, Brief: prompt, Attempt: try, Env: []string{"GATEKEEPER_DOCUMENT=" + q.Name}}
		result, err := reader.Call(ctx, e.Codebase.Repo, who, task, files, nil)
		usage = usage.Plus(result.Usage)
		switch {
		case err != nil || result.Interrupted:
			return "", usage, cmp.Or(err, context.Cause(ctx), context.Canceled)
		case result.Fault != nil:
			return "", usage, fmt.Errorf("the agent cannot work: %s; %s", result.Fault.Message, cmp.Or(result.Fault.Remedy, "try again later"))
		case result.Failure != "":
			return "", usage, errors.New(result.Failure)
		}
		explanation, err = advisor.ReadExplanation(files + ".json")
		if err == nil {
			err = q.Check(explanation)
			if err == nil {
				return explanation, usage, nil
			}
		}
		request.Complaint = err.Error()
	}
	return "", usage, fmt.Errorf("the agent gave no usable answer in %d tries, the last because %s", explainTries, request.Complaint)
}
