package checkpoint

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// ArchiveFile is the checkpoint of the phase that ended last.
const ArchiveFile = Prefix + ".archive.json"

// Move is a file that changed its name.
type Move struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// apply saves the stack and moves its files. They are copied first and removed last, so that
// wherever a crash comes, the stack names files that exist.
func (s *Stack) apply(moves []Move) ([]Move, error) {
	moves = slices.DeleteFunc(moves, func(m Move) bool { return m.From == "" })
	for _, m := range moves {
		if err := copyFile(s.root, m.From, m.To); err != nil {
			return nil, fmt.Errorf("move %s: %w", m.From, err)
		}
	}
	if err := s.Save(); err != nil {
		return nil, err
	}
	for _, m := range moves {
		if !slices.ContainsFunc(moves, func(other Move) bool { return other.To == m.From }) {
			if err := os.Remove(filepath.Join(s.root, m.From)); err != nil {
				return nil, err
			}
		}
	}
	return moves, nil
}

// Start makes a new phase the current one. A checkpoint that is already there becomes its own.
func (s *Stack) Start(name, progress string, now time.Time) (*Phase, error) {
	p := &Phase{Name: name, StartedAt: now.Format(time.RFC3339), Checkpoint: File, Guide: guideFile, Progress: progress}
	s.Active = append(s.Active, p)
	return p, s.Save()
}

// Suspend sets an active phase aside, with its checkpoint and guide under names of their own.
func (s *Stack) Suspend(p *Phase, reason string, now time.Time) ([]Move, error) {
	var moves []Move
	if p.Checkpoint = s.CheckpointOf(p); p.Checkpoint == "" || p.Checkpoint == File {
		own := s.freeFor(p, Prefix, ".json")
		moves, p.Checkpoint = append(moves, Move{p.Checkpoint, own}), own
	}
	if p == s.Current() && exists(s.root, guideFile) {
		p.Guide = s.freeFor(p, GuidePrefix, ".md")
		moves = append(moves, Move{guideFile, p.Guide})
	}
	p.SuspendedAt, p.Reason = now.Format(time.RFC3339), reason
	s.Active, s.Suspended = without(s.Active, p), append(s.Suspended, p)
	return s.apply(moves)
}

// freeFor names a suspended phase's file, avoiding any that exists or that another phase expects.
func (s *Stack) freeFor(p *Phase, prefix, extension string) string {
	stem := prefix + "-" + Key(p.Name)
	name := stem + extension
	for n := 2; exists(s.root, name) || slices.ContainsFunc(s.Suspended,
		func(other *Phase) bool { return other.Checkpoint == name }); n++ {
		name = fmt.Sprintf("%s-%d%s", stem, n, extension)
	}
	return name
}

// Resume makes a suspended phase the current one. Files that are in the way are kept.
func (s *Stack) Resume(p *Phase) ([]Move, error) {
	var moves []Move
	if exists(s.root, File) {
		moves = append(moves, Move{File, freeName(s.root, Prefix+".replaced", ".json.bak")})
	}
	moves = append(moves, Move{s.CheckpointOf(p), File})
	if guide := s.ownFile(p.Guide, GuidePrefix+"-"); guide != "" {
		if exists(s.root, guideFile) {
			moves = append(moves, Move{guideFile, freeName(s.root, GuidePrefix+".replaced", ".md")})
		}
		moves, p.Guide = append(moves, Move{guide, guideFile}), guideFile
	}
	p.Checkpoint, p.SuspendedAt, p.Reason = File, "", ""
	delete(p.read, "suspended_at")
	delete(p.read, "reason")
	s.Active, s.Suspended = append(s.Active, p), without(s.Suspended, p)
	return s.apply(moves)
}

// End takes a phase off the stack and archives its checkpoint. An earlier archive gets a number.
func (s *Stack) End(p *Phase) ([]Move, error) {
	var moves []Move
	if own := s.CheckpointOf(p); own != "" {
		if exists(s.root, ArchiveFile) {
			moves = append(moves, Move{ArchiveFile, freeName(s.root, Prefix+".archive", ".json")})
		}
		moves = append(moves, Move{own, ArchiveFile})
	}
	s.Active, s.Suspended = without(s.Active, p), without(s.Suspended, p)
	return s.apply(moves)
}

func without(phases []*Phase, p *Phase) []*Phase {
	return slices.DeleteFunc(phases, func(other *Phase) bool { return other == p })
}

// ErrNoPhase means that no phase goes by a name.
var ErrNoPhase = errors.New("there is no such phase")

// Named returns the phase with a given name, key or number; with none, the last one.
func Named(phases []*Phase, name string) (*Phase, error) {
	if name == "" && len(phases) > 0 {
		return phases[len(phases)-1], nil
	}
	for _, matches := range []func(*Phase) bool{
		func(p *Phase) bool { return strings.EqualFold(p.Name, name) },
		func(p *Phase) bool {
			return Key(p.Name) == strings.ToLower(strings.ReplaceAll(name, " ", "")) || Key(p.Name) == "phase"+name
		},
	} {
		found := slices.DeleteFunc(slices.Clone(phases), func(p *Phase) bool { return !matches(p) })
		if len(found) > 1 && !strings.EqualFold(found[0].Name, name) {
			return nil, fmt.Errorf("%q could mean %q or %q; give the whole name", name, found[0].Name, found[1].Name)
		} else if len(found) > 0 {
			return found[len(found)-1], nil
		}
	}
	return nil, ErrNoPhase
}
