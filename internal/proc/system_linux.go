package proc

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// stayAwake runs until its input closes, and keeps the machine from sleeping until then.
var stayAwake = []string{
	"systemd-inhibit", "--no-ask-password", "--what=idle:sleep", "--who=gatekeeper", "--why=A plan is running", "cat",
}

// processTable lists the living processes that may have come from a child. Those of no session, such
// as the kernel's threads, cannot have, and asking for a session is far quicker than reading /proc.
func processTable() []process {
	self := os.Getpid()
	return processes(func(pid int) bool {
		session, err := unix.Getsid(pid)
		return session != 0 || err != nil || pid == self
	})
}

// processes lists the wanted ones, less zombies.
func processes(wanted func(pid int) bool) []process {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer func() { _ = dir.Close() }()
	names, _ := dir.Readdirnames(-1)
	var table []process
	buffer := make([]byte, 1024)
	for _, name := range names {
		pid, err := strconv.Atoi(name)
		if err != nil || !wanted(pid) {
			continue
		}
		// This runs after every agent and gate, and os.ReadFile would make three times the calls.
		fd, err := unix.Openat(int(dir.Fd()), name+"/stat", unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err != nil {
			continue
		}
		n, _ := unix.Read(fd, buffer)
		_ = unix.Close(fd)
		if p, alive := parseStat(buffer[:max(n, 0)]); alive {
			p.pid = pid
			table = append(table, p)
		}
	}
	return table
}

func parseStat(stat []byte) (p process, alive bool) {
	// The program's name may hold anything. These are places among the fields that follow it.
	const state, parent, session, started = 1, 2, 4, 20
	fields := strings.SplitN(string(stat[bytes.LastIndexByte(stat, ')')+1:]), " ", started+2)
	if len(fields) <= started {
		return p, false
	}
	number := func(field int) int {
		n, _ := strconv.Atoi(fields[field])
		return n
	}
	return process{parent: number(parent), session: number(session), started: number(started)}, fields[state] != "Z" &&
		fields[state] != "X"
}

var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
})

// birthOf tells a process from any other that has had its id. It is empty if there is no such process.
func birthOf(pid int) string {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	p, alive := parseStat(stat)
	if !alive || bootID() == "" {
		return ""
	}
	return bootID() + "." + strconv.Itoa(p.started)
}

func hasMarker(pid int, marker string) bool {
	env, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return bytes.HasPrefix(env, []byte(marker)) || bytes.Contains(env, []byte("\x00"+marker))
}

// GitRunningIn reports whether any git process may be working in dir.
func GitRunningIn(dir string) bool {
	for _, p := range processes(func(int) bool { return true }) {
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
