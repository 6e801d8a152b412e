package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kballard/go-shellquote"

	"gatekeeper/internal/branch"
	"gatekeeper/internal/forge"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
	"gatekeeper/internal/text"
)

// publisher pushes a run's branch, and opens or updates its pull request. It first looks at what is there,
// so it can be killed and repeated without pushing or posting anything twice.
type publisher struct{ *session }

// route also returns the kind of forge that has the base.
func (p publisher) route() (branch.Route, string, error) {
	route, err := p.line.RouteTo(p.ctx, p.run().Delivery.Target)
	return route, forge.KindOf(p.inputs.config.PullRequest, forge.RepositoryAt(route.Base.URL)), err
}

func (p publisher) shell() forge.Shell { return forge.Shell{Runner: p.lock.Scope, Dir: p.run().Origin} }

func (p publisher) publish(ctx context.Context, catchUp bool) (policy.Event, error) {
	route, kind, err := p.route()
	if err != nil {
		return nil, err
	}
	address := p.run().Delivery.URL
	if address != "" {
		if event, err := p.lookBeforePush(ctx, route.Push); err != nil || event != nil {
			return event, err
		}
	}
	if catchUp {
		if event, err := p.catchUp(ctx, route.Base); err != nil || event != nil {
			return event, err
		}
	}
	if err := p.push(ctx, route.Push); err != nil {
		return nil, err
	}
	if address == "" {
		return p.open(ctx, kind, route)
	}
	return policy.Delivered{URL: address}, p.withForge(ctx, "update", p.update)
}

// lookBeforePush returns an event if the pull request has ended, or if someone else has pushed to it.
func (p publisher) lookBeforePush(ctx context.Context, remote branch.Remote) (policy.Event, error) {
	run := p.run()
	pr, err := p.read(ctx)
	if err != nil {
		return nil, err
	}
	if pr.State != record.PullRequestOpen {
		return policy.Delivered{URL: run.Delivery.URL, Ended: pr.State}, nil
	}
	tip, err := p.line.FetchTip(ctx, remote.Name)
	if err != nil {
		return nil, p.remoteFailure(ctx, "the pull request's branch could not be fetched from "+remote.Name, err)
	}
	has, err := p.line.Repo.Contains(p.ctx, run.Head, tip)
	if err != nil || has {
		return nil, err
	}
	// A merge would bring back the commits that a rebase, on either side, has replaced.
	for _, side := range []record.CommitID{run.Head, tip} {
		kept, err := p.line.Repo.Contains(p.ctx, side, run.Delivery.Pushed)
		if err != nil {
			return nil, err
		}
		if !kept {
			return nil, p.rewritten(remote)
		}
	}
	if run.Remote != nil {
		p.follower.fetched = false
		return policy.Overtaken{}, nil
	}
	return catcher(p).takeIn(ctx, namedTip{remote.Name + "/" + run.Branch, tip}, false)
}

func (p publisher) rewritten(remote branch.Remote) error {
	reason := fmt.Sprintf("%s has been rewritten since it was pushed, here or on %s, so nothing was pushed",
		p.line.Name, remote.Name)
	pull := record.Remedy{
		Command: shellquote.Join("git", "pull", "--rebase", remote.Name, p.line.Name),
		Purpose: "take what is there; or push yours with --force-with-lease",
	}
	return pause(record.CauseDelivery, reason, pull, p.resumeRemedy("then continue"))
}

// catchUp takes in the base as the remote has it. The user's own copy may have commits that they have not published.
func (p publisher) catchUp(ctx context.Context, remote branch.Remote) (policy.Event, error) {
	base := p.line.Other(p.run().Delivery.Target)
	tip, err := base.FetchTip(ctx, remote.Name)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		p.warn("%s could not be fetched from %s, so the branch has not caught up with it: %s",
			base.Name, remote.Name, text.Line(err.Error(), 300))
		return nil, nil
	}
	return catcher(p).takeIn(ctx, namedTip{remote.Name + "/" + base.Name, tip}, true)
}

