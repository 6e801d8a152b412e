package branch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"gatekeeper/internal/git"
	"gatekeeper/internal/text"
)

// move takes a checkout's files and index from one commit to another.
type move struct {
	branch   *Branch
	checkout *git.Repo
	from, to git.Tree
	changes  []git.Change
}

func (b *Branch) moveIn(ctx context.Context, checkout *git.Repo, from, to git.CommitID) (*move, error) {
	m := &move{branch: b, checkout: checkout}
	var err error
	if m.from, err = b.Tree(ctx, from); err != nil {
		return nil, err
	}
	if m.to, err = b.Tree(ctx, to); err != nil {
		return nil, err
	}
	m.changes, err = b.Changes(ctx, m.from, m.to)
	return m, err
}

// journal is a file that names the two trees for as long as the checkout may be between them.
func (m *move) journal() string { return filepath.Join(stateDir(m.checkout), "landing") }

// lock keeps another run from taking this move for one that was cut short.
func (m *move) lock() (unlock func(), err error) {
	if err := os.MkdirAll(stateDir(m.checkout), 0o755); err != nil {
		return nil, err
	}
	turn := flock.New(m.journal() + "-turn")
	return func() { _ = turn.Unlock() }, turn.Lock()
}

// apply changes the files and the index, unless anything of the user's is in the way.
func (m *move) apply(ctx context.Context, l Landing) error {
	if len(m.changes) == 0 {
		return nil
	}
	held := holdFiles(m.checkout.Root, m.changes)
	defer held.release()
	inTheWay, replaceable, err := m.survey(ctx, l)
	if err != nil {
		return err
	}
	if len(inTheWay) > 0 {
		return blocked("your uncommitted changes to %s are in the way", text.Paths(inTheWay))
	}
	staying := m.read(l.Staying)
	if err := os.WriteFile(m.journal(), fmt.Appendf(nil, "%s %s", m.from, m.to), 0o644); err != nil {
		return err
	}
	if err := force(ctx, m.checkout, replaceable); err != nil {
		return err
	}
	err = m.readTree(ctx)
	if (isRefusal(err) || isLockError(err)) && len(replaceable) == 0 {
		_ = os.Remove(m.journal()) // Nothing was written.
	}
	if isRefusal(err) {
		return blocked("your uncommitted changes are in the way (%s)", text.Line(err.Error(), 300))
	} else if err != nil {
		return err
	}
	for path, file := range staying {
		if err := file.write(filepath.Join(m.checkout.Root, path)); err != nil {
			return err
		}
	}
	return held.restoreSaves()
}

// readTree lets git do the move. It makes its own checks, under the index's lock, before it writes anything.
func (m *move) readTree(ctx context.Context) error {
	args := []string{"read-tree", "-m", "-u", string(m.from), string(m.to)}
	_, err := m.checkout.Run(ctx, args...)
	if isRefusal(err) {
		// git takes a file that was only touched for one that was changed.
		_, _ = m.checkout.Run(ctx, "update-index", "-q", "--ignore-submodules", "--refresh")
		_, err = m.checkout.Run(ctx, args...)
	}
	return err
}

func isRefusal(err error) bool {
	failure, ok := errors.AsType[*git.Error](err)
	return ok && slices.ContainsFunc([]string{"not uptodate", "would be ", "would lose", "resolve your current index"},
		func(words string) bool { return strings.Contains(failure.Stderr, words) })
}

// survey finds the paths at which the checkout has something of the user's own. git alone would
// overwrite an ignored file, bring back a deleted one, and drop what a clean filter strips.
func (m *move) survey(ctx context.Context, l Landing) (inTheWay []string, replaceable []git.Change, err error) {
	leaving := map[string]bool{}
	for _, c := range m.changes {
		leaving[c.Path] = c.From.Exists()
	}
	for _, c := range m.changes {
		if c.From.IsSubmodule() || c.To.IsSubmodule() {
			continue
		}
		if !c.From.Exists() {
			inTheWay = append(inTheWay, obstacles(m.checkout, c.Path, leaving)...)
			continue
		}
		state, err := compare(ctx, m.checkout, c.Path, c.From)
		switch {
		case err != nil:
			return nil, nil, err
		case state == same:
		case state == missing && (!c.To.Exists() || isSparse(ctx, m.checkout, c.Path)):
		case state != missing && m.isReplaceable(ctx, l, c):
			replaceable = append(replaceable, c)
		default:
			inTheWay = append(inTheWay, c.Path)
		}
	}
	return slices.Compact(inTheWay), replaceable, nil
}

func (m *move) isReplaceable(ctx context.Context, l Landing, c git.Change) bool {
	if l.Replaceable == nil || !c.To.Exists() {
		return false
	}
	file, found := m.read([]string{c.Path})[c.Path]
	if !found || !l.Replaceable(c.Path, file.content) {
		return false
	}
	staged, _ := m.checkout.Resolve(ctx, ":0:"+c.Path)
	return staged == c.From.ID
}

