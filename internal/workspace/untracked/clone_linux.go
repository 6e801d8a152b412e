package untracked

import (
	"io"
	"io/fs"
	"os"
)

// clone copies an open file to a new one. io.Copy uses copy_file_range, which shares the blocks on file
// systems that can, such as Btrfs and XFS.
func clone(from *os.File, to string, perm fs.FileMode) error {
	return create(to, perm, func(file *os.File) error {
		_, err := io.Copy(file, from)
		return err
	})
}
