package author

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"sync"

	"gatekeeper/internal/advisor"
	"gatekeeper/internal/control"
	"gatekeeper/internal/errkind"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

const (
	draftsKept       = 50
	draftLinesKept   = 12
	draftLineLongest = 300
)

// Drafts holds drafts between their rounds, so that none depends on a connection that
// stays open for minutes.
type Drafts struct {
	registry *control.Registry
	ctx      context.Context
	end      context.CancelFunc
	rounds   sync.WaitGroup

	mu  sync.Mutex
	all []*OpenDraft
}

// OpenDraft is a draft as it stands.
type OpenDraft struct {
	ID           string `json:"id"`
	RepositoryID string `json:"repositoryId"`
	Idea         string `json:"idea"`
	// Round counts from 1. While the agent is Working on one, Activity has the last that it said and did.
	Round    int      `json:"round"`
	Working  bool     `json:"working"`
	Activity []string `json:"activity,omitempty"`
	// Drafted is from the last round that succeeded, but its usage is that of them all.
	Drafted
	// Answers and Change are what the user last said, and Error is why the last round came to nothing.
	Answers []advisor.Answer `json:"answers,omitempty"`
	Change  string           `json:"change,omitempty"`
	Error   string           `json:"error,omitempty"`
	// Saved says that the plan is now a file, at its path.
	Saved bool `json:"saved"`

	request DraftRequest
	stop    context.CancelCauseFunc
}

// NewDrafts returns a place for drafts, whose agents end with ctx or Close.
func NewDrafts(ctx context.Context, registry *control.Registry) *Drafts {
	ctx, end := context.WithCancel(ctx)
	ds := &Drafts{registry: registry, ctx: ctx, end: end}
	ds.load()
	return ds
}

// Close ends the agents that are at work, and waits for them.
func (ds *Drafts) Close() {
	ds.mu.Lock()
	ds.end()
	ds.mu.Unlock()
	ds.rounds.Wait()
}

// Start begins a draft's first round, and returns at once.
func (ds *Drafts) Start(ctx context.Context, repositoryID string, r DraftRequest) (OpenDraft, error) {
	p, err := ds.registry.Project(ctx, repositoryID)
	if err != nil {
		return OpenDraft{}, err
	}
	if err := r.check(); err != nil {
		return OpenDraft{}, err
	}
	if r.Name != "" {
		if _, err := NewWriter(p).NewPlanName(r.Name); err != nil {
			return OpenDraft{}, err
		}
	}
	ds.mu.Lock()
	defer ds.mu.Unlock()
	idle := slices.IndexFunc(ds.all, func(d *OpenDraft) bool { return d.Saved })
	if idle < 0 {
		idle = slices.IndexFunc(ds.all, func(d *OpenDraft) bool { return !d.Working })
	}
	if len(ds.all) >= draftsKept && idle >= 0 {
		ds.all = slices.Delete(ds.all, idle, idle+1)
	}
	d := &OpenDraft{ID: strings.ToLower(rand.Text()[:12]), RepositoryID: repositoryID, Idea: r.Idea}
	ds.all = append(ds.all, d)
	err = ds.begin(p, d, r)
	return *d, err
}

// begin needs the lock.
func (ds *Drafts) begin(p *control.Project, d *OpenDraft, r DraftRequest) error {
	if err := r.check(); err != nil {
		return err
	}
	if err := ds.ctx.Err(); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ds.ctx)
	d.request, d.stop, d.Answers, d.Change = r, stop, r.Answers, r.Change
	d.Round, d.Working, d.Activity, d.Error = d.Round+1, true, nil, ""
	r.Observe = func(event record.Event) {
		ds.mu.Lock()
		defer ds.mu.Unlock()
		if said := text.Line(event.Text, draftLineLongest); said != "" {
			d.Activity = slices.Concat(d.Activity[max(0, len(d.Activity)+1-draftLinesKept):], []string{said})
		}
	}
	ds.rounds.Go(func() {
		defer stop(nil)
		drafted, err := NewWriter(p).Draft(ctx, r)
		ds.mu.Lock()
		defer ds.mu.Unlock()
		usage := d.Usage.Plus(drafted.Usage)
		if err != nil {
			d.Error = cmp.Or(context.Cause(ctx), err).Error()
		} else {
			d.Drafted, d.Change = drafted, ""
		}
		d.Working, d.Usage = false, usage
		if err := ds.keep(); err != nil {
			d.Error = "this draft will not outlast the server, so save it now: " + err.Error()
		}
	})
	_ = ds.keep() // The end of the round tries again, and says if it fails.
	return nil
}

