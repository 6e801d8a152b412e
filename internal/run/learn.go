package run

import (
	"slices"
	"time"

	"gatekeeper/internal/memory"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
)

// learnFrom records how a step has ended, and what its reports taught. A run can do without either.
func (s *session) learnFrom(step *record.Step) {
	attempts := s.attemptsAt(step, 0)
	if len(attempts) == 0 {
		return
	}
	o := record.StepOutcome{
		RunID: s.run.ID, StepKey: step.Key, Title: step.Title, Success: step.Commit != "", Attempts: step.Attempts,
		Elapsed: step.Elapsed, CostUSD: step.Usage.CostUSD, Blockers: policy.BlockerTypes(attempts), At: time.Now(),
	}
	files := attempts[len(attempts)-1].Files
	o.Files = files[:min(len(files), 20)]
	if err := s.Store.SaveOutcome(s.ctx, s.run.Clone, o, memory.Learned(o, attempts)); err != nil {
		s.warnOnce("A step's outcome was not recorded: %v.", err)
	}
	if s.outcomes = append([]*record.StepOutcome{&o}, s.outcomes...); o.Success {
		s.run.Pace = memory.NewTimes(s.outcomes[:min(len(s.outcomes), 20)]).Expected("", nil)
	}
}

// expectTimes gives each open step the time that similar ones have taken.
func (s *session) expectTimes() (err error) {
	s.outcomes, err = s.Store.Outcomes(s.ctx, s.run.Clone, memory.Considered)
	times := memory.NewTimes(s.outcomes)
	for _, step := range s.steps {
		if !step.Settled() {
			step.Expected = times.Expected(step.Title, step.Files)
		}
	}
	return err
}

// notesFor returns the user's guidance for a step.
func (s *session) notesFor(step *record.Step) []string {
	return slices.Concat(s.run.Notes, step.Advice.Notes)
}

// addNote attaches guidance to the steps that a request names, or with none to the next one.
func (s *session) addNote(request record.Request) {
	if request.All {
		s.run.Notes = append(s.run.Notes, request.Text)
		s.notice("Every step from here on gets the note: %s", request.Text)
		return
	}
	step := s.nextStep()
	if len(request.Steps) > 0 {
		step = s.stepByKey(request.Steps[0])
	}
	if step == nil || step.Settled() {
		s.warn("A note came too late for any attempt: %s", request.Text)
		return
	}
	step.Advice.Notes = append(step.Advice.Notes, request.Text)
	s.notice("Step %d gets the note: %s", step.Position, request.Text)
}

// takeNotes takes in the notes that are waiting, and leaves the other requests.
func (s *session) takeNotes() error {
	requests, err := s.Store.Requests(s.ctx, s.run.ID)
	requests = slices.DeleteFunc(requests, func(r record.Request) bool { return r.Kind != record.RequestNote })
	if err != nil || len(requests) == 0 {
		return err
	}
	for _, request := range requests {
		s.addNote(request)
	}
	s.unsaved.Handled = append(s.unsaved.Handled, requests...)
	return s.saveAll()
}
