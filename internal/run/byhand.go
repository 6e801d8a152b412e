package run

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"gatekeeper/internal/git"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/record"
)

// place says where the user has made a change.
type place int

const (
	// inWorkspace is where they go only for the step's sake.
	inWorkspace place = iota
	// onBranch is where they do all of their other work too.
	onBranch
)

// holdsWork reports whether the change between two trees has some of what a step is about: a file that
// the step names, or a part of what its last agent did. A change that merely passes the gates is not
// enough, since the step's start passed them too.
func holdsWork(s *session, step *record.Step, from, to git.Tree, where place) (bool, error) {
	changes, err := s.line.Repo.Changes(s.ctx, from, to)
	if err != nil {
		return false, err
	}
	return hasWork(s, step, changes, where)
}

// isOnBranch reports whether the user has committed some of a step's work, by the time of a commit.
// What other steps have committed does not count.
func isOnBranch(s *session, step *record.Step, work record.Work, head git.CommitID) (bool, error) {
	onto, err := s.line.Tree(s.ctx, head)
	if err != nil {
		return false, err
	}
	changes, err := s.line.Repo.Changes(s.ctx, work.Start, onto)
	if err != nil {
		return false, err
	}
	if !work.OnBranch {
		byUser, err := progress.ChangedByOthers(s.ctx, s.line.Repo, work.Base, head)
		if err != nil {
			return false, err
		}
		changes = slices.DeleteFunc(changes, func(c git.Change) bool { return !byUser[c.Path] })
	}
	return hasWork(s, step, changes, onBranch)
}

func hasWork(s *session, step *record.Step, changes []git.Change, where place) (bool, error) {
	name := s.run().Plan
	changes = slices.DeleteFunc(changes, func(c git.Change) bool { return Exempt(name, c.Path) })
	named := filesNamed(step.Files, step.Title+" "+s.inputs.step(step).Body)
	for _, c := range changes {
		isNamed := named[c.Path] || named[path.Base(c.Path)]
		if isNamed && c.To.Exists() && (where == inWorkspace || !c.From.Exists()) {
			return true, nil
		}
	}
	for _, a := range slices.Backward(s.state().AttemptsAt(step)) {
		if a.Snapshot != "" && !a.ByHand() {
			return sharesWork(s, a, changes)
		}
	}
	return false, nil
}

// filesNamed returns every word of a step that could be a file's name.
func filesNamed(listed []string, prose string) map[string]bool {
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("`'\"()[]{}<>,;:*", r) }
	named := map[string]bool{}
	for _, word := range strings.FieldsFunc(prose, isSeparator) {
		if word = strings.TrimRight(word, ".!?"); strings.ContainsAny(word, "./") {
			named[path.Clean(word)] = true
		}
	}
	for _, file := range listed {
		named[path.Clean(file)] = true
	}
	return named
}

// sharesWork reports whether some changes make a file that an attempt made, or add or remove a line that it did.
func sharesWork(s *session, a *record.Attempt, changes []git.Change) (bool, error) {
	const mostCompared = 30
	repo := s.line.Repo
	if kept, _ := repo.Resolve(s.ctx, string(a.Tree)+"^{tree}"); kept == "" {
		return false, nil // Its snapshot has been cleaned away.
	}
	base, err := s.line.Tree(s.ctx, a.Base)
	if err != nil {
		return false, err
	}
	attempted, err := repo.Changes(s.ctx, base, a.Tree)
	if err != nil {
		return false, err
	}
	byPath := map[string]git.Change{}
	for _, c := range attempted {
		byPath[c.Path] = c
	}
	var both [][2]git.Change
	for _, c := range changes {
		switch theirs, touched := byPath[c.Path]; {
		case !touched:
		case theirs.To == c.To, !theirs.From.Exists() && c.To.Exists():
			return true, nil
		default:
			both = append(both, [2]git.Change{c, theirs})
		}
	}
	for _, pair := range both[:min(len(both), mostCompared)] {
		mine := changedLines(s, pair[0])
		for line := range changedLines(s, pair[1]) {
			if mine[line] {
				return true, nil
			}
		}
	}
	return false, nil
}

// changedLines returns the lines that a change adds or removes, each with its sign, less those with no word in them.
func changedLines(s *session, c git.Change) map[string]bool {
	// This fails for a file that was added or removed, which then has no line in common.
	patch, _ := s.line.Repo.Run(s.ctx, "diff", "--unified=0", "--no-ext-diff", "--no-textconv", c.From.ID, c.To.ID)
	_, hunks, _ := strings.Cut(patch, "\n@@")
	lines := map[string]bool{}
	for line := range strings.Lines(hunks) {
		hasWord := strings.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
		if hasWord && (line[0] == '+' || line[0] == '-') {
			lines[line[:1]+strings.TrimSpace(line[1:])] = true
		}
	}
	return lines
}
