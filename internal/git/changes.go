package git

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gatekeeper/internal/proc"
)

// Entry is a file in a tree or the index. A mode of zeros means that there is none.
type Entry struct {
	Mode, ID string
}

// Exists reports whether there is such a file.
func (e Entry) Exists() bool { return strings.Trim(e.Mode, "0") != "" }

// IsSubmodule reports whether the entry points at another repository's commit.
func (e Entry) IsSubmodule() bool { return e.Mode == "160000" }

func (e Entry) isFolder() bool { return e.Mode == "040000" }

// IsExecutable reports whether the entry is a file that can be run.
func (e Entry) IsExecutable() bool { return e.Mode == "100755" }

// Change is a path that differs between two sides.
type Change struct {
	Path     string
	From, To Entry
}

// Paths returns the path of each change.
func Paths(changes []Change) []string {
	paths := make([]string, len(changes))
	for i, c := range changes {
		paths[i] = c.Path
	}
	return paths
}

// Reversed returns the changes that undo some others.
func Reversed(changes []Change) []Change {
	reversed := make([]Change, len(changes))
	for i, c := range changes {
		reversed[i] = Change{Path: c.Path, From: c.To, To: c.From}
	}
	return reversed
}

// Changes compares two trees.
func (r *Repo) Changes(ctx context.Context, from, to Tree) ([]Change, error) {
	difference, err := r.Compare(ctx, from, to)
	return difference.Changes, err
}

// Difference is how one tree differs from another.
type Difference struct {
	Changes []Change
	// Objects are the ids of all that the later tree has and the earlier may lack, itself included.
	Objects []string
}

// Compare is Changes, with the objects that differ too.
func (r *Repo) Compare(ctx context.Context, from, to Tree) (Difference, error) {
	if from == to {
		return Difference{}, nil
	}
	all, err := r.WithoutIndex().rawDiff(ctx, "diff-tree", "-r", "-t", string(from), string(to))
	if err != nil {
		return Difference{}, err
	}
	d := Difference{Objects: []string{string(to)}}
	for _, c := range all {
		if c.To.Exists() && !c.To.IsSubmodule() {
			d.Objects = append(d.Objects, c.To.ID)
		}
		// A file that gives way to a folder is listed twice, as a removal and an addition.
		if !c.From.isFolder() && !c.To.isFolder() {
			d.Changes = append(d.Changes, c)
		}
	}
	return d, nil
}

// Entries returns a tree's files, as the changes that would add them.
func (r *Repo) Entries(ctx context.Context, tree Tree) ([]Change, error) {
	empty, err := r.Tree(ctx, "")
	if err != nil {
		return nil, err
	}
	return r.Changes(ctx, empty, tree)
}

// Staged compares a tree with the index.
func (r *Repo) Staged(ctx context.Context, tree Tree) ([]Change, error) {
	return r.rawDiff(ctx, "diff-index", "--cached", string(tree))
}

func (r *Repo) rawDiff(ctx context.Context, command string, args ...string) ([]Change, error) {
	args = append([]string{command, "--raw", "-z", "--no-renames", "--ignore-submodules=none"}, args...)
	out, err := r.Run(ctx, append(args, "--")...)
	if err != nil {
		return nil, err
	}
	fields := splitNUL(out)
	var changes []Change
	for i := 0; i+1 < len(fields); i += 2 {
		f := strings.Fields(strings.TrimPrefix(fields[i], ":"))
		changes = append(changes, Change{Path: fields[i+1], From: Entry{f[0], f[2]}, To: Entry{f[1], f[3]}})
	}
	return changes, nil
}

// Diff returns the head and tail of the patch between two trees, after a list of its files.
func (r *Repo) Diff(ctx context.Context, from, to Tree, limit int) (string, error) {
	patch := proc.NewExcerpt(limit)
	err := r.WriteDiff(ctx, patch, from, to)
	return patch.String(), err
}

// WriteDiff writes the whole patch between two trees, after a list of its files.
func (r *Repo) WriteDiff(ctx context.Context, out io.Writer, from, to Tree) error {
	if from == to {
		return nil
	}
	return r.Stream(ctx, "", out, "diff-tree", "-r", "--patch", "--stat=120,100,100", "--find-renames",
		"--no-ext-diff", "--no-textconv", string(from), string(to), "--")
}

