package branch

import (
	"errors"
	"fmt"
	"path/filepath"
	"syscall"
)

// minFreeBytes leaves room to record a stop, and to snapshot a modest change, once a step has begun.
const minFreeBytes = 16 << 20

// FreeBytes returns the space left on the disk that holds dir, or would hold it.
func FreeBytes(dir string) (uint64, error) {
	var stat syscall.Statfs_t
	err := syscall.Statfs(dir, &stat)
	if errors.Is(err, syscall.ENOENT) && dir != filepath.Dir(dir) {
		return FreeBytes(filepath.Dir(dir))
	}
	return stat.Bavail * uint64(stat.Bsize), err
}

// CheckDisk refuses to go on when the disk under one of the folders is as good as full.
func CheckDisk(dirs ...string) error {
	for _, dir := range dirs {
		if free, err := FreeBytes(dir); err == nil && free < minFreeBytes {
			return fmt.Errorf("the disk that holds %s is full (%d MB free); free some space, then try again", dir, free>>20)
		}
	}
	return nil
}
