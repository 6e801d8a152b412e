package codex

import (
	"context"
	"io"
	"strings"
	"time"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
)

// A ChatGPT plan that is used up goes on with the account's credits, and `codex exec` does not say
// so. Codex's app server does, so it is asked before an attempt and at this interval during one.
const overageInterval = time.Minute

const limitsRequest = `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"gatekeeper","version":"1"}}}
{"method":"initialized"}
{"id":2,"method":"account/rateLimits/read"}
`

// limits is what a plan has left.
type limits struct {
	Primary, Secondary window
	Credits            struct{ HasCredits, Unlimited bool }
}

type window struct {
	UsedPercent float64
	ResetsAt    int64
}

// overage returns a fault if the next response would be paid for with credits. With no credits to
// spend, Codex reports the limit itself.
func (l limits) overage() *record.Fault {
	var usedUp bool
	var reset time.Time
	for _, w := range []window{l.Primary, l.Secondary} {
		if w.UsedPercent < 100 {
			continue
		}
		usedUp = true
		if at := time.Unix(w.ResetsAt, 0); w.ResetsAt > 0 && at.After(reset) {
			reset = at
		}
	}
	if !usedUp || !l.Credits.HasCredits && !l.Credits.Unlimited {
		return nil
	}
	return agent.OverageFault(reset)
}

// askLimits returns the plan's limits, or the zero value if Codex cannot tell.
func (a Agent) askLimits(ctx context.Context, task agent.Task) limits {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var found limits
	answers, _ := agent.JSONLines(func(line []byte) {
		var answer struct {
			ID     int
			Result struct{ RateLimits limits }
		}
		if agent.DecodeEvent(line, &answer) && answer.ID == 2 {
			found = answer.Result.RateLimits
			stop()
		}
	})
	// The server drops its requests when its input ends, so that stays open.
	silence, end := io.Pipe()
	defer func() { _ = end.Close() }()
	_, _ = task.Runner.Run(ctx, proc.Spec{
		Argv: a.program(append(noPluginArgs(), "app-server")...), Dir: task.Dir, Env: noKeyEnv, Timeout: 20 * time.Second,
		Stdin: io.MultiReader(strings.NewReader(limitsRequest), silence), Stdout: answers,
	})
	return found
}

// watchOverage stops an attempt once its plan is used up. It returns when ctx is done.
func (a Agent) watchOverage(ctx context.Context, task agent.Task, watch *agent.Watch) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(overageInterval):
		}
		if fault := a.askLimits(ctx, task).overage(); fault != nil {
			watch.Stop(fault)
		}
	}
}
