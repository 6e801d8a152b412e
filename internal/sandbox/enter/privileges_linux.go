package enter

import (
	"os"
	"syscall"
	"unsafe"
)

// From linux/prctl.h and linux/capability.h.
const (
	setNoNewPrivileges = 38
	capabilityVersion3 = 0x20080522

	capChown, capOverrideModes, capOwnAnyFile, capKeepSetID = 0, 1, 3, 4
	capKill, capSetGroup, capSetUser                        = 5, 6, 7
	capLowPorts, capRawSockets, capChroot                   = 10, 13, 18
	capAuditWrite, capSetFileCapabilities                   = 29, 31
)

// rootKeeps is what root's builds and tests use. None of it undoes a mount or opens another process.
const rootKeeps = 1<<capChown | 1<<capOverrideModes | 1<<capOwnAnyFile | 1<<capKeepSetID |
	1<<capKill | 1<<capSetGroup | 1<<capSetUser | 1<<capLowPorts | 1<<capRawSockets | 1<<capChroot |
	1<<capAuditWrite | 1<<capSetFileCapabilities

// DropPrivileges takes the calling thread's capabilities away, but for a few of root's. No program
// that it starts can regain them.
func DropPrivileges() error {
	if _, _, errno := syscall.RawSyscall6(syscall.SYS_PRCTL, setNoNewPrivileges, 1, 0, 0, 0, 0); errno != 0 {
		return os.NewSyscallError("forbid new privileges", errno)
	}
	header := struct{ version, pid uint32 }{version: capabilityVersion3}
	var sets [2]struct{ effective, permitted, inheritable uint32 }
	_, _, errno := syscall.RawSyscall(syscall.SYS_CAPGET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&sets)), 0)
	if errno != 0 {
		return os.NewSyscallError("read capabilities", errno)
	}
	var kept uint32
	if syscall.Geteuid() == 0 {
		kept = sets[0].permitted & rootKeeps
	}
	clear(sets[:])
	sets[0].effective, sets[0].permitted = kept, kept
	_, _, errno = syscall.RawSyscall(syscall.SYS_CAPSET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&sets)), 0)
	if errno != 0 {
		return os.NewSyscallError("drop capabilities", errno)
	}
	return nil
}
