package text

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// WriteFile replaces a user's file so that a reader, or a crash, finds the old text or the new and
// never a part. It keeps the file's mode, and writes through a symbolic link.
func WriteFile(path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	return Replace(path, bytes.NewReader(data), mode)
}

// Replace puts a whole new file at a path, and makes its folder if need be.
func Replace(path string, content io.Reader, mode fs.FileMode) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	scratch, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithStaticPermissions(mode))
	if err != nil {
		return err
	}
	defer func() { _ = scratch.Cleanup() }()
	if _, err := io.Copy(scratch, content); err != nil {
		return err
	}
	return scratch.CloseAtomicallyReplace()
}

// scratchName is how renameio names the file that it writes first: a dot, the name, and a random 63-bit number.
var scratchName = Pattern(`^\.(.+\.[A-Za-z]+)\d{12,19}$`)

// ScratchFor returns the name of the file that another is a half-written copy of, as a crash may
// leave one. For any other file it returns "".
func ScratchFor(path string) string {
	name := filepath.Base(path)
	if name[0] != '.' {
		return ""
	}
	if m := scratchName().FindStringSubmatch(name); m != nil {
		return m[1]
	}
	return ""
}
