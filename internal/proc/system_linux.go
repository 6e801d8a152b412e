package proc

import (
	"bytes"
	"os"
	"strconv"
	"strings"
)

// stayAwake runs until its input closes, and keeps the machine from sleeping until then.
var stayAwake = []string{"systemd-inhibit", "--no-ask-password", "--what=idle:sleep", "--who=gatekeeper", "--why=A plan is running", "cat"}

// processTable lists the living processes; zombies are left out.
func processTable() []process {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer func() { _ = dir.Close() }()
	names, _ := dir.Readdirnames(-1)
	var table []process
	for _, name := range names {
		pid, err := strconv.Atoi(name)
		if err != nil {
			continue
		}
		stat, err := os.ReadFile("/proc/" + name + "/stat")
		if err != nil {
			continue
		}
		// The program's name may hold anything; state, parent, group and session follow it.
		fields := strings.SplitN(string(stat[bytes.LastIndexByte(stat, ')')+1:]), " ", 6)
		if len(fields) < 6 || fields[1] == "Z" || fields[1] == "X" {
			continue
		}
		parent, _ := strconv.Atoi(fields[2])
		session, _ := strconv.Atoi(fields[4])
		table = append(table, process{pid: pid, parent: parent, session: session})
	}
	return table
}

func hasMarker(pid int, marker string) bool {
	env, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return bytes.HasPrefix(env, []byte(marker)) || bytes.Contains(env, []byte("\x00"+marker))
}

// GitRunningIn reports whether any git process may be working in dir.
func GitRunningIn(dir string) bool {
	for _, p := range processTable() {
		base := "/proc/" + strconv.Itoa(p.pid)
		if name, _ := os.ReadFile(base + "/comm"); string(name) != "git\n" {
			continue
		}
		if cwd, err := os.Readlink(base + "/cwd"); err == nil && strings.HasPrefix(cwd+"/", dir+"/") {
			return true
		}
	}
	return false
}
