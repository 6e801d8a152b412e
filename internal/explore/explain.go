package explore

import (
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
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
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

// Explain is a codebase.Explainer.
func (e *Explainers) Explain(ctx context.Context, questions []codebase.Question) (map[string]string, error) {
	reader, err := advisor.OpenReader(ctx, e.Codebase.Home, e.Codebase.Repo, e.Agent, e.Model)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	e.Notify(fmt.Sprintf("Asking %s to explain %s.", reader.Agent.Traits().Name, text.Count(len(questions), "document")))
	explanations, askErr := e.askAll(ctx, reader, questions)
	// They share the workspace, so one that changes the code misleads them all.
	changes, err := reader.Workspace.Look(context.WithoutCancel(ctx))
	if len(changes.Tracked) > 0 {
		return nil, errors.Join(askErr, fmt.Errorf("no explanation was used, since the agent must only read, and it changed its copy of %s; your files are as they were",
			text.Paths(changes.Tracked)))
	}
	return explanations, errors.Join(askErr, err)
}

func (e *Explainers) askAll(
	ctx context.Context, reader *advisor.Reader, questions []codebase.Question,
) (map[string]string, error) {
	logs, err := os.MkdirTemp("", "gatekeeper-explain-")
	if err != nil {
		return nil, err
	}
	explanations, failures := map[string]string{}, make([]error, len(questions))
	var agents sync.WaitGroup
	for i, q := range questions {
		agents.Go(func() {
			explanation, usage, err := ask(ctx, reader, q, logs)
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

func ask(
	ctx context.Context, reader *advisor.Reader, q codebase.Question, logs string,
) (explanation string, usage record.Usage, err error) {
	err = advisor.Ask(ctx, advisor.Inquiry{
		Tries: explainTries, GiveUpOnFailure: true,
		Prompt: func(complaint string) (string, error) {
			hasTool := reader.Agent.Traits().ReportTool
			return advisor.Explain{Name: q.Name, Document: q.Markdown, Focus: q.Focus, AnswerTool: hasTool, Complaint: complaint}.Prompt()
		},
		Call: func(ctx context.Context, prompt string, try int) (agent.Result, string, error) {
			task := agent.Task{
				Role: agent.RoleExplain, Brief: prompt, Attempt: try, Env: []string{"GATEKEEPER_DOCUMENT=" + q.Name},
			}
			result, answerFile, err := reader.Call(ctx, task, filepath.Join(logs, fmt.Sprint(q.Name, "-", try)), nil)
			usage = usage.Plus(result.Usage)
			return result, answerFile, err
		},
		Read: func(answerFile string) (err error) {
			if explanation, err = advisor.ReadExplanation(answerFile); err != nil {
				return err
			}
			return q.Check(explanation)
		},
	})
	return explanation, usage, err
}
