package untracked

import (
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// clone copies an open file to a new one. Within an APFS volume the two share their blocks.
func clone(from *os.File, to string, perm fs.FileMode) error {
	if err := unix.Fclonefileat(int(from.Fd()), unix.AT_FDCWD, to, 0); err == nil {
		return nil
	}
	return create(to, perm, func(file *os.File) error {
		_, err := io.Copy(file, from)
		return err
	})
}
