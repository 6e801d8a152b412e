package crash

import (
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// KillTree sends SIGKILL to a process and to those of its descendants whose command line holds
// only, which may be empty. It stops them all first, so that none gets to react to another's death.
func KillTree(root int, only string) {
	victims := []int{root}
	for stopped := 0; stopped < len(victims); {
		for _, pid := range victims[stopped:] {
			_ = syscall.Kill(pid, syscall.SIGSTOP)
		}
		stopped = len(victims)
		table, _ := exec.Command("ps", "-A", "-ww", "-o", "pid=,ppid=,args=").Output()
		for line := range strings.Lines(string(table)) {
			fields := strings.Fields(line)
			pid, _ := strconv.Atoi(fields[0])
			parent, _ := strconv.Atoi(fields[1])
			if slices.Contains(victims, parent) && !slices.Contains(victims, pid) && strings.Contains(line, only) {
				victims = append(victims, pid)
			}
		}
	}
	for _, pid := range slices.Backward(victims) {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}
