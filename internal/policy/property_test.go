package policy

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gatekeeper/internal/record"
)

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomWorld(t *testing.T, random *rand.Rand) *world {
	steps := make([]record.Step, 1+random.IntN(4))
	for i := range steps {
		steps[i] = record.Step{NeedsApproval: random.IntN(5) == 0, Declared: random.IntN(2) == 0}
		if i > 0 && random.IntN(5) == 0 {
			steps[i].When, steps[i].WhenFailed = i, random.IntN(2) == 0
		}
	}
	w := newWorld(t, steps...)
	w.Run.Options.KeepGoing = random.IntN(3) == 0
	w.agent = func() record.Outcome {
		return oneOf(random, "", "", "", "", record.OutcomeAgentFailed, record.OutcomeBlocked, record.OutcomeUnavailable,
			record.OutcomeInterrupted)
	}
	w.checks = func() record.Outcome {
		return oneOf(random, record.OutcomePassed, record.OutcomePassed, record.OutcomeGateFailed, record.OutcomeGateFailed,
			record.OutcomeUnreviewed)
	}
	w.conflicts = func() bool { return random.IntN(3) == 0 }
	return w
}

// meddle is a person, who may ask for anything at any time, or an event that belongs to no action.
func (w *world) meddle(random *rand.Rand) {
	switch key := oneOf(random, w.Steps...).Key; random.IntN(14) {
	case 0:
		w.userCommits()
	case 1, 2:
		kind := oneOf(random, record.RequestSkip, record.RequestRedo, record.RequestDone, record.RequestNote,
			record.RequestApprove, record.RequestApprove, record.RequestReject, record.RequestPause, record.RequestPauseAfterStep)
		_ = w.try(request(kind, key))
	case 3:
		if w.Session.Active == nil {
			stray := oneOf[Event](random, Checked{Outcome: record.OutcomePassed}, Committed{Commit: "stray"}, Landed{Attempt: 1},
				Attempted{}, Done{}, Stopped{})
			if w.try(stray) == nil {
				w.t.Fatalf("%T was accepted with no action in progress", stray)
			}
		}
	}
}

// takeUp resumes a stopped run, whose current step the user may first edit.
func (w *world) takeUp(random *rand.Rand) {
	w.must(Opened{})
	if w.OpenAttempt() != nil {
		w.must(Recovered{Death: w.now})
	}
	if step := Current(w.Steps); step != nil && step.Work != nil && random.IntN(4) == 0 {
		w.must(Edited{
			Step:      step.Key,
			Work:      record.Work{Base: step.Work.Base, Tree: record.Tree(w.id("tree")), Ref: "kept"},
			HoldsWork: random.IntN(2) == 0,
		})
	}
	w.meddle(random)
	w.must(Began{})
}

func (w *world) invariants(before, after State, e Event) error {
	for i, a := range after.Attempts {
		if a.Seq != i+1 || a.Open() && i != len(after.Attempts)-1 || a.Open() != (a.Outcome == "") {
			return fmt.Errorf("attempt %d is out of order: %+v", i+1, a)
		}
	}
	_, landed := e.(Landed)
	for _, step := range after.Steps {
		was := before.Step(step.Key)
		commits := slices.DeleteFunc(slices.Clone(w.branch), func(c record.CommitID) bool { return w.stepOf[c] != step.Key })
		spent := 0
		for _, a := range after.AttemptsAt(step) {
			if !a.ByHand() && (a.Open() || a.Outcome.Spent()) {
				spent = max(spent, a.Number)
			}
		}
		switch done := step.State == record.StepCompleted; {
		case len(commits) > 1:
			return fmt.Errorf("step %d has the commits %v", step.Position, commits)
		case done && !slices.Contains(commits, step.Commit):
			return fmt.Errorf("step %d is done, and its commit is not on the branch", step.Position)
		case done && !landed && was.State != record.StepCompleted, !done && was != nil && was.State == record.StepCompleted:
			return fmt.Errorf("step %d went from %s to %s", step.Position, was.State, step.State)
		case done && step.NeedsApproval && landed && was.Work != nil && was.Phase == record.PhaseCommitted &&
			!was.Work.Approved:
			return fmt.Errorf("step %d landed with no approval", step.Position)
		case step.Attempts != spent:
			return fmt.Errorf("step %d counts %d attempts, and has spent %d", step.Position, step.Attempts, spent)
		case after.Stopped() && step.State == record.StepRunning:
			return fmt.Errorf("step %d is running in a stopped run", step.Position)
		case after.Run.State == record.RunCompleted && (!step.Settled() || step.Work != nil):
			return fmt.Errorf("the run is complete, and step %d is %s with the work %+v", step.Position, step.State, step.Work)
		case was != nil && was.Work != nil && was.Work.Ref != "" && step.Work == nil && !done && step.SetAside == "":
			return fmt.Errorf("step %d has lost its work", step.Position)
		}
	}
	if after.Run.Elapsed < before.Run.Elapsed {
		return errors.New("the run's time went backwards")
	}
	return nil
}

func TestInvariantsHoldUnderRandomEvents(t *testing.T) {
	for seed := range uint64(600) {
		random := rand.New(rand.NewPCG(seed, 0))
		w := randomWorld(t, random)
		var trail []string
		var snapshot []byte
		w.observe = func(before, after State, e Event) {
			trail = append(trail, fmt.Sprintf("%T%+[1]v", e))
			err := w.invariants(before, after, e)
			// Encoding is slow, so only some seeds check that Apply leaves its argument alone.
			if seed%20 == 0 {
				before.Session, after.Session = Session{}, Session{}
				if again, _ := json.Marshal(before); snapshot != nil && string(again) != string(snapshot) {
					err = errors.New("the earlier state was changed")
				}
				snapshot, _ = json.Marshal(after)
			}
			if err != nil {
				t.Fatalf("seed %d: %v, after\n%q", seed, err, trail[max(0, len(trail)-12):])
			}
		}
		for range 80 {
			if w.Run.State.Finished() {
				break
			}
			if w.Stopped() {
				w.takeUp(random)
			}
			w.meddle(random)
			action, end := w.start()
			w.meddle(random)
			switch luck := random.IntN(15); {
			case luck == 0:
				w.Session = Session{}
			case luck == 1 && slices.Contains(slow, action.Kind):
				w.must(Done{})
			default:
				w.must(end)
			}
		}
		w.finishInPeace(seed)
	}
}

// finishInPeace checks that whatever has happened, a run whose work passes can be completed.
func (w *world) finishInPeace(seed uint64) {
	w.agent, w.checks = always(""), always(record.OutcomePassed)
	for resumes := 0; !w.Run.State.Finished(); resumes++ {
		if resumes > 12 {
			w.t.Fatalf("seed %d: the run cannot be completed: %s", seed, w.standing())
		}
		if w.Stopped() {
			w.resume()
		}
		if held := find(w.Steps, (*record.Step).Held); held != nil {
			w.must(request(record.RequestApprove, held.Key))
		}
		w.until("")
	}
}