// Unsaved returns a repository's drafts that are not yet files, the latest first.
func (ds *Drafts) Unsaved(repositoryID string) (found []OpenDraft) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	for _, d := range slices.Backward(ds.all) {
		if d.RepositoryID == repositoryID && !d.Saved {
			found = append(found, *d)
		}
	}
	return found
}

func (ds *Drafts) with(id string, act func(*OpenDraft) error) (OpenDraft, error) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	i := slices.IndexFunc(ds.all, func(d *OpenDraft) bool { return d.ID == id })
	if i < 0 {
		return OpenDraft{}, errkind.NotFound("there is no draft %q; it has been saved, or has made way for later ones", id)
	}
	err := act(ds.all[i])
	return *ds.all[i], err
}

// whenIdle acts on a draft that is waiting for the user. Unless round is zero, that is the one they have seen.
func (ds *Drafts) whenIdle(
	ctx context.Context, id string, round int, act func(*control.Project, *OpenDraft) error,
) (OpenDraft, error) {
	known, err := ds.Get(id)
	if err != nil {
		return known, err
	}
	p, err := ds.registry.Project(ctx, known.RepositoryID)
	return ds.with(id, func(d *OpenDraft) error {
		switch {
		case err != nil:
			return err
		case d.Working:
			return errors.New("the agent is still at work on this draft; wait for it, or stop it")
		case d.Saved:
			return errors.New("this draft has been saved as " + d.Name + "; edit that plan instead")
		case round != 0 && round != d.Round:
			return errors.New("this draft has been revised elsewhere since you saw it; read it as it is now, and then choose again")
		}
		return act(p, d)
	})
}

// Get returns a draft.
func (ds *Drafts) Get(id string) (OpenDraft, error) {
	return ds.with(id, func(*OpenDraft) error { return nil })
}

// Stop ends the round in hand. What earlier rounds made is kept.
func (ds *Drafts) Stop(id string) (OpenDraft, error) {
	return ds.with(id, func(d *OpenDraft) error {
		if d.Working {
			d.stop(errors.New("the agent was stopped"))
		}
		return nil
	})
}

// Continue begins the next round: with the answers if the draft has questions, with the change if it
// has a plan, and otherwise as the last one was. For an answer left empty, the agent's own is assumed.
func (ds *Drafts) Continue(ctx context.Context, id string, round int, answers []string, change string) (OpenDraft, error) {
	return ds.whenIdle(ctx, id, round, func(p *control.Project, d *OpenDraft) error {
		r := d.request
		if len(answers) > len(d.Questions) {
			return errkind.Invalid("this draft has %s; give no more answers than that", text.Count(len(d.Questions), "question"))
		}
		if d.Text != "" {
			r.Interview, r.Plan, r.Change = false, d.Text, change
		} else if len(d.Questions) > 0 {
			r.Interview, r.Answers = false, nil
		}
		for i, question := range d.Questions {
			answer := question.Assume()
			if i < len(answers) && strings.TrimSpace(answers[i]) != "" {
				answer.Answer, answer.Assumed = strings.TrimSpace(answers[i]), false
			}
			r.Answers = append(r.Answers, answer)
		}
		return ds.begin(p, d, r)
	})
}

// Save writes a draft's plan, under another name if a file has taken its own.
func (ds *Drafts) Save(ctx context.Context, id string, round int) (OpenDraft, error) {
	return ds.whenIdle(ctx, id, round, func(p *control.Project, d *OpenDraft) error {
		if d.Text == "" {
			return errors.New("this draft has no plan yet; continue it first")
		}
		d.Unsaved = NewWriter(p).WithFreeName(d.Unsaved)
		err := NewWriter(p).SaveNew(d.Unsaved)
		d.Saved = err == nil
		_ = ds.keep() // At worst, the draft is offered again.
		return err
	})
}
