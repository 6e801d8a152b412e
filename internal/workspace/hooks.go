package workspace

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gatekeeper/internal/git"
)

// hooks are the user's, as the workspace has them.
type hooks struct {
	dir string
	// copies are those that live in the git folder, by their path in it.
	copies map[string]File
	// links lead from there to scripts among the workspace's files, by name.
	links map[string]string
	// configured are the events for which git's config declares a command.
	configured []string
}

// configHooksSince is the first version of git, 2.54, that runs hooks declared in its config.
const configHooksSince = 54

func readHooks(ctx context.Context, checkout *git.Repo, root string, s settings) (hooks, error) {
	h := hooks{dir: checkout.HooksDir, copies: map[string]File{}, links: map[string]string{}}
	if strings.HasPrefix(h.dir, checkout.CommonDir+"/") {
		h.dir = filepath.Join(root, ".git", "hooks")
		h.copy(checkout, root)
	} else if inside, found := strings.CutPrefix(h.dir, checkout.Root+"/"); found {
		h.dir = filepath.Join(root, inside)
	}
	for _, one := range s.all {
		if strings.HasPrefix(one.key, "hook.") && strings.HasSuffix(one.key, ".event") {
			h.configured = append(h.configured, one.value)
		}
	}
	if len(h.configured) == 0 {
		return h, nil
	}
	runsThem, err := checkout.IsAtLeast(ctx, configHooksSince)
	if !runsThem {
		h.configured = nil
	}
	return h, err
}

// copy reads the hooks in the user's git folder. Where one names the checkout, it is made to name the workspace.
func (h *hooks) copy(checkout *git.Repo, root string) {
	source := resolved(checkout.HooksDir)
	_ = filepath.WalkDir(source, func(path string, _ os.DirEntry, _ error) error {
		file, found := ReadFile(path)
		if !found || strings.HasSuffix(path, ".sample") {
			return nil
		}
		name := strings.TrimPrefix(path, source+"/")
		target := resolved(path)
		if inside, found := strings.CutPrefix(target, checkout.Root+"/"); found &&
			!strings.HasPrefix(target, checkout.CommonDir+"/") {
			h.links[name] = inside
		}
		if !bytes.ContainsRune(file.Content, 0) {
			file.Content = bytes.ReplaceAll(file.Content, []byte(checkout.Root+"/"), []byte(root+"/"))
		}
		h.copies[filepath.Join("hooks", name)] = file
		return nil
	})
}

// Hook returns the command that runs the hooks for an event, as git would. It is nil if there are none.
func (g *GitFolder) Hook(event string, args ...string) []string {
	if slices.Contains(g.hooks.configured, event) {
		return append([]string{"git", "hook", "run", "--ignore-missing", event, "--"}, args...)
	}
	path := filepath.Join(g.hooks.dir, event)
	// A script that the hook is a link to may look for its neighbours.
	if script, isLink := g.hooks.links[event]; isLink && isProgram(filepath.Join(g.Repo.Root, script)) {
		path = filepath.Join(g.Repo.Root, script)
	}
	if !isProgram(path) {
		return nil
	}
	if inside, found := strings.CutPrefix(path, g.Repo.Root+"/"); found {
		path = "./" + inside
	}
	return append([]string{path}, args...)
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && info.Mode()&0o111 != 0
}

// ChangedHooks names the hooks in the git folder that a process has changed or removed.
func (g *GitFolder) ChangedHooks() (names []string) {
	for name, file := range g.hooks.copies {
		if now, found := ReadFile(filepath.Join(g.Repo.GitDir, name)); !found || now.digest() != file.digest() {
			names = append(names, filepath.Base(name))
		}
	}
	slices.Sort(names)
	return names
}

// MessageFile is where commit hooks find the message.
func (g *GitFolder) MessageFile() string { return filepath.Join(g.Repo.GitDir, "COMMIT_EDITMSG") }
