package run

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gatekeeper/internal/config"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// An attempt can also change things that no commit shows: the user's exempt files, and the hooks
// in the git folder. These must not be lost, and must not change what it takes to pass.

// guardExempt keeps the earlier state of the exempt files that an attempt has touched, and puts
// back those that a gate depends on.
func (s *session) guardExempt(a *record.Attempt, changes workspace.Changes) error {
	touched := slices.DeleteFunc(slices.Concat(a.Exempt, changes.ExemptTracked), func(path string) bool {
		changed := s.ws.ChangedAt(path)
		return !changed.IsZero() && changed.Before(a.StartedAt) || path == s.run.MovedFrom
	})
	if len(touched) == 0 || a.Outcome != "" {
		return nil
	}
	now, err := s.ws.WriteTree(s.ctx, a.Before, touched)
	if err != nil {
		return err
	}
	differences, err := s.ws.Changes(s.ctx, a.Before, now)
	if err != nil {
		return err
	}
	var checks, others []string
	for _, c := range differences {
		switch {
		case c.To.Exists() && (c.Path == s.run.Plan || c.Path == config.ProjectFile), c.Path == s.run.Plan: // The frozen copies cover these.
		case c.From.Exists() && slices.ContainsFunc(s.gatesOf(s.stepByKey(a.StepKey)), func(g record.Gate) bool { return dependsOn(g, c.Path) }):
			checks = append(checks, c.Path)
		case c.From.Exists():
			others = append(others, c.Path)
		}
	}
	if len(others) > 0 {
		ref, err := s.ws.Keep(s.ctx, s.refName(a, "yours"), a.Before, a.Base)
		if err != nil {
			return err
		}
		s.warn("These files of yours were changed or removed during an attempt, and are in no step's commit: %s. `%s` puts them back.",
			text.Paths(others), s.gitCommand(append([]string{"restore", "--source", ref, "--"}, others[:min(len(others), 10)]...)...))
	}
	ref, err := s.ws.Discard(s.ctx, a.Before, checks, s.refName(a, "checks"), a.Base)
	if ref != "" {
		s.warn("The gates depend on %s, which the attempt changed. The change is undone, and kept as %s.", text.Paths(checks), ref)
	}
	return err
}

func dependsOn(g record.Gate, path string) bool {
	return strings.Contains(g.Run, path) || g.Dir != "" && strings.HasPrefix(path, g.Dir+"/")
}

// hookFile is a hook as it was before an attempt.
type hookFile struct {
	path string
	body []byte
	mode os.FileMode
}

// untrackedHooks returns the hooks that can reject a commit, where they are not in the work tree.
func (s *session) untrackedHooks() []hookFile {
	var hooks []hookFile
	for _, name := range []string{"pre-commit", "commit-msg"} {
		path := s.ws.Repo.Hook(name)
		info, err := os.Lstat(path)
		if err != nil || !info.Mode().IsRegular() || !strings.HasPrefix(path, s.ws.Repo.CommonDir+"/") {
			continue
		}
		if body, err := os.ReadFile(path); err == nil {
			hooks = append(hooks, hookFile{path: path, body: body, mode: info.Mode()})
		}
	}
	return hooks
}

func (s *session) restoreHooks(a *record.Attempt, hooks []hookFile) error {
	for _, hook := range hooks {
		body, _ := os.ReadFile(hook.path)
		if info, err := os.Lstat(hook.path); err == nil && info.Mode() == hook.mode && bytes.Equal(body, hook.body) {
			continue
		}
		kept := s.logFile(a, "hook-"+filepath.Base(hook.path))
		err := errors.Join(writeLog(kept, string(body)), os.RemoveAll(hook.path), os.MkdirAll(filepath.Dir(hook.path), 0o755), os.WriteFile(hook.path, hook.body, hook.mode))
		if err != nil {
			return fmt.Errorf("restore the hook that an attempt changed: %w", err)
		}
		s.warn("The attempt changed or removed your %s hook, which has been put back. Its version is in %s.", filepath.Base(hook.path), kept)
	}
	return nil
}
