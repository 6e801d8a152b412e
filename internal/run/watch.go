package run

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"gatekeeper/internal/brief"
	"gatekeeper/internal/forge"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/secret"
	"gatekeeper/internal/text"
)

// watcher follows a run's pull request, and turns what fails and what reviewers ask for into steps.
type watcher struct {
	*session
	lastLook time.Time
	// foreign is the last head of the pull request that was none of the run's commits.
	foreign record.CommitID
}

const (
	// A forge lists a commit's checks only as they start, so one look that finds none pending proves little.
	quietLooks, quietLooksWithNoChecks = 2, 5
	// watchPatience is how long checks may stay pending.
	watchPatience = 24 * time.Hour
)

func (w *watcher) watch(ctx context.Context, _ policy.Action, _ *record.Step) (policy.Event, error) {
	settings := w.inputs.config.PullRequest
	quiet := 0
	for began := time.Now(); time.Since(began) < watchPatience; {
		if err := sleepUntil(ctx, w.lastLook.Add(settings.Interval.Duration)); err != nil {
			return nil, err
		}
		pr, err := publisher{w.session}.read(ctx)
		w.lastLook = time.Now()
		if err != nil {
			return nil, err
		}
		if pr.State != record.PullRequestOpen {
			return policy.Unfollowed{Reason: "has been " + string(pr.State)}, nil
		}
		if pr.Head != w.run().Delivery.Pushed {
			lags, err := w.line.Repo.Contains(w.ctx, w.run().Delivery.Pushed, pr.Head)
			if err != nil || !lags && pr.Head != w.foreign {
				w.foreign = pr.Head
				return policy.Diverged{}, err
			}
			continue // The forge has yet to see the last push.
		}
		news := policy.ReadNews(w.run(), pr, settings.Allow)
		w.tellOfOthers(news)
		if news.CallsForWork() {
			return w.takeUp(ctx, pr, news)
		}
		quiet++
		if len(news.Pending) > 0 {
			quiet = 0
		}
		if quiet >= quietLooks && len(pr.Checks) > 0 || quiet >= quietLooksWithNoChecks {
			return w.conclude(pr, news)
		}
	}
	reason := "the pull request's checks have not ended in " + text.Duration(watchPatience)
	return nil, pause(record.CauseFollow, reason, w.resumeRemedy("wait for them again"))
}

// tellOfOthers names what is open, and is left to the user.
func (w *watcher) tellOfOthers(news policy.News) {
	for _, author := range news.Strangers {
		w.journal.AddOnce(record.Warning("The comments of %s are not acted on, since that account has no write access; "+
			"pull_request.allow can name it.", text.Line(cmp.Or(author, "a deleted account"), 100)))
	}
	for _, thread := range news.Reopened {
		w.journal.AddOnce(record.Warning("A reviewer has written again in the thread about %s, which has its answer. "+
			"That is left to you.", text.Line(thread.Place(), 300)))
	}
}

func (w *watcher) conclude(pr record.PullRequest, news policy.News) (policy.Event, error) {
	if len(news.Stuck) > 0 {
		return nil, pause(record.CauseFollow, "the pull request needs you: "+text.Line(news.Stuck[0], 300),
			w.resumeRemedy("follow it again, once that is put right")).with(news.Stuck[1:]...)
	}
	if len(pr.Checks) == 0 {
		return policy.Unfollowed{Reason: "has no checks, and nothing open to act on"}, nil
	}
	return policy.Unfollowed{Reason: "is green, and has nothing open to act on"}, nil
}

// takeUp begins a round of work, if there may be another.
func (w *watcher) takeUp(ctx context.Context, pr record.PullRequest, news policy.News) (policy.Event, error) {
	run := w.run()
	if limit := w.loop.limits.FollowRounds; run.Delivery.Following.Rounds >= limit {
		reason := fmt.Sprintf("the pull request calls for more work after %s, which is the limit (pull_request.rounds)",
			text.Count(limit, "round"))
		return nil, pause(record.CauseFollow, reason, run.Remedy("follow", "allow as many again"))
	}
	if news.Conflicts {
		return policy.Diverged{Conflicts: true}, nil
	}
	added, err := w.stepsFor(ctx, pr.Head, news)
	if err != nil {
		return nil, err
	}
	for i := range added {
		secret.HideLikely(&added[i].Body)
	}
	return w.inputs.add(added...), nil
}

func (w *watcher) stepsFor(ctx context.Context, head record.CommitID, news policy.News) (steps []record.Added, err error) {
	for _, checks := range news.Failed {
		var log string
		err := publisher{w.session}.withForge(ctx, "read a log of", func(ctx context.Context, pull forge.PullRequest) (err error) {
			log, err = pull.Log(ctx, checks[0])
			return err
		})
		if err != nil {
			return nil, err
		}
		step, err := brief.ForChecks(checks, head, log)
		if err != nil {
			return nil, err
		}
		steps = append(steps, step)
	}
	for _, thread := range news.Threads {
		step, err := brief.ForThread(thread)
		if err != nil {
			return nil, err
		}
		steps = append(steps, step)
	}
	return steps, nil
}