// finish follows the move of the ref. Submodules follow too, where the user has left them as they were.
func (m *move) finish(ctx context.Context) {
	_ = os.Remove(m.journal())
	for _, c := range m.changes {
		if !c.From.IsSubmodule() || !c.To.IsSubmodule() || m.checkout != m.branch.Repo {
			continue
		}
		if sub := m.branch.submodule(c.Path); sub != nil {
			// One that stays behind shows in `git status`, as after any pull.
			if at, _ := sub.Resolve(ctx, "HEAD"); at == c.From.ID {
				_, _ = sub.Run(ctx, "switch", "--quiet", "--no-overwrite-ignore", "--detach", c.To.ID)
			}
		}
	}
}

// repair takes back a move that was cut short. It touches only the files that the user has not
// committed since, and that hold nothing but some or all of what the move was writing.
func (m *move) repair(ctx context.Context) error {
	data, err := os.ReadFile(m.journal())
	if os.IsNotExist(err) {
		return nil
	} else if err != nil {
		return err
	}
	from, to, _ := strings.Cut(string(data), " ")
	changes, err := m.checkout.Changes(ctx, git.Tree(from), git.Tree(to))
	if err != nil || to == "" {
		return os.Remove(m.journal()) // It was empty or half written, or git has pruned its trees.
	}
	undo, err := m.halfWritten(ctx, git.Tree(from), changes)
	if err != nil {
		return err
	}
	if err := force(ctx, m.checkout, git.Reversed(undo)); err != nil {
		return err
	}
	return os.Remove(m.journal())
}

func (m *move) halfWritten(ctx context.Context, from git.Tree, changes []git.Change) ([]git.Change, error) {
	head, err := m.checkout.Head(ctx)
	if err != nil {
		return nil, err
	}
	now, err := m.branch.Tree(ctx, head.Commit)
	if err != nil {
		return nil, err
	}
	committed, err := m.checkout.Changes(ctx, from, now)
	if err != nil {
		return nil, err
	}
	staged, err := m.checkout.Staged(ctx, now)
	if err != nil {
		return nil, err
	}
	settled, inIndex := map[string]bool{}, map[string]git.Entry{}
	for _, c := range committed {
		settled[c.Path] = true
	}
	for _, c := range staged {
		inIndex[c.Path] = c.To
	}
	var written []git.Change
	for _, c := range changes {
		if entry, differs := inIndex[c.Path]; settled[c.Path] || differs && entry != c.To {
			continue
		}
		ours, err := m.holdsOnlyOurs(ctx, c)
		if err != nil {
			return nil, err
		}
		if ours {
			written = append(written, c)
		}
	}
	return written, nil
}

func (m *move) holdsOnlyOurs(ctx context.Context, c git.Change) (bool, error) {
	if c.From.IsSubmodule() || c.To.IsSubmodule() {
		return true, nil
	}
	if !m.checkout.HoldsEntry(c.Path) {
		return true, nil
	}
	if !c.To.Exists() {
		return false, nil
	}
	state, err := compare(ctx, m.checkout, c.Path, c.To)
	return state == same || state == cutShort, err
}

// force gives a checkout's index and files the To side of some changes, whatever they have now.
func force(ctx context.Context, checkout *git.Repo, changes []git.Change) error {
	if err := checkout.Stage(ctx, changes); err != nil {
		return err
	}
	var present []string
	for _, c := range changes {
		switch {
		case c.To.IsSubmodule(), c.From.IsSubmodule():
		case c.To.Exists():
			present = append(present, c.Path)
		case checkout.HoldsEntry(c.Path):
			if err := os.Remove(filepath.Join(checkout.Root, c.Path)); err != nil {
				return err
			}
			removeEmptyFolders(checkout.Root, filepath.Dir(c.Path))
		}
	}
	// git would remove a folder that stands where a file is to go, with whatever the user has put in it.
	present = slices.DeleteFunc(present, func(path string) bool {
		return len(obstacles(checkout, path, map[string]bool{path: true})) > 0
	})
	if len(present) == 0 {
		return nil
	}
	_, err := checkout.Feed(ctx, git.JoinNUL(present), "checkout-index", "--force", "--index", "-z", "--stdin")
	return err
}

func removeEmptyFolders(root, dir string) {
	for dir != "." && os.Remove(filepath.Join(root, dir)) == nil {
		dir = filepath.Dir(dir)
	}
}

// Reclaim returns some files of a checkout to how its last commit has them. The caller has kept what
// they hold, and knows it to be a run's own.
func (b *Branch) Reclaim(ctx context.Context, checkout *git.Repo, committed, kept git.Tree) error {
	changes, err := checkout.Changes(ctx, kept, committed)
	if err != nil {
		return err
	}
	return force(ctx, checkout, changes)
}
