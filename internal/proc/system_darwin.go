package proc

import (
	"bytes"
	"fmt"

	"golang.org/x/sys/unix"
)

// stayAwake runs until its input closes, and keeps the machine from sleeping until then.
var stayAwake = []string{"caffeinate", "-i", "cat"}

// zombie is SZOMB in sys/proc.h.
const zombie = 5

// processTable lists the living processes; zombies are left out.
func processTable() []process {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	var table []process
	for _, p := range all {
		pid := int(p.Proc.P_pid)
		if pid == 0 || p.Proc.P_stat == zombie {
			continue
		}
		if session, err := unix.Getsid(pid); err == nil {
			table = append(table, process{pid: pid, parent: int(p.Eproc.Ppid), session: session})
		}
	}
	return table
}

// birthOf tells a process from any other that has had its id. It is empty if there is no such process.
func birthOf(pid int) string {
	p, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%d.%d", p.Proc.P_starttime.Sec, p.Proc.P_starttime.Usec)
}

// hasMarker is false for Apple's own programs, such as /bin/sh and /bin/sleep, whose environment the kernel
// leaves out. Those are found by their session or their parent.
func hasMarker(pid int, marker string) bool {
	argsAndEnv, _ := unix.SysctlRaw("kern.procargs2", pid)
	return bytes.Contains(argsAndEnv, []byte("\x00"+marker))
}

// GitRunningIn reports whether any git process may be working in dir. macOS does not give a
// process's folder without cgo, so every git process counts.
func GitRunningIn(string) bool {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for _, p := range all {
		if p.Proc.P_stat != zombie && unix.ByteSliceToString(p.Proc.P_comm[:]) == "git" {
			return true
		}
	}
	return false
}
