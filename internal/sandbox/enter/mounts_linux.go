package enter

import (
	"os"
	"syscall"
	"unsafe"
)

// From linux/mount.h and linux/fcntl.h, as of Linux 5.12. The calls have these numbers on every
// processor that gatekeeper builds for.
const (
	sysOpenTree, sysMoveMount, sysMountSetattr = 428, 429, 442

	workingFolder = ^uintptr(99) // AT_FDCWD, which is -100.
	emptyPath     = 0x1000
	recursive     = 0x8000
	cloneTree     = 1
	fromEmptyPath = 4

	readOnly, noDevices = 1, 4
)

type mount struct {
	kind byte
	path string
	// tree is a detached copy of what is to appear at path. A hidden folder has none.
	tree     uintptr
	isFolder bool
}

func mountAll(words []string) error {
	if err := syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_SLAVE, ""); err != nil {
		return os.NewSyscallError("make the mounts private", err)
	}
	// The copies are taken first, while everything is still visible and writable.
	var mounts []mount
	rootIsWritable := false
	for _, word := range words {
		m := mount{kind: word[0], path: word[1:]}
		if m.path == "/" {
			rootIsWritable = m.kind == Writable
			continue
		}
		err := m.copyTree()
		if err != nil && err != syscall.ENOENT { //nolint:errorlint // It is a bare Errno.
			return &os.PathError{Op: "copy the mount of", Path: m.path, Err: err}
		}
		if err == nil {
			mounts = append(mounts, m)
		}
	}
	if !rootIsWritable {
		if err := restrict(workingFolder, "/", recursive, readOnly); err != nil {
			return os.NewSyscallError("make the mounts read-only", err)
		}
	}
	for _, m := range mounts {
		if err := m.attach(); err != nil {
			return &os.PathError{Op: "mount", Path: m.path, Err: err}
		}
	}
	// A hidden folder had to stay writable until the mounts inside it had their places.
	for _, m := range mounts {
		if m.kind != HiddenFolder {
			continue
		}
		if err := restrict(workingFolder, m.path, 0, readOnly); err != nil {
			return &os.PathError{Op: "seal", Path: m.path, Err: err}
		}
	}
	return nil
}

func (m *mount) copyTree() error {
	var info syscall.Stat_t
	if err := syscall.Stat(m.path, &info); err != nil {
		return err
	}
	m.isFolder = info.Mode&syscall.S_IFMT == syscall.S_IFDIR
	source, attributes := m.path, uint64(0)
	switch m.kind {
	case HiddenFolder:
		return nil
	case HiddenFile:
		// Not even root can open a device on a mount that forbids devices.
		source, attributes = "/dev/null", readOnly|noDevices
	case ReadOnly:
		attributes = readOnly
	}
	tree, _, errno := syscall.RawSyscall(sysOpenTree, workingFolder, uintptr(cString(source)), cloneTree|recursive|syscall.O_CLOEXEC)
	if errno != 0 {
		return errno
	}
	m.tree = tree
	if attributes == 0 {
		return nil
	}
	return restrict(tree, "", emptyPath|recursive, attributes)
}

func (m *mount) attach() error {
	if err := m.makePlace(); err != nil {
		return err
	}
	if m.kind == HiddenFolder {
		return syscall.Mount("hidden", m.path, "tmpfs", syscall.MS_NOSUID|syscall.MS_NODEV, "mode=755")
	}
	_, _, errno := syscall.RawSyscall6(sysMoveMount, m.tree, uintptr(cString("")), workingFolder, uintptr(cString(m.path)),
		fromEmptyPath, 0)
	if errno != 0 {
		return errno
	}
	return nil
}

// makePlace makes something to mount on, for a path that lies inside a hidden folder.
func (m *mount) makePlace() error {
	if _, err := os.Lstat(m.path); err == nil {
		return nil
	}
	if m.isFolder {
		return os.MkdirAll(m.path, 0o755)
	}
	parent := m.path
	for parent[len(parent)-1] != '/' {
		parent = parent[:len(parent)-1]
	}
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return err
	}
	return syscall.Mknod(m.path, syscall.S_IFREG|0o600, 0)
}

// restrict adds attributes to the mount at a path.
func restrict(from uintptr, path string, flags uintptr, attributes uint64) error {
	change := struct{ set, clear, propagation, userNamespace uint64 }{set: attributes}
	_, _, errno := syscall.RawSyscall6(sysMountSetattr, from, uintptr(cString(path)), flags,
		uintptr(unsafe.Pointer(&change)), unsafe.Sizeof(change), 0)
	if errno != 0 {
		return errno
	}
	return nil
}

func cString(s string) unsafe.Pointer { return unsafe.Pointer(&append([]byte(s), 0)[0]) }
