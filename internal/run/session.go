package run

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/config"
	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
	"gatekeeper/internal/secret"
	"gatekeeper/internal/store"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// session is one process's hold on a run.
type session struct {
	Host
	// ctx is never cancelled: git and the store must finish what they start, even after Ctrl-C.
	// Agents, gates and waits are given a context that is.
	ctx context.Context

	run      *record.Run
	steps    []*record.Step
	attempts []*record.Attempt
	// resumedAt is how many of the attempts came before this session.
	resumedAt int

	frozen frozenFiles
	// checkpointSeen is the checkpoint's text when the run last looked.
	checkpointSeen string
	// plan is the frozen one with the run's revisions, and revised relates it to the file.
	plan    *plan.Plan
	revised progress.Revised
	config  config.Config
	profile agent.Profile
	// reviewer is nil unless review is on.
	reviewer agent.Agent

	memory gateMemory
	passes passes
	judged judgedChange
	// gated is the last attempt whose gates this process ran, and whose results are therefore whole.
	gated    *record.Attempt
	mask     secret.Mask
	outcomes []*record.StepOutcome

	lock  *workspace.Lock
	leave func()
	ws    *workspace.Workspace
	// staged says that git's own index holds an attempt's tree, rather than the last commit's.
	staged bool
	warned map[string]bool

	// queued events and unsaved documents go out with the next save.
	queued  []record.Event
	unsaved store.Change
	// clock is when the run's elapsed time was last brought up to date, or zero while it stands.
	clock     time.Time
	observing sync.Mutex
}

func newSession(ctx context.Context, host Host, run *record.Run) *session {
	if host.Store != nil {
		host.Store = host.Store.Patient()
	}
	return &session{Host: host, ctx: context.WithoutCancel(ctx), run: run, warned: map[string]bool{}}
}

// hold takes the run's checkout.
func (s *session) hold() error {
	dir := s.run.Checkout
	if s.Site != nil {
		dir = s.Site.Checkout
	}
	repo, err := git.Open(s.ctx, dir)
	if err != nil {
		return err
	}
	if s.lock, err = workspace.Acquire(s.ctx, repo, s.run.ID, s.run.Plan); err != nil {
		return err
	}
	if s.leave, err = s.showPresence(); err != nil {
		return err
	}
	if survivors := s.lock.Crash.Survivors; survivors > 0 {
		s.notice("Ended what a dead run had left running (%d in all).", survivors)
	}
	if locks := s.lock.Crash.Locks; len(locks) > 0 {
		s.notice("Removed a git lock that a dead run had left: %s.", text.Paths(locks))
	}
	s.ws, err = workspace.Open(repo, s.exempt)
	return err
}

func (s *session) close() {
	// Before the lock: whoever takes that next has a presence of their own.
	if s.leave != nil {
		s.leave()
		s.leave = nil
	}
	if s.lock != nil {
		s.lock.Release()
		s.lock = nil
	}
}

const ignoredDocument = "ignored"

// load reads the run as it was last saved.
func (s *session) load() error {
	run, runErr := s.Store.Run(s.ctx, s.run.ID)
	steps, stepsErr := s.Store.Steps(s.ctx, s.run.ID)
	attempts, attemptsErr := s.Store.Attempts(s.ctx, s.run.ID)
	documents, documentsErr := s.Store.Documents(s.ctx, s.run.ID)
	if err := cmp.Or(runErr, stepsErr, attemptsErr, documentsErr); err != nil {
		return err
	}
	s.run, s.steps, s.attempts, s.resumedAt = run, steps, attempts, len(attempts)
	if !s.isArriving() {
		if err := s.restoreWithheld(documents); err != nil {
			return err
		}
	}
	s.frozen.load(documents)
	s.memory.load(documents)
	s.checkpointSeen = documents[checkpointDocument]
	if s.isArriving() {
		return nil
	}
	s.ws.Ignore(IgnoredBy(documents)...)
	return s.parseFrozen()
}

