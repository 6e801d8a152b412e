package run

import (
	"bytes"
	"io"
	"os"
	"path"
	"slices"
	"time"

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

// suspectedLeftovers returns an attempt's new files that may be a gate's output, left when the
// agent ran the gate itself, with the time that each last changed.
func (s *session) suspectedLeftovers(a *record.Attempt) (map[string]time.Time, error) {
	base, err := s.headTree()
	if err != nil {
		return nil, err
	}
	changes, err := s.ws.Changes(s.ctx, base, a.Tree)
	suspects := map[string]time.Time{}
	for _, c := range changes {
		if !c.From.Exists() && (slices.Contains(s.run.Leftovers, c.Path) || c.To.IsExecutable() && isBinary(path.Join(s.run.Checkout, c.Path))) {
			suspects[c.Path] = s.ws.ChangedAt(c.Path)
		}
	}
	return suspects, err
}

// writtenAgain returns the suspects that the gates have since proved to be theirs.
func (s *session) writtenAgain(suspects map[string]time.Time) []string {
	var paths []string
	for name, before := range suspects {
		if !s.ws.ChangedAt(name).Equal(before) {
			paths = append(paths, name)
		}
	}
	return paths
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
