package workspace

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"gatekeeper/internal/git"
)

// largeObject is the size from which a loose object is not left for git to check out.
const largeObject = 32 << 20

// copyLargeFiles takes from the checkout those files of a tree that are large loose objects, since git maps all
// of such an object into memory. Git then checks each copy, so the checkout that follows replaces any that the
// user has changed, and writes any that could not be copied.
func (w *Workspace) copyLargeFiles(ctx context.Context, tree git.Tree) error {
	large := w.pool.checkout.LooseObjectsOver(largeObject)
	if len(large) == 0 {
		return nil
	}
	files, err := w.Repo.Entries(ctx, tree)
	if err != nil {
		return err
	}
	var copied []git.Change
	for _, file := range files {
		if large[file.To.ID] && w.copyFromCheckout(file.Path) {
			copied = append(copied, file)
		}
	}
	// With a damaged index these fail, and the checkout starts from an empty one.
	if len(copied) > 0 && w.Repo.Stage(ctx, copied) == nil {
		_, _ = w.Repo.Run(ctx, "update-index", "-q", "--refresh")
	}
	return nil
}

// copyFromCheckout copies a plain file that the workspace lacks, and reports whether it did.
func (w *Workspace) copyFromCheckout(name string) bool {
	from, to := filepath.Join(w.pool.checkout.Root, name), filepath.Join(w.Root, name)
	info, err := os.Lstat(from)
	isBehindLink := resolved(to) != to
	if err != nil || !info.Mode().IsRegular() || exists(to) || isBehindLink {
		return false
	}
	return os.MkdirAll(filepath.Dir(to), 0o755) == nil && copyWithTime(from, to) == nil
}

// copyWithTime makes a new file that has another's content and time, and is executable if that is.
func copyWithTime(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644|info.Mode()&0o111)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	if err := errors.Join(err, target.Close()); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}