// IgnoredBy returns the files that a run keeps out of its snapshots, given its documents.
func IgnoredBy(documents map[string]string) []string {
	var paths []string
	for line := range strings.Lines(documents[ignoredDocument]) {
		if path, err := strconv.Unquote(strings.TrimSpace(line)); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// rememberIgnored has the next save record which files must stay out of snapshots.
func (s *session) rememberIgnored() {
	var list strings.Builder
	for _, path := range s.ws.Ignored() {
		list.WriteString(strconv.Quote(path) + "\n") // A file's name need not be UTF-8.
	}
	s.setDocument(ignoredDocument, list.String())
}

func (s *session) setDocument(name, body string) {
	if s.unsaved.Documents == nil {
		s.unsaved.Documents = map[string]string{}
	}
	s.unsaved.Documents[name] = body
}

// save stores the run with a change, and everything queued for it, in one transaction.
func (s *session) save(change store.Change) error {
	now := time.Now()
	if !s.clock.IsZero() {
		s.run.Elapsed, s.clock = s.run.Elapsed+now.Sub(s.clock), now
	}
	s.run.UpdatedAt = now
	change.Events = append(s.queued, change.Events...)
	s.maskEvents(change.Events)
	if change.Attempt != nil {
		s.maskAttempt(change.Attempt)
	}
	documents, err := s.withhold(s.unsaved.Documents)
	if err != nil {
		return err
	}
	change.Documents, change.AttemptEdits, change.Handled = documents, s.unsaved.AttemptEdits, s.unsaved.Handled
	if err := s.Store.Save(s.ctx, s.run, change); err != nil {
		return err
	}
	s.queued, s.unsaved = nil, store.Change{}
	s.observe(change.Events)
	return nil
}

// saveAttempt stores the run with one of its attempts and that attempt's step.
func (s *session) saveAttempt(a *record.Attempt, events ...record.Event) error {
	change := store.Change{Attempt: a, Events: events}
	if step := s.stepByKey(a.StepKey); step != nil {
		change.Steps = []*record.Step{step}
	}
	return s.save(change)
}

// saveAll stores the run with all of its steps.
func (s *session) saveAll(events ...record.Event) error {
	return s.save(store.Change{Steps: s.steps, AllSteps: true, Events: events})
}

// announce stores events that come with no change of state.
func (s *session) announce(events ...record.Event) error {
	events, s.queued = append(s.queued, events...), nil
	return s.publish(events)
}

// publish is safe to call from any goroutine.
func (s *session) publish(events []record.Event) error {
	if len(events) == 0 {
		return nil
	}
	s.maskEvents(events)
	if err := s.Store.AddEvents(s.ctx, s.run.ID, events); err != nil {
		return err
	}
	s.observe(events)
	return nil
}

func (s *session) observe(events []record.Event) {
	if s.Observe == nil {
		return
	}
	s.observing.Lock()
	defer s.observing.Unlock()
	for _, e := range events {
		s.Observe(s.run.ID, e)
	}
}

func (s *session) notice(format string, args ...any) {
	s.queued = append(s.queued, record.Event{Kind: record.EventNotice, Text: fmt.Sprintf(format, args...)})
}

func (s *session) warn(format string, args ...any) {
	s.queued = append(s.queued, record.Event{Kind: record.EventWarning, Text: fmt.Sprintf(format, args...)})
}

func (s *session) warnOnce(format string, args ...any) {
	if message := fmt.Sprintf(format, args...); !s.warned[message] {
		s.warned[message] = true
		s.warn("%s", message)
	}
}

func (s *session) noticeOnce(format string, args ...any) {
	if message := fmt.Sprintf(format, args...); !s.warned[message] {
		s.warned[message] = true
		s.notice("%s", message)
	}
}

// event returns an event about an attempt, or about the whole run if there is none.
func (s *session) event(kind record.EventKind, a *record.Attempt, message string) record.Event {
	e := record.Event{Kind: kind, Text: message}
	if a != nil {
		e.Attempt = a.Number
		if step := s.stepByKey(a.StepKey); step != nil {
			e.Step = step.Position
		}
	}
	return e
}

func (s *session) stepByKey(key int) *record.Step {
	if i := slices.IndexFunc(s.steps, func(step *record.Step) bool { return step.Key == key }); i >= 0 {
		return s.steps[i]
	}
	return nil
}

// newStepKey returns a key that no step of the run has, or had when an attempt was made at it.
func (s *session) newStepKey() int {
	highest := 0
	for _, step := range s.steps {
		highest = max(highest, step.Key)
	}
	for _, a := range s.attempts {
		highest = max(highest, a.StepKey)
	}
	return highest + 1
}

func (s *session) attemptsAt(step *record.Step, from int) []*record.Attempt {
	return step.Own(s.attempts[from:])
}

func (s *session) lastAttempt(step *record.Step) *record.Attempt {
	if attempts := s.attemptsAt(step, 0); len(attempts) > 0 {
		return attempts[len(attempts)-1]
	}
	return nil
}

func (s *session) head() git.Head { return git.Head{Branch: s.run.Branch, Commit: s.run.Head} }

func (s *session) headTree() (string, error) { return s.ws.Tree(s.ctx, s.run.Head) }

// refName names something kept for the run, below workspace.RefPrefix.
func (s *session) refName(a *record.Attempt, what string) string {
	if a == nil {
		return s.run.ID + "/" + what
	}
	return fmt.Sprintf("%s/step-%d/%s-%d", s.run.ID, a.StepKey, what, a.Number)
}

// logFile returns the path of one of an attempt's files, or of the run's if there is no attempt.
func (s *session) logFile(a *record.Attempt, name string) string {
	if a == nil {
		return filepath.Join(s.Home.LogDir(s.run.ID), name)
	}
	return filepath.Join(s.Home.AttemptDir(s.run.ID, a.Seq), name)
}

func writeLog(path, body string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(body), 0o600)
}
