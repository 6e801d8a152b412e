package advisor

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/record"
)

func TestAsk(t *testing.T) {
	crashed, down := agent.Result{Failure: "it crashed"}, agent.Result{Fault: &record.Fault{Message: "no login", Remedy: "log in"}}
	for _, c := range []struct {
		name             string
		results          []agent.Result
		usableAt         int
		giveUp           bool
		prompts, failure string
	}{
		{name: "answers", results: []agent.Result{{}}, usableAt: 1, prompts: "[]", failure: "<nil>"},
		{name: "is told what was wrong", results: []agent.Result{{}, {}}, usableAt: 2, prompts: "[ bad 1]", failure: "<nil>"},
		{name: "never answers", results: []agent.Result{{}, {}}, prompts: "[ bad 1]", failure: "the agent gave no usable answer in 2 tries, the last because bad 2"},
		{name: "is not believed after a crash", results: []agent.Result{crashed, {}}, usableAt: 1, prompts: "[ it crashed]", failure: "<nil>"},
		{name: "is given up on after a crash", results: []agent.Result{crashed}, usableAt: 1, giveUp: true, prompts: "[]", failure: "it crashed"},
		{name: "cannot work", results: []agent.Result{down}, usableAt: 1, prompts: "[]", failure: "the agent cannot work: no login; log in"},
		{name: "is interrupted", results: []agent.Result{{Interrupted: true}}, usableAt: 1, prompts: "[]", failure: "context canceled"},
	} {
		var prompts []string
		err := Ask(t.Context(), Inquiry{
			Tries: 2, GiveUpOnFailure: c.giveUp,
			Prompt: func(complaint string) (string, error) { return complaint, nil },
			Call: func(_ context.Context, prompt string, try int) (agent.Result, string, error) {
				prompts = append(prompts, prompt)
				return c.results[try-1], fmt.Sprint(try), nil
			},
			Read: func(answer string) error {
				if c.usableAt == 0 || len(prompts) < c.usableAt {
					return errors.New("bad " + answer)
				}
				return nil
			},
		})
		if fmt.Sprint(prompts) != c.prompts || fmt.Sprint(err) != c.failure {
			t.Errorf("an agent that %s: got the prompts %q, and %v", c.name, prompts, err)
		}
	}
}
