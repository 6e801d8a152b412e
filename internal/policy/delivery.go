package policy

import (
	"fmt"
	"slices"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// isUndelivered reports whether the target branch, or the pull request, lacks something of the run's.
func (s State) isUndelivered() bool {
	d := s.Run.Delivery
	return d.Merge && d.Merged == "" || d.PullRequest && (d.URL == "" || d.Stale || len(s.Unanswered()) > 0)
}

// Unanswered returns the settled steps whose threads have no answer yet, by the id of the thread.
func (s State) Unanswered() map[string]*record.Step {
	steps := map[string]*record.Step{}
	for _, added := range s.Run.Added {
		if added.Kind != record.AddedComment || added.Answered {
			continue
		}
		if step := find(s.Steps, func(step *record.Step) bool { return step.ID == added.ID }); step != nil && step.Settled() {
			steps[added.Source] = step
		}
	}
	return steps
}

// CaughtUp says where the run stands once its branch has taken in another, with no agent.
type CaughtUp struct {
	Head  record.CommitID
	Aside record.Ref
	// Base says that it was the base, and not the pull request's own branch.
	Base bool
}

func (e CaughtUp) apply(d *draft) error {
	if _, _, err := d.end(Deliver); err != nil {
		return err
	}
	d.Run.Head, d.Run.Aside = e.Head, e.Aside
	if e.Base {
		d.Session.caughtUp, d.Session.behind = true, false
	}
	return nil
}

// Delivered has the commit that the target branch was moved to, or the address of the pull request.
type Delivered struct {
	Merged record.CommitID
	URL    string
	// Ended is the state of a pull request that could take no more commits.
	Ended record.PullRequestState
}

func (e Delivered) apply(d *draft) error {
	if _, _, err := d.end(Deliver); err != nil {
		return err
	}
	delivery := &d.Run.Delivery
	if e.Merged != "" {
		delivery.Merged, d.Run.Aside = e.Merged, ""
		d.tell(record.Notice("Merged %s into %s (%s).", d.Run.Branch, delivery.Target, text.ShortCommit(e.Merged)))
		return nil
	}
	switch {
	case e.Ended != "":
		delivery.Following = nil
		d.tell(record.Warning("The pull request has been %s, so nothing more was pushed or posted. The newer commits are on %s.",
			e.Ended, d.Run.Branch))
	case delivery.URL == "":
		delivery.Pushed = d.Run.Head
		d.tell(record.Notice("Opened the pull request %s", e.URL))
	default:
		delivery.Pushed = d.Run.Head
		d.tell(record.Notice("Updated the pull request %s", e.URL))
	}
	delivery.URL, delivery.Stale, d.Session.behind = e.URL, false, false
	answered := d.Unanswered()
	d.Run.Added = slices.Clone(d.Run.Added)
	for i, added := range d.Run.Added {
		d.Run.Added[i].Answered = added.Answered || added.Kind == record.AddedComment && answered[added.Source] != nil
	}
	return nil
}

// CheckFollow says whether a run has a pull request to follow, or is to open one.
func CheckFollow(run *record.Run) error {
	if run.Delivery.PullRequest {
		return nil
	}
	if run.State.Finished() {
		return fmt.Errorf("run %s has no pull request; `gatekeeper run %s --follow` opens one for a branch of its own",
			run.ID, run.Plan)
	}
	return fmt.Errorf("run %s was not given --pr; `%s --follow` has it open a pull request, and follow that",
		run.ID, run.Command("resume"))
}

// askFollow has the run watch its pull request, with all of its rounds and cost to use.
func (d *draft) askFollow() error {
	if err := CheckFollow(&d.Run); err != nil {
		return err
	}
	d.beginFollowing()
	d.reopenCompleted()
	return nil
}

func (d *draft) beginFollowing() {
	d.Run.Delivery.Following = &record.Following{CostBefore: d.costOfAdded()}
}

func (d *draft) beginWatch() {
	d.Run.State = record.RunWaiting
	d.Run.Wait = &record.Wait{Reason: "it follows the pull request " + d.Run.Delivery.URL}
	d.tell(record.Notice("Following the pull request, for its checks and its review."))
}

func (d *draft) endWatch() { d.Run.State, d.Run.Wait = record.RunRunning, nil }

func (d *draft) countRound() {
	following := *d.Run.Delivery.Following
	following.Rounds++
	d.Run.Delivery.Following = &following
}

// Diverged says that the pull request has commits which the run lacks, or that it conflicts with its base.
type Diverged struct{ Conflicts bool }

func (e Diverged) apply(d *draft) error {
	if _, _, err := d.end(Watch); err != nil {
		return err
	}
	d.endWatch()
	d.Run.Delivery.Stale, d.Session.followed = true, false
	if e.Conflicts {
		d.countRound()
		d.Run.Delivery.Following.Conflicted, d.Session.behind = d.Run.Delivery.Pushed, true
	}
	return nil
}

// Unfollowed says why there is no more need to watch the pull request.
type Unfollowed struct{ Reason string }

func (e Unfollowed) apply(d *draft) error {
	if _, _, err := d.end(Watch); err != nil {
		return err
	}
	d.endWatch()
	d.Run.Delivery.Following = nil
	d.tell(record.Notice("The pull request %s.", e.Reason))
	return nil
}
