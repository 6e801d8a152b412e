package branch

import (
	"context"
	"errors"
	"strings"

	"gatekeeper/internal/git"
)

// Line is where one run's commits go: to its branch while that can take them, and otherwise to a ref
// of the run's own.
type Line struct {
	*Branch
	RunID string
}

// Place is a run's last commit. Aside names the run's own ref while the branch lacks that commit.
type Place struct {
	Head  git.CommitID
	Aside git.Ref
}

// OwnRef is the run's own ref.
func (l Line) OwnRef() git.Ref { return git.Ref(RefPrefix + l.RunID + ownRefSuffix(l.Name)) }

func ownRefSuffix(branch string) string {
	if branch == "" {
		return "/detached"
	}
	return "/for/" + branch
}

// IsOwnRef reports whether a kept ref is some run's own, and so has commits rather than a snapshot.
func IsOwnRef(ref git.Ref) bool {
	_, name := SplitKept(ref)
	return name == "detached" || strings.HasPrefix(name, "for/")
}

// Waiting returns the own refs of every run on the branch. Some may have been taken since.
func (b *Branch) Waiting(ctx context.Context) ([]git.NamedCommit, error) {
	return b.Repo.Refs(ctx, "--sort=-committerdate", RefPrefix+"*"+ownRefSuffix(b.Name))
}

// SetOwnRef points the run's own ref at a commit.
func (l Line) SetOwnRef(ctx context.Context, commit git.CommitID) error {
	_, err := l.Repo.Run(ctx, "update-ref", "-m", "gatekeeper: advance", "--no-deref", string(l.OwnRef()), string(commit))
	return err
}

// Locate returns where the run now stands, given where it last stood.
func (l Line) Locate(ctx context.Context, last git.CommitID) (Place, error) {
	tip, err := l.Tip(ctx)
	if err != nil {
		return Place{}, err
	}
	own, err := l.Repo.Tip(ctx, l.OwnRef())
	if err != nil {
		return Place{}, err
	}
	// A branch that is deleted, or a detached HEAD that is moved elsewhere, takes no commit with it.
	if own == "" && last != "" && (tip == "" || l.Name == "") {
		own = last
		if err := l.SetOwnRef(ctx, own); err != nil {
			return Place{}, err
		}
	}
	taken, err := l.Repo.Contains(ctx, tip, own)
	if err != nil || !taken {
		return Place{Head: own, Aside: l.OwnRef()}, err
	}
	if own == "" {
		return Place{Head: tip}, nil
	}
	return Place{Head: tip}, l.Release(ctx)
}

// Release removes the run's own ref, once the branch has its work. On a detached HEAD the ref stays,
// since nothing else would reach the commits after the user's next switch.
func (l Line) Release(ctx context.Context) error {
	if l.Name == "" {
		return nil
	}
	_, err := l.Repo.Run(ctx, "update-ref", "--no-deref", "-d", string(l.OwnRef()))
	return err
}

// Advance moves the run from a place to a landing's commit. If the branch cannot take it, it goes under
// the run's own ref, and why says so the first time.
//
// A run under its own ref does not merge the branch. The user's edits were in the way, and only they can say how the
// two go together.
func (l Line) Advance(ctx context.Context, from Place, landing Landing) (to Place, why *BlockedError, err error) {
	aside := Place{Head: landing.To, Aside: l.OwnRef()}
	if from.Aside != "" {
		if err := l.SetOwnRef(ctx, landing.To); err != nil {
			return from, nil, err
		}
		to, err = l.Rejoin(ctx, aside, landing)
		return to, nil, err
	}
	landing.From = from.Head
	err = l.Land(ctx, landing)
	if why, isBlocked := errors.AsType[*BlockedError](err); isBlocked {
		return aside, why, l.SetOwnRef(ctx, landing.To)
	}
	if err != nil {
		return from, nil, err
	}
	if l.Name == "" {
		err = l.SetOwnRef(ctx, landing.To)
	}
	return Place{Head: landing.To}, nil, err
}

// Rejoin fast-forwards the branch to the run's own ref, if nothing is in the way any more. It returns
// where the run then stands.
func (l Line) Rejoin(ctx context.Context, at Place, landing Landing) (Place, error) {
	tip, err := l.Tip(ctx)
	// A detached HEAD that is behind the run may be one that the user has since gone to.
	if err != nil || l.Name == "" {
		return at, err
	}
	forward, err := l.Repo.Contains(ctx, at.Head, tip)
	if err != nil || !forward {
		return at, err
	}
	if head, err := l.Repo.Head(ctx); err != nil || tip == "" && head.Branch != l.Name {
		return at, err // The user has deleted the branch.
	}
	landing.From, landing.To = tip, at.Head
	err = l.Land(ctx, landing)
	if _, isBlocked := errors.AsType[*BlockedError](err); isBlocked || errors.Is(err, ErrMoved) {
		return at, nil
	} else if err != nil {
		return at, err
	}
	return Place{Head: at.Head}, l.Release(ctx)
}

// Retreat moves the run back to an earlier commit. Unlike Advance, it fails if the branch cannot follow.
func (l Line) Retreat(ctx context.Context, from Place, landing Landing) (Place, error) {
	tip, err := l.Tip(ctx)
	if err != nil {
		return from, err
	}
	if from.Aside != "" {
		onBranch, err := l.Repo.Contains(ctx, tip, landing.To)
		if err != nil || !onBranch {
			return Place{Head: landing.To, Aside: from.Aside}, errors.Join(err, l.SetOwnRef(ctx, landing.To))
		}
		if ours, err := l.Repo.Contains(ctx, from.Head, tip); err != nil || !ours && tip != landing.To {
			return from, errors.Join(err, blocked("the branch has commits of yours that the run lacks"))
		}
		from.Head = tip
	}
	landing.From = from.Head
	if landing.From != landing.To {
		if err := l.Land(ctx, landing); err != nil {
			return from, err
		}
	}
	if l.Name == "" {
		return Place{Head: landing.To}, l.SetOwnRef(ctx, landing.To)
	}
	return Place{Head: landing.To}, l.Release(ctx)
}
