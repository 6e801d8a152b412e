package run

import (
	"context"
	"slices"
	"sync"
	"time"

	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/secret"
	"gatekeeper/internal/store"
)

// journal holds a run's state, and saves each change of it with its events in one transaction. It is
// safe for concurrent use.
type journal struct {
	// ctx is never cancelled: the store must finish what it starts, even after Ctrl-C.
	ctx     context.Context
	store   *store.Store
	observe func(runID string, event record.Event)
	mask    *secret.Mask
	// scrubs reports whether an agent's words are searched for what looks like a secret.
	scrubs func() bool

	mu    sync.Mutex
	state policy.State
	// saved is the state as the store has it, and revision the store's count of its saves.
	saved    policy.State
	revision int
	dirty    bool
	// unsaved has the events, documents and answers that go out with the next save.
	unsaved store.Change
	said    map[string]bool
}

// start gives the journal the state that the store has.
func (j *journal) start(s policy.State) {
	j.state, j.saved, j.revision, j.said = s, s, s.Run.Revision, map[string]bool{}
}

// State returns the latest state, which may not have been saved yet.
func (j *journal) State() policy.State {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.state
}

// Run returns the run as a caller is to have it.
func (j *journal) Run() *record.Run {
	j.mu.Lock()
	defer j.mu.Unlock()
	run := j.state.Run
	run.Revision = j.revision
	return &run
}

// Apply has policy make the change that follows from an event, and returns the states on either side.
func (j *journal) Apply(event policy.Event) (before, after policy.State, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	before = j.state
	after, err = policy.Apply(before, event, time.Now())
	if err != nil {
		return before, before, err
	}
	j.state, j.dirty = after, true
	j.unsaved.Events = append(j.unsaved.Events, after.News...)
	return before, after, nil
}

// Add queues lines for the run's log.
func (j *journal) Add(events ...record.Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.unsaved.Events = append(j.unsaved.Events, events...)
}

// AddFirst puts a line ahead of those that are queued.
func (j *journal) AddFirst(event record.Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.unsaved.Events = slices.Insert(j.unsaved.Events, 0, event)
}

// AddOnce queues a line, unless this process has logged the same.
func (j *journal) AddOnce(event record.Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.said[event.Text] {
		j.said[event.Text] = true
		j.unsaved.Events = append(j.unsaved.Events, event)
	}
}

// SetDocument has the next save store a text under a name.
func (j *journal) SetDocument(name, body string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.unsaved.Documents == nil {
		j.unsaved.Documents = map[string]string{}
	}
	j.unsaved.Documents[name], j.dirty = body, true
}

// AddOutcome has the next save record how a step has ended.
func (j *journal) AddOutcome(outcome store.Outcome) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.unsaved.Outcomes, j.dirty = append(j.unsaved.Outcomes, outcome), true
}

// SuspectEdit has the next save record that an attempt may have left a text in a file.
func (j *journal) SuspectEdit(path, body string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.unsaved.AttemptEdits == nil {
		j.unsaved.AttemptEdits = map[string]string{}
	}
	j.unsaved.AttemptEdits[path], j.dirty = body, true
}

// Requests returns those that the run has not answered.
func (j *journal) Requests() ([]record.Request, error) {
	return j.store.Requests(j.ctx, j.State().Run.ID)
}

// Answer saves the state, and with it that a request has been dealt with.
func (j *journal) Answer(request record.Request) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.unsaved.Handled, j.dirty = append(j.unsaved.Handled, request), true
	return j.flush()
}

// Save stores all that has changed or been queued.
func (j *journal) Save() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.flush()
}

// Publish stores lines at once, after those that are queued.
func (j *journal) Publish(events []record.Event) error {
	j.Add(events...)
	return j.Save()
}

func (j *journal) flush() error {
	run := j.state.Run
	// Nothing is saved of a new run until it is sure to start.
	if !j.dirty && len(j.unsaved.Events) == 0 || run.State == record.RunPending && j.revision == 0 || run.Unstarted {
		return nil
	}
	j.maskEvents(j.unsaved.Events)
	if err := j.write(run); err != nil {
		return err
	}
	events := j.unsaved.Events
	j.saved, j.dirty, j.unsaved = j.state, false, store.Change{}
	if j.observe != nil {
		for _, e := range events {
			j.observe(run.ID, e)
		}
	}
	return nil
}

func (j *journal) write(run record.Run) error {
	if !j.dirty {
		return j.store.AddEvents(j.ctx, run.ID, j.unsaved.Events)
	}
	change := j.unsaved
	change.Attempts = changed(j.saved.Attempts, j.state.Attempts)
	change.Steps = changed(j.saved.Steps, j.state.Steps)
	sameKeys := slices.EqualFunc(j.saved.Steps, j.state.Steps, func(a, b *record.Step) bool { return a.Key == b.Key })
	if !sameKeys {
		change.Steps, change.AllSteps = j.state.Steps, true
	}
	run.Revision = j.revision
	err := j.store.Save(j.ctx, &run, change)
	j.revision = run.Revision
	return err
}

// changed returns the items that policy has added or replaced. It never changes one in place.
func changed[T any](before, after []*T) (items []*T) {
	for i, item := range after {
		if i >= len(before) || before[i] != item {
			items = append(items, item)
		}
	}
	return items
}

func (j *journal) maskEvents(events []record.Event) {
	agentsOwn := []record.EventKind{
		record.EventAgentText, record.EventToolCall, record.EventToolRefused, record.EventContextRequest,
	}
	var all, agents []*string
	for i, e := range events {
		events[i].Details = slices.Clone(e.Details)
		all = append(append(all, &events[i].Text), addresses(events[i].Details)...)
		if slices.Contains(agentsOwn, e.Kind) {
			agents = append(agents, &events[i].Text)
		}
	}
	j.mask.Hide(all...)
	if len(agents) > 0 && j.scrubs() {
		secret.HideLikely(agents...)
	}
}

func addresses(texts []string) []*string {
	pointers := make([]*string, len(texts))
	for i := range texts {
		pointers[i] = &texts[i]
	}
	return pointers
}
