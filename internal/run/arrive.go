package run

import (
	"fmt"
	"strings"
	"time"

	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
)

// Site is a checkout that a worker has cloned for a run.
type Site struct {
	Worker, Checkout string
	// Base is the remote's branch that a new run starts from.
	Base string
}

// LeftBehind describes what a run has only in its present checkout, and would do without in another.
func LeftBehind(steps []*record.Step) (lines []string) {
	for _, step := range steps {
		name := fmt.Sprintf("step %d (%s)", step.Position, step.Title)
		switch {
		case step.Held:
			lines = append(lines, "the changes of "+name+", which wait for approval")
		case step.SetAside != "":
			lines = append(lines, "the changes that were set aside from "+name)
		case !step.Settled() && step.StartTree != "":
			lines = append(lines, "the uncommitted changes of "+name)
		}
	}
	return lines
}

func (s *session) isArriving() bool { return s.Site != nil && s.run.Checkout != s.Site.Checkout }

// arrive moves a run to this worker's checkout, which has only what was pushed. The run forgets its
// snapshots, and keeps what its attempts found and what they spent.
func (s *session) arrive() error {
	from, left := *s.run.Remote, LeftBehind(s.steps)
	if len(left) > 0 {
		s.warn("The run has moved from the worker %s to %s, and goes on from its last pushed step. Left behind on %s: %s.",
			from.Worker, s.Site.Worker, from.Worker, strings.Join(left, "; "))
	} else if from.Worker != s.Site.Worker {
		s.notice("The run has moved from the worker %s to %s.", from.Worker, s.Site.Worker)
	}
	s.run.Origin, s.run.Checkout, s.run.Machine, s.run.Remote.Worker = s.Site.Checkout, s.Site.Checkout, s.Store.Machine, s.Site.Worker
	change := store.Change{Steps: s.steps}
	for i, a := range s.attempts {
		step := s.stepByKey(a.StepKey)
		if step == nil || step.Settled() {
			continue
		}
		if i == len(s.attempts)-1 && s.run.Journal.Landing != "" {
			a.Unpushed = &record.Unpushed{Commit: s.run.Journal.Landing, Flags: step.Flags}
			step.Flags, step.Summary = nil, ""
		}
		if a == s.lastAttempt(step) && a.Outcome.Green() || a.EndedAt.IsZero() {
			giveBack(step, a, "it was left behind on the worker "+from.Worker)
		}
		a.Tree, a.Snapshot, a.Before, a.Ticked, a.AwaitsReview = "", "", "", "", false
		change.Earlier = append(change.Earlier, a)
	}
	for _, step := range s.steps {
		if step.SetAside = ""; !step.Settled() {
			step.StartTree, step.Held, step.Restored = "", false, 0
		}
	}
	s.run.Journal, s.run.RolledBack, s.run.Delivery.Prepared = record.Journal{}, nil, false
	if s.run.State.Active() {
		Halt(s.run, s.steps, record.RunPaused, Crashed(s.run))
	}
	// The configs are this worker's, and the branch's, which no attempt can commit a change to.
	for _, name := range []string{frozenUserConfig, frozenProjectConfig} {
		onDisk, err := s.readFrozen(name)
		if err != nil {
			return err
		}
		if suspect, err := s.leftByAttempt(name, onDisk, false); err != nil || suspect {
			return s.refuseSuspect(name, err)
		}
		s.frozen[name] = frozenFile{text: "\x00", seen: "\x00"} // Unlike any text, so that both are saved.
		s.setFrozen(name, frozenFile{text: onDisk, seen: onDisk})
	}
	if err := s.parseFrozen(); err != nil {
		return err
	}
	return s.save(change)
}

func giveBack(step *record.Step, a *record.Attempt, reason string) {
	if a.EndedAt.IsZero() {
		a.EndedAt = time.Now()
	}
	if a.Outcome, a.Reason = record.OutcomeInterrupted, reason; a.Consultation == "" && !a.ByHand {
		step.Attempts--
	}
}
