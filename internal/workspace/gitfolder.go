package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"gatekeeper/internal/git"
)

// GitFolder is the .git that a workspace's processes see. It has the user's history, refs, hooks and
// settings, and no remote. Nothing in it is trusted or kept: it is put right before each process.
type GitFolder struct {
	// Repo runs git there.
	Repo *git.Repo

	private, checkout *git.Repo
	// files are those that are put right, by their path in the folder.
	files    map[string]File
	hooks    hooks
	settings settings
	// hasRemotes gives it the user's remotes after all, for a step that may push.
	hasRemotes bool
	// used says that a process has run since the workspace's files were last looked at.
	used atomic.Bool
}

func newGitFolder(root string, private, checkout *git.Repo) *GitFolder {
	repo := git.WithWorkTree(filepath.Join(root, ".git"), root)
	repo.Scope, repo.Disposable = private.Scope, true
	return &GitFolder{Repo: repo, private: private, checkout: checkout}
}

func textFile(format string, args ...any) File {
	return File{Content: fmt.Appendf(nil, format, args...), Mode: 0o644}
}

// configure reads the user's repository, and sets both git folders up to match it.
func (g *GitFolder) configure(ctx context.Context) error {
	theirs := filepath.Join(g.checkout.CommonDir, "objects")
	shared := g.sharedFiles()
	for _, folder := range []string{"objects/info", "refs/heads"} {
		if err := os.MkdirAll(filepath.Join(g.private.GitDir, folder), 0o755); err != nil {
			return err
		}
	}
	_ = os.Remove(filepath.Join(g.private.GitDir, "index.lock")) // Only a killed git can have left one.
	settings, err := readSettings(ctx, g.checkout)
	if err != nil {
		return err
	}
	if g.hooks, err = readHooks(ctx, g.checkout, g.Repo.Root, settings); err != nil {
		return err
	}
	refs, err := g.checkout.Run(ctx, "for-each-ref", "--format=%(objectname) %(refname)",
		"refs/heads", "refs/tags", "refs/remotes")
	if err != nil {
		return err
	}
	head, err := g.checkout.Head(ctx)
	if err != nil {
		return err
	}

	private := map[string]File{
		"config":                  textFile("%s", settings.forPrivateFolder()),
		"objects/info/alternates": textFile("%s\n", theirs),
	}
	g.settings = settings
	g.files = map[string]File{
		"objects/info/alternates": textFile("%s\n%s\n", theirs, filepath.Join(g.private.GitDir, "objects")),
	}
	if refs != "" {
		g.files["packed-refs"] = textFile("%s\n", refs)
	}
	for name, file := range shared {
		private[name], g.files[name] = file, file
	}
	for name, file := range g.hooks.copies {
		g.files[name] = file
	}
	for _, folder := range []string{"info", "shallow"} {
		if err := os.RemoveAll(filepath.Join(g.private.GitDir, folder)); err != nil {
			return err
		}
	}
	for name, file := range private {
		if err := put(g.private.GitDir, name, file); err != nil {
			return err
		}
	}
	return g.pointPrivateAt(head.Commit)
}

// sharedFiles are those of the user's git folder that decide how files are read and written: ignore
// rules, attributes, where a shallow history ends, and the keys of git-crypt and transcrypt.
func (g *GitFolder) sharedFiles() map[string]File {
	files := map[string]File{}
	for _, gitDir := range slices.Compact([]string{g.checkout.CommonDir, g.checkout.GitDir}) {
		for _, name := range []string{"info/exclude", "info/attributes", "info/sparse-checkout", "shallow", "git-crypt", "crypt"} {
			_ = filepath.WalkDir(filepath.Join(gitDir, name), func(path string, _ os.DirEntry, _ error) error {
				if file, found := ReadFile(path); found {
					files[strings.TrimPrefix(path, gitDir+"/")] = file
				}
				return nil
			})
		}
	}
	return files
}

// pointPrivateAt keeps `git status` from listing every file as new.
func (g *GitFolder) pointPrivateAt(commit git.CommitID) error {
	if commit == "" {
		return put(g.private.GitDir, "HEAD", textFile("ref: refs/heads/unborn\n"))
	}
	return put(g.private.GitDir, "HEAD", textFile("%s\n", commit))
}

// wipe removes all that processes have done here. The repositories of submodules stay, with their files.
func (g *GitFolder) wipe() error {
	if info, err := os.Lstat(g.Repo.GitDir); err == nil && !info.IsDir() {
		return os.Remove(g.Repo.GitDir)
	}
	entries, _ := os.ReadDir(g.Repo.GitDir)
	for _, entry := range entries {
		if entry.Name() == "modules" {
			continue
		}
		if err := removeAll(filepath.Join(g.Repo.GitDir, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// show makes git see a view's head as checked out, and the rest of its tree as changes.
func (g *GitFolder) show(ctx context.Context, v View, base git.Tree) error {
	if err := g.pointPrivateAt(v.Head.Commit); err != nil {
		return err
	}
	if err := g.restore(v.Head); err != nil {
		return fmt.Errorf("restore the workspace's git folder: %w", err)
	}
	if err := g.Stage(); err != nil || v.Tree == base || v.Staged {
		return err
	}
	_, err := g.Repo.Run(ctx, "read-tree", "--reset", string(base))
	return err
}

func (g *GitFolder) restore(head git.Head) error {
	info, err := os.Lstat(g.Repo.GitDir)
	if err == nil && !info.IsDir() || len(g.Repo.Operations()) > 0 || exists(filepath.Join(g.Repo.GitDir, "reftable")) {
		if err := g.wipe(); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Join(g.Repo.GitDir, "refs", "heads"), 0o755); err != nil {
		return err
	}
	for _, lock := range []string{"index", "HEAD", string(head.Ref())} {
		_ = os.Remove(filepath.Join(g.Repo.GitDir, lock+".lock")) // No process of the workspace is alive.
	}
	g.files["config"] = textFile("%s", g.settings.forProcesses(g.hooks.dir, g.hasRemotes))
	for name, file := range g.files {
		if err := put(g.Repo.GitDir, name, file); err != nil {
			return err
		}
	}
	if head.Branch == "" {
		return put(g.Repo.GitDir, "HEAD", textFile("%s\n", head.Commit))
	}
	if err := put(g.Repo.GitDir, "HEAD", textFile("ref: %s\n", head.Ref())); err != nil {
		return err
	}
	if head.Commit == "" {
		return os.RemoveAll(filepath.Join(g.Repo.GitDir, string(head.Ref())))
	}
	return put(g.Repo.GitDir, string(head.Ref()), textFile("%s\n", head.Commit))
}

// Stage makes git see the workspace's tree as what is about to be committed.
func (g *GitFolder) Stage() error {
	to := filepath.Join(g.Repo.GitDir, "index")
	if err := os.RemoveAll(to); err != nil {
		return err
	}
	// git tells by the index's own time which of its entries' times can be trusted.
	return copyWithTime(filepath.Join(g.private.GitDir, "index"), to)
}
