package run

import (
	"context"
	"fmt"
	"strings"
	"time"

	"gatekeeper/internal/attempt"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
	"gatekeeper/internal/text"
)

// recovery takes up a saved run, however its last process ended. It has two rules. For an open attempt,
// it snapshots the workspace and marks the attempt interrupted. For a commit that may have landed, the
// first look at the branch asks whether that has it.
type recovery struct{ *session }

// load reads the run as it was last saved.
func (r recovery) load() error {
	id := r.line.RunID
	run, err := r.Store.Run(r.ctx, id)
	if err != nil {
		return err
	}
	state := policy.State{Run: *run}
	if state.Steps, err = r.Store.Steps(r.ctx, id); err != nil {
		return err
	}
	if state.Attempts, err = r.Store.Attempts(r.ctx, id); err != nil {
		return err
	}
	r.journal.start(state)
	r.documents, err = r.Store.Documents(r.ctx, id)
	r.planFile.checkpointSeen = r.documents[checkpointDocument]
	return err
}

func (r recovery) loadInputs() error {
	if err := r.inputs.load(r.documents, frozenNames...); err != nil {
		return err
	}
	if err := r.inputs.parse(r.run().Revisions); err != nil {
		return err
	}
	return r.inputs.keepReading()
}

// open reads the run and opens it for steering. It takes in the notes that were left for it, and drops the
// other requests, which were made of a process that has gone.
func (r recovery) open(request record.RequestKind) error {
	if err := r.load(); err != nil {
		return err
	}
	run := r.run()
	if run.State.Finished() && !policy.Reopens(run, request) {
		return fmt.Errorf("run %s is already %s", run.ID, run.State)
	}
	r.lastSaved = run.UpdatedAt
	if err := r.record(policy.Opened{}); err != nil {
		return err
	}
	var err error
	if r.Site != nil && run.Origin != r.Site.Checkout {
		err = r.arrive()
	} else {
		err = r.loadInputs()
	}
	if err != nil {
		return err
	}
	requests, err := r.journal.Requests()
	if err != nil {
		return err
	}
	for _, left := range requests {
		if left.Kind == record.RequestNote {
			if err := r.record(policy.Requested{Request: left}); err != nil {
				return err
			}
		}
		if err := r.journal.Answer(left); err != nil {
			return err
		}
	}
	return nil
}

// arrive moves a run to this worker's checkout.
func (r recovery) arrive() error {
	from, to := r.run().Remote.Worker, r.Site.Worker
	if left := summary.LeftBehind(r.state().Steps); len(left) > 0 {
		r.warn("The run has moved from the worker %s to %s, and goes on from its last pushed step. Left behind on %s: %s.",
			from, to, from, strings.Join(left, "; "))
	} else if from != to {
		r.notice("The run has moved from the worker %s to %s.", from, to)
	}
	if err := r.record(policy.Arrived{Worker: to, Checkout: r.Site.Checkout, Machine: r.Store.Machine}); err != nil {
		return err
	}
	if err := r.inputs.load(r.documents, frozenPlan); err != nil {
		return err
	}
	// The configs are this worker's, and the branch's, which no attempt can commit a change to.
	if err := r.inputs.freeze(false, frozenUserConfig, frozenProjectConfig); err != nil {
		return err
	}
	if err := r.inputs.parse(r.run().Revisions); err != nil {
		return err
	}
	return r.journal.Save()
}