func (p publisher) push(ctx context.Context, remote branch.Remote) error {
	if err := p.line.Publish(ctx, remote.Name, p.run().Head); err != nil {
		return p.remoteFailure(ctx, "every step is committed, but "+p.line.Name+" could not be pushed to "+remote.Name, err)
	}
	return nil
}

func (p publisher) remoteFailure(ctx context.Context, reason string, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return pause(record.CauseDelivery, reason, p.resumeRemedy("try again")).with(text.LastLines(err.Error(), 8)...)
}

func (p publisher) open(ctx context.Context, kind string, route branch.Route) (policy.Event, error) {
	run := p.run()
	proposal := forge.Proposal{
		Head: run.Branch, Base: run.Delivery.Target, Title: run.Title, Body: p.body(),
		From: forge.RepositoryAt(route.Push.URL), Into: forge.RepositoryAt(route.Base.URL),
	}
	var address string
	err := p.patiently(ctx, func() (err error) {
		address, err = forge.Open(ctx, p.shell(), kind, proposal)
		return err
	})
	if err != nil {
		return nil, p.remoteFailure(ctx, run.Branch+" is pushed, but "+forge.Program(kind)+" could not open its pull request", err)
	}
	return policy.Delivered{URL: address}, nil
}

func (p publisher) body() string {
	state := p.state()
	body := summary.PullRequestBody(&state.Run, state.Steps, DescribeGates(state.Run.Gates))
	p.evidence.mask.Hide(&body)
	return body
}

// update renews the body, and answers each thread whose step is settled.
func (p publisher) update(ctx context.Context, pull forge.PullRequest) error {
	pr, err := pull.Read(ctx)
	if err != nil || pr.State != record.PullRequestOpen {
		return err
	}
	if body := forge.WithSection(pr.Body, p.body()); body != pr.Body {
		if err := pull.SetBody(ctx, body); err != nil {
			return err
		}
	}
	unanswered := p.state().Unanswered()
	for _, thread := range pr.Threads {
		step := unanswered[thread.ID]
		if step == nil || slices.ContainsFunc(thread.Comments, func(c record.Comment) bool { return c.IsAnswer }) {
			continue
		}
		answer := summary.Answer(step)
		p.evidence.mask.Hide(&answer)
		if err := pull.Answer(ctx, thread, answer); err != nil {
			return err
		}
	}
	return nil
}

func (p publisher) read(ctx context.Context) (pr record.PullRequest, err error) {
	err = p.withForge(ctx, "read", func(ctx context.Context, pull forge.PullRequest) (err error) {
		pr, err = pull.Read(ctx)
		return err
	})
	return pr, err
}

// withForge does something to the pull request, from its start again for as long as the forge is busy.
// If it cannot be done, the run pauses.
func (p publisher) withForge(ctx context.Context, verb string, do func(context.Context, forge.PullRequest) error) error {
	address := p.run().Delivery.URL
	pull, err := forge.At(p.shell(), address)
	if err == nil {
		err = p.patiently(ctx, func() error { return do(ctx, pull) })
	}
	if err != nil {
		return p.remoteFailure(ctx, fmt.Sprintf("could not %s the pull request %s", verb, address), err)
	}
	return nil
}

// patiently repeats something while the forge is busy, for up to run.max_backoff in all.
func (p publisher) patiently(ctx context.Context, do func() error) error {
	settings := p.inputs.config
	giveUp := time.Now().Add(settings.Run.MaxBackoff.Duration)
	retry := backoff{rest: min(time.Second, settings.PullRequest.Interval.Duration), longest: 5 * time.Minute}
	for {
		err := do()
		busy, isBusy := errors.AsType[*forge.BusyError](err)
		if !isBusy {
			return err
		}
		if retry.end(busy.Until).After(giveUp) {
			return err
		}
		p.journal.AddOnce(record.Notice("The forge is busy or out of reach, and will be tried again: %s", busy.Reason))
		if err := retry.wait(ctx, busy.Until); err != nil {
			return err
		}
	}
}
