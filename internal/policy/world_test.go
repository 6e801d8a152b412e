package policy

import (
	"fmt"
	"slices"
	"time"

	"gatekeeper/internal/record"
)

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// world plays everything around the state machine: the branch, the agent, the checks and the clock.
type world struct {
	t failer
	State
	limits Limits
	now    time.Time
	// branch has its commits, oldest first. stepOf and treeOf describe those that were made for steps.
	branch []record.CommitID
	stepOf map[record.CommitID]int
	treeOf map[record.CommitID]record.Tree
	// passed has each tree that the checks have passed, with the commit that it was built on.
	passed map[record.Tree]record.CommitID
	ids    int
	// agent and checks give the outcome of each call. conflicts says whether a merge does.
	agent, checks func() record.Outcome
	conflicts     func() bool
	// observe, if set, sees the states on either side of each event.
	observe func(before, after State, e Event)
}

func always(outcome record.Outcome) func() record.Outcome {
	return func() record.Outcome { return outcome }
}

func newWorld(t failer, steps ...record.Step) *world {
	w := &world{
		t: t, limits: Limits{Attempts: 2, MaxBackoff: time.Minute}, now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC),
		branch: []record.CommitID{"start"}, stepOf: map[record.CommitID]int{}, treeOf: map[record.CommitID]record.Tree{},
		passed: map[record.Tree]record.CommitID{}, agent: always(""),
		checks: always(record.OutcomePassed), conflicts: func() bool { return false },
	}
	for i := range steps {
		steps[i].ID = fmt.Sprint("step-", i+1)
	}
	w.Run = record.Run{ID: "run", Branch: "main", State: record.RunPending}
	w.must(Opened{})
	w.must(Planned{Outline: Outline{Steps: steps}})
	w.must(Began{})
	return w
}

func (w *world) id(kind string) string {
	w.ids++
	return fmt.Sprint(kind, w.ids)
}

func (w *world) tip() record.CommitID { return w.branch[len(w.branch)-1] }

func (w *world) userCommits() { w.branch = append(w.branch, record.CommitID(w.id("user"))) }

func (w *world) try(e Event) error {
	w.now = w.now.Add(time.Second)
	after, err := Apply(w.State, e, w.now)
	if w.observe != nil {
		w.observe(w.State, after, e)
	}
	w.State = after
	return err
}

func (w *world) must(e Event) {
	w.t.Helper()
	if err := w.try(e); err != nil {
		w.t.Fatalf("%T %+[1]v: %v", e, err)
	}
}

// crash loses the process, and has another take the run up.
func (w *world) crash() {
	w.Session = Session{}
	w.resume()
}

func (w *world) resume() {
	w.must(Opened{})
	if w.OpenAttempt() != nil {
		w.must(Recovered{Death: w.now})
	}
	w.must(Began{})
}

// start begins the next action, and returns the event that is to end it.
func (w *world) start() (Action, Event) {
	w.t.Helper()
	action := Next(w.State, w.limits, w.now)
	w.must(Started{Action: action})
	return action, w.perform(action, w.Step(action.Step))
}

// until goes on to just before an action of some kind, or to the run's stop. It returns the steps' actions.
func (w *world) until(kind ActionKind) (done []ActionKind) {
	w.t.Helper()
	for n := 0; !w.Stopped() && Next(w.State, w.limits, w.now).Kind != kind; n++ {
		if n > 1000 {
			w.t.Fatalf("the run does not stop: %v", done)
		}
		action, end := w.start()
		w.must(end)
		if action.Step != 0 && action.Kind != Stop {
			done = append(done, action.Kind)
		}
	}
	return done
}

func (w *world) newWork(step *record.Step) record.Work {
	work := record.Work{Base: w.Run.Head}
	if step.Work != nil {
		work.Approved = step.Work.Approved
	}
	work.Tree, work.Ref = record.Tree(w.id("tree")), record.Ref(w.id("ref"))
	return work
}

func (w *world) perform(action Action, step *record.Step) Event {
	switch action.Kind {
	case Prepare:
		return Prepared{}
	case Survey:
		return Surveyed{}
	case Follow:
		return w.follow()
	case Attempt:
		e := Attempted{Left: Left{Work: w.newWork(step)}, Outcome: w.agent()}
		if e.Work.Approved = false; e.Outcome == record.OutcomeUnavailable {
			e.Fault = &record.Fault{Kind: record.FaultTransient}
		}
		return e
	case Merge:
		e := Merged{Work: w.newWork(step), HoldsWork: true}
		if w.conflicts() {
			e.Work.Conflicts = []string{"a.txt"}
		}
		return e
	case Replay:
		work := w.newWork(step)
		if w.conflicts() {
			work.Conflicts = []string{"a.txt"}
		}
		return Replayed{Work: &work}
	case Check:
		e := Checked{Work: *step.Work, Tree: step.Work.Tree, Outcome: w.checks()}
		if e.Outcome == record.OutcomePassed {
			w.passed[e.Tree] = e.Work.Base
		}
		return e
	case Commit:
		commit := record.CommitID(w.id("commit"))
		w.stepOf[commit], w.treeOf[commit] = step.Key, w.LastAttempt(step).Tree
		return Committed{Commit: commit}
	case Land:
		return w.land(step)
	case SetAside:
		return KeptAside{Ref: "kept"}
	case GiveUp:
		return GaveUp{Stop: record.Stop{Cause: action.Cause}}
	case RecordMarks:
		w.branch = append(w.branch, record.CommitID(w.id("marks")))
		return Moved{Head: w.tip()}
	case Stop:
		return Stopped{Stop: &record.Stop{Cause: action.Cause}}
	}
	return Done{}
}

func (w *world) follow() Event {
	for _, a := range w.Attempts {
		for _, commit := range a.Commits {
			if step := w.Step(a.StepKey); step != nil && !step.Settled() && slices.Contains(w.branch, commit) {
				return Landed{Attempt: a.Seq, Commit: commit}
			}
		}
	}
	return Followed{Head: w.tip()}
}

func (w *world) land(step *record.Step) Event {
	if w.tip() != w.Run.Head {
		return Overtaken{}
	}
	a := w.LastAttempt(step)
	commit := a.Commits[len(a.Commits)-1]
	if base, passed := w.passed[w.treeOf[commit]]; !passed || base != w.tip() {
		w.t.Fatalf("the tree of %s did not pass its checks on top of %s", commit, w.tip())
	}
	w.branch = append(w.branch, commit)
	return Landed{Attempt: a.Seq, Commit: commit}
}

// standing words the run and its steps, as in "paused:attempts failed/2 pending/0".
func (w *world) standing() string {
	line := string(w.Run.State)
	if w.Run.Stop != nil && w.Run.Stop.Cause != "" {
		line += ":" + string(w.Run.Stop.Cause)
	}
	for _, step := range w.Steps {
		line += fmt.Sprintf(" %s/%d", step.State, step.Attempts)
	}
	return line
}

func request(kind record.RequestKind, keys ...int) Requested {
	return Requested{Request: record.Request{Kind: kind, Steps: keys, Text: "Why."}}
}
