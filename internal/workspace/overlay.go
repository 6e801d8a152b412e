package workspace

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"gatekeeper/internal/git"
)

// File is a small file, held in memory.
type File struct {
	Content []byte
	Mode    fs.FileMode
}

// maxFile is far more than a plan or a script needs.
const maxFile = 16 << 20

// ReadFile follows links. It reports false for anything but a small, plain file.
func ReadFile(path string) (File, bool) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxFile {
		return File{}, false
	}
	content, err := os.ReadFile(path)
	return File{content, info.Mode().Perm()}, err == nil
}

func (f File) digest() string {
	return fmt.Sprintf("%x %t", sha256.Sum256(f.Content), f.Mode&0o100 != 0)
}

// put makes a file in dir as given, unless it is so already. It never writes through a link that leads out of dir.
func put(dir, name string, f File) error {
	if now, found := ReadFile(filepath.Join(dir, name)); found && now.Mode&0o100 == f.Mode&0o100 &&
		bytes.Equal(now.Content, f.Content) {
		return nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	if err := root.RemoveAll(name); err != nil {
		return err
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return root.WriteFile(name, f.Content, f.Mode)
}

// changedOverlay returns the files of the overlay that are no longer as they were laid.
func (w *Workspace) changedOverlay() (changed []string) {
	for name, digest := range w.ledger.Laid {
		if now, found := ReadFile(filepath.Join(w.Root, name)); !found || now.digest() != digest {
			changed = append(changed, name)
		}
	}
	slices.Sort(changed)
	return changed
}

// Laid returns the overlay that the workspace has, less the files that have been changed since.
func (w *Workspace) Laid() map[string]File {
	files := map[string]File{}
	for name, digest := range w.ledger.Laid {
		if now, found := ReadFile(filepath.Join(w.Root, name)); found && now.digest() == digest {
			files[name] = now
		}
	}
	return files
}

func (w *Workspace) overlayShrank() bool {
	for name := range w.ledger.Laid {
		if _, stays := w.Rules.Overlay[name]; !stays {
			return true
		}
	}
	return false
}

// removeOverlay takes away the files that were laid and are no longer wanted.
func (w *Workspace) removeOverlay() error {
	for name := range w.ledger.Laid {
		if _, stays := w.Rules.Overlay[name]; stays {
			continue
		}
		if err := w.remove(name); err != nil {
			return err
		}
	}
	return nil
}

func (w *Workspace) layOverlay() error {
	laid := map[string]string{}
	for name, file := range w.Rules.Overlay {
		if err := put(w.Root, name, file); err != nil {
			return fmt.Errorf("copy %s into the workspace: %w", name, err)
		}
		laid[name] = file.digest()
	}
	if maps.Equal(laid, w.ledger.Laid) {
		return nil
	}
	w.ledger.Laid = laid
	return w.slot.write(w.ledger)
}

// Put writes a file, makes it part of the workspace's tree, and returns that tree.
func (w *Workspace) Put(ctx context.Context, name string, content []byte) (git.Tree, error) {
	file, found := ReadFile(filepath.Join(w.Root, name))
	if !found {
		file.Mode = 0o644
	}
	file.Content = content
	if err := put(w.Root, name, file); err != nil {
		return "", err
	}
	if _, laid := w.ledger.Laid[name]; laid {
		w.Rules.Overlay[name] = file
		if err := w.layOverlay(); err != nil {
			return "", err
		}
	}
	wasTidy := w.tidy
	tree, err := w.Add(ctx, Changes{}, []string{name})
	w.tidy = wasTidy
	return tree, err
}
