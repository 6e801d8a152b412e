package check

import (
	"bytes"
	"context"
	"io"
	"os"
	"path"
	"regexp"
	"slices"

	"gatekeeper/internal/git"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// sifter tells an agent's work from the output of the gates that it ran.
type sifter struct{ *Env }

// Tidy keeps and then undoes all that commands have done to the workspace's files. It returns the
// tracked ones that they rewrote.
func (e *Env) Tidy(ctx context.Context, log Log) (rewritten []string, err error) {
	changes, err := e.Workspace.Look(ctx)
	if err != nil {
		return nil, err
	}
	return changes.Tracked, e.discard(ctx, log, changes, changes.Added, changes.Tracked)
}

// absorb brings a change up to date after a hook or the gates. Rewritten tracked files join it, and
// so do the new files in wanted. Other new files are leftovers, which it takes away and returns.
func (e *Env) absorb(ctx context.Context, c *Change, wanted []string) (leftovers []string, err error) {
	changes, err := e.Workspace.Look(ctx)
	if err != nil {
		return nil, err
	}
	joining := slices.Clone(changes.Tracked)
	for _, file := range changes.Added {
		if slices.Contains(wanted, file) {
			joining = append(joining, file)
		} else {
			leftovers = append(leftovers, file)
		}
	}
	tree, err := e.Workspace.Add(ctx, changes, joining)
	if err != nil {
		return nil, err
	}
	if err := e.noteRewrites(ctx, c, tree); err != nil {
		return nil, err
	}
	// A large file that the gates have written is theirs, even if the agent had run them before.
	c.oversized = slices.DeleteFunc(c.oversized, func(file workspace.Oversized) bool {
		return !slices.Contains(changes.Oversized, file)
	})
	changes.Oversized = slices.DeleteFunc(changes.Oversized, func(file workspace.Oversized) bool {
		return slices.Contains(c.oversized, file)
	})
	if err := e.discard(ctx, c.Log, changes, leftovers, nil); err != nil {
		return nil, err
	}
	return leftovers, e.findWork(ctx, c)
}

// noteRewrites moves a change on to a tree, and records the files that differ there although the
// step's work had not touched them.
func (e *Env) noteRewrites(ctx context.Context, c *Change, tree record.Tree) error {
	rewritten, err := e.Workspace.Changes(ctx, c.Tree, tree)
	for _, change := range rewritten {
		if slices.Contains(c.Verdict.Work, change.Path) {
			continue
		}
		if c.Verdict.Rewrites == nil {
			c.Verdict.Rewrites = map[string]string{}
		}
		c.Verdict.Rewrites[change.Path] = change.To.ID
	}
	c.Tree = tree
	return err
}

// discard takes away some new files and undoes some rewrites, once they are kept. What is too bulky
// to keep stays where it is, and out of every snapshot.
func (e *Env) discard(ctx context.Context, log Log, changes workspace.Changes, added, rewritten []string) error {
	var staying []string
	for _, dir := range changes.Nested {
		staying = append(staying, dir+"/")
	}
	for _, file := range changes.Oversized {
		staying = append(staying, file.Path)
	}
	if e.Workspace.TooBulkyToKeep(added) {
		staying, added = append(staying, added...), nil
	}
	if len(staying) > 0 {
		log.Add(record.Warning("The gates left files that git does not ignore. They stay in the workspace and out of "+
			"the run's commits; add them to .gitignore: %s.", text.Paths(staying)))
		if err := e.Workspace.Withhold(staying...); err != nil {
			return err
		}
	}
	if len(added)+len(rewritten) == 0 {
		return nil
	}
	tree, err := e.Workspace.TreeWith(ctx, slices.Concat(added, rewritten))
	if err != nil {
		return err
	}
	if err := log.Leftovers(ctx, tree, added, rewritten); err != nil {
		return err
	}
	return e.Workspace.Switch(ctx, e.Workspace.Tree())
}

// lockfiles are written by gates that find none, but one that an agent leaves is meant.
var lockfiles = regexp.MustCompile(`(?:\.lock|-lock\.json|-lock\.yaml|\.sum)$`)

// dropGatesOutput takes out of a change the new files that a gate wrote when the agent ran it. Whether
// a file is one is settled by taking it away, and seeing whether the gates make it again.
func (e sifter) dropGatesOutput(ctx context.Context, c *Change) error {
	suspects, err := e.suspects(ctx, c)
	if err != nil || len(suspects) == 0 {
		return err
	}
	original := c.Tree
	if err := e.graft(ctx, c, c.Base, suspects); err != nil {
		return err
	}
	suspects = slices.DeleteFunc(suspects, isBytecode)
	if len(suspects) == 0 {
		return nil
	}
	_, remade, err := e.gateRound(ctx, c)
	if err != nil {
		return err
	}
	return e.graft(ctx, c, original, slices.DeleteFunc(suspects, func(file string) bool {
		return slices.Contains(remade, file)
	}))
}

// graft gives a change some paths as another tree has them.
func (e sifter) graft(ctx context.Context, c *Change, source record.Tree, paths []string) error {
	tree, err := e.Workspace.Repo.Graft(ctx, c.Tree, source, func(file string) bool {
		return slices.Contains(paths, file)
	})
	if err != nil {
		return err
	}
	c.Tree = tree
	if err := e.Workspace.Switch(ctx, tree); err != nil {
		return err
	}
	return e.findWork(ctx, c)
}

func (e sifter) suspects(ctx context.Context, c *Change) ([]string, error) {
	changes, err := e.Workspace.Changes(ctx, c.Base, c.Tree)
	if err != nil || len(c.Gates)+len(c.Step.Commands) == 0 {
		return nil, err
	}
	looksBuilt := func(change git.Change) bool {
		return slices.Contains(c.Leftovers, change.Path) || isBytecode(change.Path) ||
			change.To.IsExecutable() && isBinary(path.Join(e.Workspace.Root, change.Path))
	}
	var suspects []string
	for _, change := range changes {
		if !change.From.Exists() && looksBuilt(change) && !lockfiles.MatchString(change.Path) {
			suspects = append(suspects, change.Path)
		}
	}
	return suspects, nil
}

// isBytecode files are never meant, and Python does not write them again while they are fresh.
func isBytecode(file string) bool { return path.Base(path.Dir(file)) == "__pycache__" }

func isBinary(file string) bool {
	f, err := os.Open(file)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()
	start, _ := io.ReadAll(io.LimitReader(f, 8000))
	return bytes.IndexByte(start, 0) >= 0
}
