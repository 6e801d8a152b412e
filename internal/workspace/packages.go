package workspace

import (
	"context"
	"path"
	"slices"
	"strings"

	"gatekeeper/internal/git"
)

// CopyPackages gives a new worktree the node_modules folders that git ignores in the checkout that it
// was made from. It copies rather than links, so that nothing run there can change the user's own.
// A Python environment is only named: a copy would import the code of the user's checkout.
func CopyPackages(ctx context.Context, origin *git.Repo, to string) (copied, environments []string, err error) {
	ignored, err := origin.Ignored(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range ignored {
		switch name = strings.TrimSuffix(name, "/"); {
		case path.Base(name) == "node_modules":
			copied = append(copied, name)
		case slices.Contains([]string{".venv", "venv"}, path.Base(name)):
			environments = append(environments, name)
		}
	}
	_, _, err = CopyIn(origin.Root, to, copied)
	return copied, environments, err
}
