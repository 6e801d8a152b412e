package run

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"gatekeeper/internal/branch"
	"gatekeeper/internal/check"
	"gatekeeper/internal/git"
	"gatekeeper/internal/policy"
	"gatekeeper/internal/record"
	"gatekeeper/internal/secret"
	"gatekeeper/internal/summary"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// session is one process's hold on a run: the parts that its actions work with. It decides nothing.
type session struct {
	Host
	// ctx is never cancelled: git and the store must finish what they start, even after Ctrl-C.
	// Agents, gates, pushes and waits are given a context that is.
	ctx context.Context

	journal    *journal
	loop       *loop
	performers map[policy.ActionKind]performer

	// documents are the run's, and lastSaved its time, as this process found them.
	documents map[string]string
	lastSaved time.Time

	inputs   *inputs
	planFile *planFile
	evidence *evidence
	lessons  *lessons
	follower *follower

	lock  *branch.Lock
	leave func()
	line  branch.Line
	trees *git.Trees
	pool  *workspace.Pool
	// desk is nil until a workspace is leased.
	desk *desk
	// passed is what the gates found on the last tree that passed them.
	passed check.Memory
}

// LaneOf returns what a run must hold in order to work in a checkout.
func LaneOf(repo *git.Repo, run *record.Run) branch.Lane {
	if run.Worktree {
		return branch.OwnLane(repo, run.Branch)
	}
	return branch.CheckoutLane(repo)
}

// newSession takes hold of nothing. Its repo is nil outside a git checkout.
func newSession(ctx context.Context, host Host, run *record.Run, repo *git.Repo) *session {
	mask := new(secret.Mask)
	if host.Store != nil {
		host.Store = host.Store.Patient().Masking(mask)
	}
	s := &session{Host: host, ctx: context.WithoutCancel(ctx), trees: new(git.Trees)}
	s.line = branch.Line{Branch: branch.Open(repo, run.Branch, s.trees), RunID: run.ID}
	s.line.Screen = screener{s}.screen
	s.line.OnMasked = screener{s}.noteMasked
	s.journal = &journal{ctx: s.ctx, store: host.Store, observe: host.Observe, mask: mask}
	s.journal.scrubs = func() bool { return s.inputs.config.Guards.Secrets }
	s.journal.start(policy.State{Run: *run})
	s.inputs = &inputs{session: s, texts: map[string]string{}}
	s.planFile = &planFile{session: s}
	s.evidence = &evidence{session: s, mask: mask}
	s.lessons = &lessons{session: s}
	s.follower = &follower{session: s}
	s.performers = performers(s)
	s.loop = &loop{journal: s.journal, act: s.act, record: s.record, reload: starter{s}.reload}
	return s
}

// hold takes the lane of a run, first ending whatever a dead process left running there.
func hold(ctx context.Context, host Host, run *record.Run) (*session, error) {
	dir := run.Origin
	if host.Site != nil {
		dir = host.Site.Checkout
	}
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	s := newSession(ctx, host, run, repo)
	if s.pool, err = workspace.NewPool(host.Home.DataDir, repo); err != nil {
		return nil, err
	}
	if s.lock, err = LaneOf(repo, run).Acquire(s.ctx, run.ID, run.Plan); err != nil {
		return nil, err
	}
	repo.Scope = s.lock.Scope
	if s.leave, err = s.evidence.showPresence(); err != nil {
		s.close()
		return nil, err
	}
	if s.lock.Survivors > 0 {
		s.notice("Ended what a dead run had left running (%d in all).", s.lock.Survivors)
	}
	if len(s.lock.Cleared) > 0 {
		s.notice("Removed a git lock that a dead run had left: %s.", text.Paths(s.lock.Cleared))
	}
	return s, nil
}

// reopen takes hold of a saved run, and reads it. A request of some kinds can reopen one that is complete.
func reopen(ctx context.Context, host Host, run *record.Run, request record.RequestKind) (*session, error) {
	s, err := hold(ctx, host, run)
	if err != nil {
		return nil, err
	}
	if err := (recovery{s}).open(request); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *session) close() {
	s.dropWorkspace()
	// Before the lock: whoever takes that next has a presence of their own.
	if s.leave != nil {
		s.leave()
		s.leave = nil
	}
	if s.lock != nil {
		s.lock.Release()
		s.lock, s.line.Repo.Scope = nil, nil
	}
}

func (s *session) dropWorkspace() {
	if s.desk != nil {
		s.desk.indexer.close()
		_ = s.desk.ws.Close() // The kernel lets go of it when the process ends.
		s.desk = nil
	}
}

func (s *session) state() policy.State { return s.journal.State() }

func (s *session) run() *record.Run { return s.journal.Run() }

// record applies an event, and brings what mirrors the state up to date: the plan's boxes, the
// checkpoint, and the copies of an attempt's files. The next save stores it.
func (s *session) record(event policy.Event) error {
	before, after, err := s.journal.Apply(event)
	if err != nil {
		return err
	}
	switch event.(type) {
	case policy.Landed, policy.Requested, policy.Rewound, policy.Moved, policy.CaughtUp, policy.Delivered:
		s.planFile.follow(before, after)
	case policy.Stopped:
		s.journal.Add(summary.StoppedEvent(&after.Run))
	case policy.Attempted, policy.Checked, policy.Recovered, policy.Diagnosed, policy.Proposed, policy.Unanswered:
		return s.evidence.seal(changed(before.Attempts, after.Attempts))
	}
	return nil
}

// do performs one action outside the loop, and returns the event that ended it.
func (s *session) do(ctx context.Context, action policy.Action) (policy.Event, error) {
	if err := s.record(policy.Started{Action: action}); err != nil {
		return nil, err
	}
	event, err := s.performers[action.Kind](ctx, action, s.state().Step(action.Step))
	if err != nil {
		_ = s.record(policy.Done{}) // It fails only if the action has ended already.
		return nil, err
	}
	return event, s.record(event)
}

// follow brings the run up to date with its branch, outside the loop.
func (s *session) follow(ctx context.Context) error {
	for s.follower.isBehind() {
		if _, err := s.do(ctx, policy.Action{Kind: policy.Follow}); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) notice(format string, args ...any) { s.journal.Add(record.Notice(format, args...)) }

func (s *session) warn(format string, args ...any) { s.journal.Add(record.Warning(format, args...)) }

func (s *session) resumeRemedy(purpose string) record.Remedy {
	return s.run().Remedy("resume", purpose)
}

// refName names something that is kept for an attempt, or for the whole run if a is nil.
func (s *session) refName(a *record.Attempt, what string) string {
	if a == nil {
		return s.line.RunID + "/" + what
	}
	return fmt.Sprintf("%s/step-%d/%s-%d", s.line.RunID, a.StepKey, what, a.Number)
}

// logFile returns the path of one of an attempt's files, or of the run's if a is nil.
func (s *session) logFile(a *record.Attempt, name string) string {
	if a == nil {
		return filepath.Join(s.Home.LogDir(s.line.RunID), name)
	}
	return filepath.Join(s.Home.AttemptDir(s.line.RunID, a.Seq), name)
}
