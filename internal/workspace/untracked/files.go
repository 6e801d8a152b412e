package untracked

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// stamp tells one state of a file from another without reading it. It is zero for a file that does not exist.
type stamp struct {
	Mode                    uint32
	Inode                   uint64
	Size, Modified, Changed int64
}

func stampOf(path string) stamp {
	var st unix.Stat_t
	if err := unix.Lstat(path, &st); err != nil {
		return stamp{}
	}
	mode := uint32(st.Mode) //nolint:unconvert // It has 16 bits on macOS.
	s := stamp{Mode: mode, Inode: st.Ino, Size: st.Size, Modified: st.Mtim.Nano(), Changed: st.Ctim.Nano()}
	if s.isFile() && st.Nlink > 1 {
		s.Changed = 0 // pnpm and uv change this time whenever they link the file into another project.
	}
	return s
}

func (s stamp) exists() bool      { return s.Mode != 0 }
func (s stamp) isDir() bool       { return s.Mode&unix.S_IFMT == unix.S_IFDIR }
func (s stamp) isFile() bool      { return s.Mode&unix.S_IFMT == unix.S_IFREG }
func (s stamp) isLink() bool      { return s.Mode&unix.S_IFMT == unix.S_IFLNK }
func (s stamp) perm() fs.FileMode { return fs.FileMode(s.Mode).Perm() }

func exists(path string) bool { return stampOf(path).exists() }

// namesIn lists a folder in no order. One that cannot be read is empty.
func namesIn(folder string) []string {
	names, _ := readNames(folder)
	return names
}

func readNames(folder string) ([]string, error) {
	dir, err := open(folder, unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = dir.Close() }()
	return dir.Readdirnames(-1)
}

// open is os.OpenFile without the calls that offer each file to Go's poller.
func open(path string, flags int, perm fs.FileMode) (*os.File, error) {
	for {
		fd, err := unix.Open(path, flags|unix.O_CLOEXEC, uint32(perm))
		if err == nil {
			return os.NewFile(uintptr(fd), path), nil
		}
		if !errors.Is(err, unix.EINTR) {
			return nil, &fs.PathError{Op: "open", Path: path, Err: err}
		}
	}
}

// readText returns the text of a manifest or the like, and nothing for what is not a readable file.
func readText(path string) string { return readStart(path, 32<<20) }

func readStart(path string, limit int64) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := open(path, unix.O_RDONLY, 0)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	data, _ := io.ReadAll(io.LimitReader(file, limit))
	return string(data)
}

// create makes a file that does not exist yet, so it cannot write through a link of either kind.
func create(path string, perm fs.FileMode, fill func(*os.File) error) error {
	file, err := open(path, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, perm)
	if err != nil {
		return err
	}
	err = fill(file)
	if err == nil {
		err = file.Chmod(perm) // The umask may have taken some away.
	}
	return errors.Join(err, file.Close())
}

func createText(path, content string, perm fs.FileMode) error {
	return create(path, perm, func(file *os.File) error {
		_, err := file.WriteString(content)
		return err
	})
}

// putText makes path a file with this content, unless it is one already.
func putText(path, content string, perm fs.FileMode) error {
	if stampOf(path).isFile() && readText(path) == content {
		return nil
	}
	if err := removeAll(path); err != nil {
		return err
	}
	return createText(path, content, perm)
}

// putLink makes path a link to target, unless it is one already.
func putLink(path, target string) error {
	if now, _ := os.Readlink(path); now == target {
		return nil
	}
	if err := removeAll(path); err != nil {
		return err
	}
	return os.Symlink(target, path)
}

// setModified sets the time of a file, or of a link itself.
func setModified(path string, nanoseconds int64) error {
	when := unix.NsecToTimespec(nanoseconds)
	if err := unix.UtimesNanoAt(unix.AT_FDCWD, path, []unix.Timespec{when, when}, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return &fs.PathError{Op: "set the time of", Path: path, Err: err}
	}
	return nil
}

// removeAll also removes read-only folders, such as Go's module cache has.
func removeAll(path string) error {
	err := os.RemoveAll(path)
	if !errors.Is(err, fs.ErrPermission) {
		return err
	}
	_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}

// isDirect reports whether every folder between base and path is a real one, or is yet to be made.
func isDirect(base, path string) bool {
	for dir := filepath.Dir(path); strings.HasPrefix(dir, base+"/"); dir = filepath.Dir(dir) {
		if s := stampOf(dir); s.exists() && !s.isDir() {
			return false
		}
	}
	return true
}

// putFolder makes path a real folder, in place of anything else.
func putFolder(path string) error {
	if stampOf(path).isDir() {
		return nil
	}
	if err := removeAll(path); err != nil {
		return err
	}
	return os.MkdirAll(path, 0o755)
}
