package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"gatekeeper/internal/record"
)

// Change is everything that one transaction saves about a run.
type Change struct {
	// Steps are written; with AllSteps, the run's other steps are removed.
	Steps    []*record.Step
	AllSteps bool
	Attempts []*record.Attempt
	// Documents maps names to their new texts.
	Documents map[string]string
	// AttemptEdits maps the paths of configs and plans to the text that an attempt left there.
	AttemptEdits map[string]string
	// Outcomes are those of the steps that have just ended.
	Outcomes []Outcome
	// Handled lists requests that the change answers.
	Handled []record.Request
	// Events get their Seq and Time when they are saved.
	Events []record.Event
}

// Save writes a run, new or not, together with a change.
func (s *Store) Save(ctx context.Context, run *record.Run, change Change) error {
	err := s.transact(ctx, func(w *writer) {
		w.run(run)
		w.steps(run.ID, change.Steps, change.AllSteps)
		for _, a := range change.Attempts {
			w.attempt(run.ID, a)
		}
		for name, body := range change.Documents {
			// As JSON, since PostgreSQL's text cannot hold every byte that a file can.
			w.exec(`INSERT INTO documents (run_id, name, body) VALUES ($1, $2, $3)
				ON CONFLICT (run_id, name) DO UPDATE SET body = excluded.body`, run.ID, name, w.json(body))
		}
		for path, text := range change.AttemptEdits {
			w.exec(`INSERT INTO attempt_edits (path, digest) VALUES ($1, $2)
				ON CONFLICT (path) DO UPDATE SET digest = excluded.digest`, path, digest(text))
		}
		for _, outcome := range change.Outcomes {
			w.outcome(run.Clone, outcome)
		}
		for _, request := range change.Handled {
			w.exec(`DELETE FROM requests WHERE run_id = $1 AND id = $2`, run.ID, request.ID)
		}
		w.events(run.ID, change.Events)
	})
	if err == nil {
		run.Revision++
	}
	return err
}

// AddEvents saves events that come with no change of state, such as an agent's output.
func (s *Store) AddEvents(ctx context.Context, runID string, events []record.Event) error {
	return s.transact(ctx, func(w *writer) {
		w.hold(`SELECT 1 FROM runs WHERE id = $1`, runID) // As Save does, so that events are numbered by one writer at a time.
		w.events(runID, events)
	})
}

// AddRequest leaves a request for a live run, and returns it with its id.
func (s *Store) AddRequest(ctx context.Context, runID string, request record.Request) (record.Request, error) {
	request.ID = int(time.Now().UnixMicro())
	return request, s.transact(ctx, func(w *writer) {
		w.exec(`INSERT INTO requests (run_id, id, detail) VALUES ($1, $2, $3)`, runID, request.ID, w.json(request))
	})
}

// DropRequests removes a run's unanswered requests.
func (s *Store) DropRequests(ctx context.Context, runID string) error {
	return s.write(ctx, `DELETE FROM requests WHERE run_id = $1`, runID)
}

// ForgetAttemptEdit records that the user has accepted a config file as it stands.
func (s *Store) ForgetAttemptEdit(ctx context.Context, path string) error {
	return s.write(ctx, `DELETE FROM attempt_edits WHERE path = $1`, path)
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

func (w *writer) run(r *record.Run) {
	if r.Revision == 0 {
		repository := w.repository(r.Repository(), r.Machine)
		w.exec(`INSERT INTO runs (id, repository_id, clone, checkout, plan, state, revision, updated_at, detail, cost_usd, started)
			VALUES ($1, $2, $3, $4, $5, $6, 1, $7, $8, $9, $10)`,
			r.ID, repository, r.Clone, r.Origin, r.Plan, string(r.State), r.UpdatedAt.UnixMicro(), w.told(r), r.Usage.Cost(), !r.Unstarted)
		return
	}
	w.mustChange(w.exec(`UPDATE runs SET plan = $1, state = $2, updated_at = $3, detail = $4, cost_usd = $5, checkout = $6,
		started = $7, revision = revision + 1 WHERE id = $8 AND revision = $9`,
		r.Plan, string(r.State), r.UpdatedAt.UnixMicro(), w.told(r), r.Usage.Cost(), r.Origin, !r.Unstarted, r.ID, r.Revision))
}

func (w *writer) steps(runID string, steps []*record.Step, all bool) {
	if all {
		w.exec(`DELETE FROM steps WHERE run_id = $1`, runID)
	}
	for _, step := range steps {
		w.exec(`INSERT INTO steps (run_id, step_key, ordinal, state, detail) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (run_id, step_key) DO UPDATE SET ordinal = excluded.ordinal, state = excluded.state, detail = excluded.detail`,
			runID, step.Key, step.Position, string(step.State), w.told(step))
	}
}

func (w *writer) attempt(runID string, a *record.Attempt) {
	w.exec(`INSERT INTO attempts (run_id, seq, step_key, outcome, detail) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (run_id, seq) DO UPDATE SET outcome = excluded.outcome, detail = excluded.detail`,
		runID, a.Seq, a.StepKey, string(a.Outcome), w.told(a))
	w.exec(`DELETE FROM gate_results WHERE run_id = $1 AND attempt_seq = $2`, runID, a.Seq)
	for i, g := range a.Gates {
		w.exec(`INSERT INTO gate_results (run_id, attempt_seq, ordinal, name, status, seconds, detail) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
			runID, a.Seq, i+1, g.Name, string(g.Status), g.Duration.Seconds(), w.told(g.Abridged()))
	}
}

func (w *writer) events(runID string, events []record.Event) {
	if len(events) == 0 {
		return
	}
	last := w.number(`SELECT COALESCE(MAX(seq), 0) FROM events WHERE run_id = $1`, runID)
	for i := range events {
		e := &events[i]
		e.Seq = last + i + 1
		if e.Time.IsZero() {
			e.Time = time.Now()
		}
		w.exec(`INSERT INTO events (run_id, seq, kind, detail) VALUES ($1, $2, $3, $4)`, runID, e.Seq, string(e.Kind), w.told(e))
	}
}
