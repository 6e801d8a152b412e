package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Landlock's rights. Listing a folder is never refused: a program must be able to list the folders
// above its own, and that right would reach the hidden ones beside it.
const (
	readRight    = unix.LANDLOCK_ACCESS_FS_READ_FILE
	connectRight = unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	changeRights = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	writeRights  = changeRights | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO |
		unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
	// fileRights are those that a rule for a file can hold.
	fileRights = readRight | connectRight | changeRights
)

// ruleset turns rules into Landlock's, which can only allow. To keep a right from one path, it is
// given to everything beside that path and beside each folder above it. What is created in those
// folders later does not get it.
type ruleset struct {
	fd      int
	handled uint64
	allowed rules
}

func newRuleset(version int, allowed rules) (*ruleset, error) {
	set := &ruleset{handled: readRight | connectRight | writeRights, allowed: allowed}
	if version < truncateVersion {
		set.handled &^= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if version < socketVersion {
		set.handled &^= connectRight
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&set.handled)),
		unsafe.Sizeof(set.handled), 0)
	if errno != 0 {
		return nil, errno
	}
	set.fd = int(fd)
	set.cover("/", true, set.handled)
	set.grant(unix.AT_FDCWD, "/dev", true, changeRights)
	set.grant(unix.AT_FDCWD, "/proc", true, changeRights)
	return set, nil
}

func (s *ruleset) close() { _ = unix.Close(s.fd) }

// rightsAt returns the rights that the rules give to a path.
func (s *ruleset) rightsAt(path string) uint64 {
	rights := uint64(readRight | connectRight)
	for _, r := range s.allowed {
		if !within(path, r.path) {
			continue
		}
		switch r.access {
		case hidden:
			rights = 0
		case unplugged:
			rights &^= connectRight
		case readable:
			rights = readRight | connectRight
		case writable:
			rights = readRight | connectRight | writeRights
		}
	}
	return rights
}

// cover grants a path, and what lies beneath it, those of some rights that each should have.
func (s *ruleset) cover(path string, isFolder bool, missing uint64) {
	own := s.rightsAt(path) & missing
	everywhere := own
	var ways []string // The entries of this folder that lead to other rules.
	for _, r := range s.allowed {
		if r.path != path && within(r.path, path) {
			everywhere &= s.rightsAt(r.path)
			ways = append(ways, firstStep(path, r.path))
		}
	}
	s.grant(unix.AT_FDCWD, path, isFolder, everywhere)
	s.grantEntries(path, ways, own&^everywhere)
	slices.Sort(ways)
	for _, name := range slices.Compact(ways) {
		entry := filepath.Join(path, name)
		if info, err := os.Lstat(entry); err == nil {
			s.cover(entry, info.IsDir(), missing&^everywhere)
		}
	}
}

// firstStep returns the name of the entry of folder that leads to path.
func firstStep(folder, path string) string {
	for filepath.Dir(path) != folder {
		path = filepath.Dir(path)
	}
	return filepath.Base(path)
}

// grantEntries grants rights to each entry of a folder, but for some.
func (s *ruleset) grantEntries(folder string, except []string, rights uint64) {
	if rights == 0 {
		return
	}
	dir, err := os.Open(folder)
	if err != nil {
		return
	}
	defer func() { _ = dir.Close() }()
	entries, _ := dir.ReadDir(-1)
	for _, entry := range entries {
		// A link needs no rule, since its target's decides.
		needless := entry.Type() == fs.ModeSymlink || entry.Type().IsRegular() && rights == connectRight
		if !needless && !slices.Contains(except, entry.Name()) {
			s.grant(int(dir.Fd()), entry.Name(), entry.IsDir(), rights)
		}
	}
}

// grant adds one rule. If that fails, as for a file that has just gone, the path stays refused.
func (s *ruleset) grant(dir int, path string, isFolder bool, rights uint64) {
	rights &= s.handled
	if !isFolder {
		rights &= fileRights
	}
	if rights == 0 {
		return
	}
	fd, err := unix.Openat(dir, path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	beneath := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
	_, _, _ = unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, uintptr(s.fd), unix.LANDLOCK_RULE_PATH_BENEATH,
		uintptr(unsafe.Pointer(&beneath)), 0, 0, 0)
	_ = unix.Close(fd)
}
