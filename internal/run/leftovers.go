package run

import (
	"bytes"
	"io"
	"os"
	"path"
	"regexp"
	"slices"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// maxKnownLeftovers bounds the list that a run keeps.
const maxKnownLeftovers = 2000

// discardLeftovers takes away the new files in changes, and undoes the changes to rewritten, after
// keeping both under a ref.
func (s *session) discardLeftovers(a *record.Attempt, changes workspace.Changes, rewritten []string) error {
	files := changes.Added
	var staying []string
	for _, dir := range changes.Nested {
		staying = append(staying, dir+"/")
	}
	if s.ws.TooBulkyToKeep(files) {
		staying, files = append(staying, files...), nil
	}
	if len(staying) > 0 {
		s.ws.Ignore(staying...)
		s.rememberIgnored()
		s.warn("The gates left files that git does not ignore. They stay where they are and out of the run's commits; add them to .gitignore: %s.", text.Paths(staying))
	}
	paths := slices.Concat(files, rewritten)
	ref, err := s.ws.Discard(s.ctx, changes.Base, paths, s.refName(a, "leftovers"), s.run.Head)
	if ref == "" || err != nil {
		return err
	}
	news := slices.DeleteFunc(files, func(file string) bool { return slices.Contains(s.run.Leftovers, file) })
	if len(s.run.Leftovers) < maxKnownLeftovers {
		s.run.Leftovers = append(s.run.Leftovers, news...)
	}
	if news = append(news, rewritten...); len(news) > 0 {
		s.notice("Set aside what appeared while the gates ran, as %s: %s.", ref, text.Paths(news))
	}
	return nil
}

// lockfiles are written by gates that find none, but one that an agent leaves is meant.
var lockfiles = regexp.MustCompile(`(?:\.lock|-lock\.json|-lock\.yaml|\.sum)$`)

// withholdSuspects takes away an attempt's new files that look like a gate's output, left when the
// agent ran the gate itself. Whether they are is settled by whether the gates make them again.
func (s *session) withholdSuspects(a *record.Attempt) ([]string, error) {
	base, err := s.headTree()
	if err != nil {
		return nil, err
	}
	changes, err := s.ws.Changes(s.ctx, base, a.Tree)
	if err != nil || len(s.gatesOf(s.stepByKey(a.StepKey))) == 0 {
		return nil, err
	}
	var suspects []string
	for _, c := range changes {
		looksBuilt := slices.Contains(s.run.Leftovers, c.Path) || isBytecode(c.Path) || c.To.IsExecutable() && isBinary(path.Join(s.run.Checkout, c.Path))
		if !c.From.Exists() && looksBuilt && !lockfiles.MatchString(c.Path) {
			suspects = append(suspects, c.Path)
		}
	}
	tree, err := s.ws.Without(s.ctx, a.Tree, suspects)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(suspects, isBytecode), s.switchTree(a, tree)
}

// isBytecode files are never meant, and Python does not write them again while they are fresh.
func isBytecode(file string) bool { return path.Base(path.Dir(file)) == "__pycache__" }

// returnSuspects puts back, from the attempt's original tree, those that no gate has made again.
func (s *session) returnSuspects(a *record.Attempt, original string, suspects, remade []string) error {
	tree, err := s.ws.Graft(s.ctx, a.Tree, original, func(file string) bool {
		return slices.Contains(suspects, file) && !slices.Contains(remade, file)
	})
	if err != nil {
		return err
	}
	return s.switchTree(a, tree)
}

func (s *session) switchTree(a *record.Attempt, tree string) error {
	if tree == a.Tree {
		return nil
	}
	if err := s.ws.SwitchFiles(s.ctx, a.Tree, tree); err != nil {
		return err
	}
	return s.keepTree(a, tree)
}

func isBinary(file string) bool {
	f, err := os.Open(file)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()
	start, _ := io.ReadAll(io.LimitReader(f, 8000))
	return bytes.IndexByte(start, 0) >= 0
}
