package run

import (
	"time"

	"gatekeeper/internal/memory"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
	"gatekeeper/internal/text"
)

// lessons are how the repository's steps have ended, for later ones to learn from. A run can do without them.
type lessons struct {
	*session
	// outcomes has the latest first, once loaded is set.
	outcomes []*record.StepOutcome
	loaded   bool
}

func (l *lessons) load() {
	if l.loaded || l.Store == nil {
		return
	}
	l.outcomes, _ = l.Store.Outcomes(l.ctx, l.run().Clone, memory.Considered) // A broken store stops the run at its next save.
	l.loaded = true
}

// times says how long steps have taken.
func (l *lessons) times() *memory.Times {
	l.load()
	return memory.NewTimes(l.outcomes)
}

// pace is how long the latest steps have taken.
func (l *lessons) pace() time.Duration {
	return memory.NewTimes(l.outcomes[:min(len(l.outcomes), 20)]).Expected("", nil)
}

// learn records how a step has ended, and what its reports taught.
func (l *lessons) learn(step *record.Step, success bool) {
	state := l.state()
	attempts := state.AttemptsAt(step)
	if len(attempts) == 0 {
		return
	}
	files := attempts[len(attempts)-1].Files
	outcome := record.StepOutcome{
		RunID: state.Run.ID, StepKey: step.Key, Title: step.Title, Files: files[:min(len(files), 20)], Success: success,
		Attempts: step.Attempts, Elapsed: step.Elapsed, CostUSD: step.Usage.CostUSD,
		Blockers: policy.BlockerTypes(attempts), At: time.Now(),
		Approach: text.Line(step.Advice.Chosen, memory.MaxLength),
	}
	l.load()
	l.outcomes = append([]*record.StepOutcome{&outcome}, l.outcomes...)
	l.journal.AddOutcome(store.Outcome{StepOutcome: outcome, Learned: memory.Learned(outcome, attempts)})
}
