package branch

import (
	"os"
	"path/filepath"

	"gatekeeper/internal/git"
	"gatekeeper/internal/text"
)

// mostHeld keeps a very large move within the limit on open files.
const mostHeld = 2000

// heldFiles are those that a move is about to replace. git checks them all, and only then unlinks and writes
// each, so an edit that is saved between the two would be lost. A file that is held open still has that edit
// afterwards.
type heldFiles []heldFile

type heldFile struct {
	file   *os.File
	before os.FileInfo
}

func holdFiles(root string, changes []git.Change) (held heldFiles) {
	for _, c := range changes {
		path := filepath.Join(root, c.Path)
		before, err := os.Lstat(path)
		if err != nil || !before.Mode().IsRegular() || len(held) == mostHeld {
			continue
		}
		if file, err := os.Open(path); err == nil {
			held = append(held, heldFile{file, before})
		}
	}
	return held
}

// restoreSaves puts such edits back, as if they had been saved just after the move.
func (held heldFiles) restoreSaves() error {
	for _, h := range held {
		after, err := h.file.Stat()
		if err != nil {
			return err
		}
		now, _ := os.Lstat(h.file.Name())
		isUntouched := after.Size() == h.before.Size() && after.ModTime().Equal(h.before.ModTime())
		if isUntouched || os.SameFile(now, after) {
			continue
		}
		if err := text.Replace(h.file.Name(), h.file, after.Mode().Perm()); err != nil {
			return err
		}
	}
	return nil
}

func (held heldFiles) release() {
	for _, h := range held {
		_ = h.file.Close() // It was only read.
	}
}
