package text

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// ScratchSuffix ends the name of the file that WriteFile writes first, which a crash may leave behind.
const ScratchSuffix = ".gatekeeper-tmp"

// WriteFile replaces a user's file so that a reader, or a crash, finds the old text or the new and
// never a part. It keeps the file's mode, and writes through a symbolic link.
func WriteFile(path string, data []byte) error {
	mode := fs.FileMode(0o644)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	scratch, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*"+ScratchSuffix)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(scratch.Name()) }()
	_, err = scratch.Write(data)
	if err := errors.Join(err, scratch.Chmod(mode), scratch.Sync(), scratch.Close()); err != nil {
		return err
	}
	return os.Rename(scratch.Name(), path)
}