// recover leases the run's workspace, and takes in whatever is there. It is safe to crash in and repeat.
func (r recovery) recover(ctx context.Context) error {
	r.planFile.removeScratchFiles()
	if err := r.line.Repair(r.ctx); err != nil {
		return err
	}
	if r.run().Upgrade != nil {
		if err := upgrade(r.session); err != nil {
			return err
		}
	}
	had := r.run().Workspace != "" && !r.run().State.Finished()
	if err := leaseDesk(r.session); err != nil {
		return err
	}
	var err error
	switch ws := r.desk.ws; {
	case !ws.Resumed && had && r.run().Surveyed:
		r.warn("The run's workspace was gone, so it is made again from the run's snapshots.")
	case !ws.Resumed:
	case ws.Left() != nil:
		err = keeper(r).takeEdits(*ws.Left())
	default:
		err = r.salvage()
	}
	if err != nil {
		return err
	}
	if r.state().OpenAttempt() != nil {
		if err := r.record(policy.Recovered{Death: r.death(), Unsaved: r.death().Sub(r.lastSaved)}); err != nil {
			return err
		}
	}
	if err := r.forgetPruned(); err != nil {
		return err
	}
	if r.run().Rewinding {
		r.notice("Recovering from an interrupted rollback.")
		if _, err := r.do(ctx, policy.Action{Kind: policy.Rewind}); err != nil {
			return err
		}
	}
	return r.journal.Save()
}

// death is the latest time at which the run's last process is known to have been alive.
func (r recovery) death() time.Time {
	if r.lock.Death.After(r.lastSaved) {
		return r.lock.Death
	}
	return r.lastSaved
}

// salvage keeps what is in a workspace that a process died in. If an agent was at work, that is its
// attempt's. Otherwise it is what gates left, or half a reset, or the user's doing since.
func (r recovery) salvage() error {
	ws, state := r.desk.ws, r.state()
	step := policy.Current(state.Steps)
	a := state.OpenAttempt()
	working := a != nil && a.Tree == "" && ws.HoldsAttempt(markOf(r.session, a))
	if working {
		step = state.Step(a.StepKey)
	}
	work, err := r.desk.workOf(step)
	if err != nil {
		return err
	}
	r.desk.setRules(&work)
	view := r.desk.viewOf(work, step)
	if err := ws.Assume(r.ctx, view); err != nil {
		return err
	}
	if !working {
		return r.keepStrays(a, work)
	}
	r.inputs.suspectEditsSince(r.inputs.texts)
	found, err := attempt.Collect(r.ctx, ws, view)
	if err != nil {
		return err
	}
	left, _, err := keeper(r).take(a, work, found)
	if err != nil {
		return err
	}
	return r.record(policy.Recovered{Left: &left, Death: r.death(), Unsaved: r.death().Sub(r.lastSaved)})
}

func (r recovery) keepStrays(a *record.Attempt, work record.Work) error {
	ws := r.desk.ws
	changes, err := ws.Look(r.ctx)
	paths := changes.Paths()
	if err != nil || len(paths) == 0 {
		return err
	}
	if ws.TooBulkyToKeep(changes.Added) {
		paths = changes.Tracked
		if err := ws.Withhold(changes.Added...); err != nil {
			return err
		}
	}
	tree, err := ws.TreeWith(r.ctx, paths)
	if err != nil {
		return err
	}
	ref, err := r.desk.keep(r.refName(a, "found"), work.Base, tree)
	if ref != "" {
		r.notice("Set aside what else was in the workspace, as %s: %s.", ref, text.Paths(paths))
	}
	return err
}

// forgetPruned lets a step go on although git has pruned its trees, as it may after `clean --force`.
func (r recovery) forgetPruned() error {
	state := r.state()
	isKept := func(tree record.Tree) bool {
		id, _ := r.line.Repo.Resolve(r.ctx, string(tree)+"^{tree}")
		return id != ""
	}
	for _, step := range state.Steps {
		var event policy.Event
		switch last := state.LastAttempt(step); {
		case step.Work == nil || step.Settled():
			continue
		case !isKept(step.Work.Tree) || !isKept(step.Work.Start):
			r.warn("git no longer has step %d's changes, so the step starts afresh.", step.Position)
			fresh, err := r.desk.workOf(nil)
			if err != nil {
				return err
			}
			event = policy.Edited{Step: step.Key, Work: fresh}
		case (step.Held() || step.Phase == record.PhasePassed) && !isKept(last.Tree):
			event = policy.Outdated{Step: step.Key}
		default:
			continue
		}
		if err := r.record(event); err != nil {
			return err
		}
	}
	return nil
}
