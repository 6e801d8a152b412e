package git

import (
	"context"
	"strings"
)

// Status is how the work tree differs from the index.
type Status struct {
	// Changed paths are tracked and were modified or deleted.
	Changed   []string
	Untracked []string
	// Staged paths differ between HEAD and the index, or are in conflict.
	Staged []string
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
		case 'u':
			// u <XY> <submodule state> <four modes> <three ids> <path>
			status.Staged = append(status.Staged, strings.SplitN(entry, " ", 11)[10])
		case '1':
			// 1 <XY> <submodule state> <three modes> <two ids> <path>
			fields := strings.SplitN(entry, " ", 9)
			workTree, submodule, path := fields[1][1], fields[2], fields[8]
			if submodule[0] == 'S' && submodule[2:] != ".." {
				status.DirtySubmodules = append(status.DirtySubmodules, path)
			}
			if fields[1][0] != '.' {
				status.Staged = append(status.Staged, path)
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
