package run

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"gatekeeper/internal/checkpoint"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// planFile prefers the user's own checkout, whose copy may be untracked or newer than a worktree's.
func (s *session) planFile() string {
	if file := plan.File(s.run.Origin, s.run.Plan); !s.run.InWorktree() || exists(file) {
		return file
	}
	return plan.File(s.run.Checkout, s.run.Plan)
}

// Exempt reports whether uncommitted changes to a path are the user's own business in a run of
// the named plan.
func Exempt(planName, path string) bool {
	return path == planName || strings.HasPrefix(path, ".gatekeeper/") || checkpoint.Owns(path) ||
		planName != "" && plan.IsCompanion(planName, path) || strings.HasSuffix(path, text.ScratchSuffix)
}

func (s *session) exempt(path string) bool {
	if s.run.MoveTracked && (path == s.run.Plan || path == s.run.MovedFrom) {
		return false
	}
	return Exempt(s.run.Plan, path) || s.isOwnFolder(path)
}

// isOwnFolder covers a GATEKEEPER_HOME that was put inside the checkout.
func (s *session) isOwnFolder(path string) bool {
	home := s.Home.DataDir + "/"
	return strings.HasPrefix(home, s.run.Checkout+"/") && strings.HasPrefix(s.run.Checkout+"/"+path, home)
}

// followPlan looks for a plan that an attempt has moved, and reports whether it found one.
func (s *session) followPlan(changes workspace.Changes) bool {
	old := s.run.Plan
	tracked := slices.Contains(changes.ExemptTracked, old) || s.run.MoveTracked
	if exists(plan.File(s.run.Checkout, old)) || !tracked && exists(s.planFile()) {
		return false
	}
	candidates := slices.Concat(changes.Added, changes.ExemptAdded)
	// git does not list a plan in an ignored folder, and the usual move is into a subfolder.
	nearby, _ := os.ReadDir(filepath.Dir(plan.File(s.run.Checkout, old)))
	for _, entry := range nearby {
		if entry.IsDir() && !tracked {
			candidates = append(candidates, filepath.Join(filepath.Dir(old), entry.Name(), filepath.Base(old)))
		}
	}
	for _, name := range slices.DeleteFunc(candidates, func(name string) bool { return !plan.IsMarkdown(name) }) {
		moved, err := plan.Read(plan.File(s.run.Checkout, name), name)
		if err == nil && len(plan.Match(moved.IDs(), s.revised.Written.IDs())) == len(s.revised.Written.Steps) {
			s.run.Plan, s.run.MovedFrom, s.run.MoveTracked = name, cmp.Or(s.run.MovedFrom, old), tracked
			s.notice("The plan has moved to %s, and the run follows it.", name)
			return true
		}
	}
	return false
}

// returnToFormerPlan forgets a move that was undone before it was committed.
func (s *session) returnToFormerPlan() {
	if s.run.MovedFrom != "" && !exists(s.planFile()) && exists(plan.File(s.run.Checkout, s.run.MovedFrom)) {
		s.run.Plan, s.run.MovedFrom, s.run.MoveTracked = s.run.MovedFrom, "", false
	}
}

func (s *session) checkPlanExists() error {
	if s.returnToFormerPlan(); exists(s.planFile()) {
		return nil
	}
	if s.run.InWorktree() {
		s.warnOnce("The plan %s is gone from your checkout. The run has a worktree of its own, and goes on from its frozen copy.", s.run.Plan)
		return nil
	}
	s.warn("The plan %s was deleted during the run.", s.run.Plan)
	return s.planMissing()
}

func (s *session) planMissing() error {
	restore := shellquote.Join("cp", s.logFile(nil, frozenPlanFile), plan.File(s.run.Origin, s.run.Plan))
	return s.fail(record.CausePlanMissing, "the plan "+s.run.Plan+" is missing",
		record.Remedy{Command: restore, Purpose: "restore it from the run's copy"}, s.resumeRemedy("continue once it is back"))
}