// Stage gives the index the To side of each change, and touches no file.
func (r *Repo) Stage(ctx context.Context, changes []Change) error {
	if len(changes) == 0 {
		return nil
	}
	// Removals go first, since a file may be giving way to a folder of the same name.
	var removals, additions []string
	for _, c := range changes {
		line := c.To.Mode + " " + c.To.ID + "\t" + c.Path
		if c.To.Exists() {
			additions = append(additions, line)
		} else {
			removals = append(removals, line)
		}
	}
	_, err := r.Feed(ctx, JoinNUL(append(removals, additions...)), "update-index", "-z", "--add", "--replace",
		"--index-info")
	return err
}

// WriteTree returns the tree that the index holds.
func (r *Repo) WriteTree(ctx context.Context) (Tree, error) {
	id, err := r.Run(ctx, "write-tree")
	return Tree(id), err
}

// Draft returns the tree that comes of editing another in a temporary index.
func (r *Repo) Draft(ctx context.Context, tree Tree, edit func(index *Repo) error) (Tree, error) {
	dir, err := r.Scope.TempDir("index")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	index := r.WithIndex(filepath.Join(dir, "index"))
	if _, err := index.Run(ctx, "read-tree", string(tree)); err != nil {
		return "", err
	}
	if err := edit(index); err != nil {
		return "", err
	}
	return index.WriteTree(ctx)
}

// Graft returns a tree in which the selected paths are as another tree has them.
func (r *Repo) Graft(ctx context.Context, tree, source Tree, selected func(path string) bool) (Tree, error) {
	changes, err := r.Changes(ctx, tree, source)
	changes = slices.DeleteFunc(changes, func(c Change) bool { return !selected(c.Path) })
	if err != nil || len(changes) == 0 {
		return tree, err
	}
	return r.Draft(ctx, tree, func(index *Repo) error { return index.Stage(ctx, changes) })
}

// Add gives the index some paths as they are on disk, where they may be gone.
func (r *Repo) Add(ctx context.Context, paths []string) error {
	// A path that is now a plain folder, or lies behind a link, must be removed by force.
	var gone, present []string
	for _, path := range paths {
		if r.HoldsEntry(path) {
			present = append(present, path)
		} else {
			gone = append(gone, path)
		}
	}
	if err := r.Remove(ctx, gone); err != nil || len(present) == 0 {
		return err
	}
	_, err := r.Feed(ctx, JoinNUL(present), "update-index", "-z", "--add", "--remove", "--replace", "--stdin")
	return err
}

// Remove takes some paths out of the index, and touches no file.
func (r *Repo) Remove(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	_, err := r.Feed(ctx, JoinNUL(paths), "update-index", "-z", "--force-remove", "--stdin")
	return err
}

// HoldsEntry reports whether a path on disk is something that git can record: a file, a link or a submodule.
func (r *Repo) HoldsEntry(path string) bool {
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if info, err := os.Lstat(filepath.Join(r.Root, dir)); err != nil || !info.IsDir() {
			return false
		}
	}
	info, err := os.Lstat(filepath.Join(r.Root, path))
	if err == nil && info.IsDir() {
		_, err = os.Lstat(filepath.Join(r.Root, path, ".git"))
	}
	return !os.IsNotExist(err)
}

// FilesOf returns the files that each of some commits changed. A merge has none.
func (r *Repo) FilesOf(ctx context.Context, commits []CommitID) (map[CommitID][]string, error) {
	// No path starts with a slash, so that marks a commit.
	out, err := r.WithoutIndex().Feed(ctx, asLines(commits), "diff-tree", "--stdin", "--root", "-r", "-z", "--name-only",
		"--format=/%H")
	files := map[CommitID][]string{}
	var commit CommitID
	for field := range strings.SplitSeq(out, "\x00") {
		field = strings.TrimPrefix(field, "\n")
		if id, isCommit := strings.CutPrefix(field, "/"); isCommit {
			commit = CommitID(id)
		} else if field != "" {
			files[commit] = append(files[commit], field)
		}
	}
	return files, err
}
