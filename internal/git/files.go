package git

import (
	"context"
	"slices"
	"strings"
)

// Status is how the work tree differs from the index.
type Status struct {
	// Changed paths are tracked and were modified or deleted.
	Changed   []string
	Untracked []string
	// Nested are untracked folders that are repositories themselves.
	Nested []string
	// DirtySubmodules have uncommitted changes inside them.
	DirtySubmodules []string
	// Ignored are files, and folders with a final slash. They are listed only under WithIgnored.
	Ignored []string
}

// WithIgnored is an option of Status.
const WithIgnored = "--ignored=matching"

// Status compares the work tree with the index, whatever the user's display settings.
func (r *Repo) Status(ctx context.Context, options ...string) (Status, error) {
	out, err := r.Run(ctx, append([]string{"status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none"}, options...)...)
	var status Status
	for _, entry := range splitNUL(out) {
		switch entry[0] {
		case '!':
			status.Ignored = append(status.Ignored, entry[2:])
		case '?':
			if folder, nested := strings.CutSuffix(entry[2:], "/"); nested {
				status.Nested = append(status.Nested, folder)
			} else {
				status.Untracked = append(status.Untracked, folder)
			}
		case '1':
			// 1 <XY> <submodule state> <three modes> <two ids> <path>
			fields := strings.SplitN(entry, " ", 9)
			workTree, submodule, path := fields[1][1], fields[2], fields[8]
			if submodule[0] == 'S' && submodule[2:] != ".." {
				status.DirtySubmodules = append(status.DirtySubmodules, path)
			}
			if workTree != '.' {
				status.Changed = append(status.Changed, path)
			}
		}
	}
	return status, err
}

// Ignored lists ignored files, and ignored folders with a final slash.
func (r *Repo) Ignored(ctx context.Context) ([]string, error) {
	status, err := r.Status(ctx, WithIgnored, "--ignore-submodules=all")
	return status.Ignored, err
}

// Files runs ls-files with the given options.
func (r *Repo) Files(ctx context.Context, options ...string) ([]string, error) {
	out, err := r.Run(ctx, append([]string{"ls-files", "-z", "--exclude-standard"}, options...)...)
	return splitNUL(out), err
}

// Entry is a file in a tree or the index. A mode of zeros means that there is none.
type Entry struct {
	Mode, ID string
}

// Exists reports whether there is such a file.
func (e Entry) Exists() bool { return strings.Trim(e.Mode, "0") != "" }

// IsSubmodule reports whether the entry points at another repository's commit.
func (e Entry) IsSubmodule() bool { return e.Mode == "160000" }

// IsExecutable reports whether the entry is a file that can be run.
func (e Entry) IsExecutable() bool { return e.Mode == "100755" }

// Change is a path that differs between two sides.
type Change struct {
	Path     string
	From, To Entry
}

// Changes compares two trees.
func (r *Repo) Changes(ctx context.Context, from, to string) ([]Change, error) {
	if from == to {
		return nil, nil
	}
	return r.rawDiff(ctx, "diff-tree", "-r", from, to)
}

// Staged compares a tree with the index.
func (r *Repo) Staged(ctx context.Context, tree string) ([]Change, error) {
	return r.rawDiff(ctx, "diff-index", "--cached", tree)
}

func (r *Repo) rawDiff(ctx context.Context, command string, args ...string) ([]Change, error) {
	args = append([]string{command, "--raw", "-z", "--no-renames", "--ignore-submodules=none"}, args...)
	out, err := r.Run(ctx, append(args, "--")...)
	fields := splitNUL(out)
	var changes []Change
	for i := 0; err == nil && i+1 < len(fields); i += 2 {
		f := strings.Fields(strings.TrimPrefix(fields[i], ":"))
		changes = append(changes, Change{Path: fields[i+1], From: Entry{f[0], f[2]}, To: Entry{f[1], f[3]}})
	}
	return changes, err
}

// Unstage gives the index the From side of each change.
func (r *Repo) Unstage(ctx context.Context, changes []Change) error {
	if len(changes) == 0 {
		return nil
	}
	// Removals go first, since a file may be giving way to a folder of the same name.
	var removals, additions []string
	for _, c := range changes {
		line := c.From.Mode + " " + c.From.ID + "\t" + c.Path
		if c.From.Exists() {
			additions = append(additions, line)
		} else {
			removals = append(removals, line)
		}
	}
	_, err := r.Feed(ctx, JoinNUL(append(removals, additions...)), "update-index", "-z", "--add", "--replace", "--index-info")
	return err
}

// UnstageAndRefresh is Unstage, after which the index also has the sizes and times of the files
// that match it. Without those, plumbing such as diff-files takes them for changed.
func (r *Repo) UnstageAndRefresh(ctx context.Context, changes []Change) error {
	if len(changes) == 0 {
		return nil
	}
	refresh := []string{"-q", "--ignore-submodules", "--unmerged", "--refresh"}
	// One process can do both, unless an entry is to go or the arguments would be too long.
	const few = 50
	if len(changes) <= few && !slices.ContainsFunc(changes, func(c Change) bool { return !c.From.Exists() }) {
		args := []string{"update-index", "--add", "--replace"}
		for _, c := range changes {
			args = append(args, "--cacheinfo", c.From.Mode+","+c.From.ID+","+c.Path)
		}
		if _, err := r.Run(ctx, append(args, refresh...)...); err == nil {
			return nil
		}
	}
	if err := r.Unstage(ctx, changes); err != nil {
		return err
	}
	_, _ = r.Run(ctx, append([]string{"update-index"}, refresh...)...) // The entries are right either way.
	return nil
}

// Paths returns the path of each change.
func Paths(changes []Change) []string {
	paths := make([]string, len(changes))
	for i, c := range changes {
		paths[i] = c.Path
	}
	return paths
}
