package rig

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// Temporary returns a rig with no program, for a benchmark that calls the packages itself.
func Temporary() Rig {
	dir, err := os.MkdirTemp("", "gatekeeper-bench-")
	Check(err)
	return Rig{Dir: dir}
}

// Cost is what one process took.
type Cost struct {
	Wall, CPU time.Duration
	PeakMB    int
}

// Measure runs a command that must succeed, and returns its cost and its standard output.
func Measure(cmd *exec.Cmd) (Cost, []byte) {
	var out, diagnostics bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &diagnostics
	began := time.Now()
	if err := cmd.Run(); err != nil {
		log.Fatalf("%.200s: %v\n%s", cmd, err, diagnostics.Bytes())
	}
	cost := Cost{Wall: time.Since(began), CPU: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}
	if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok {
		if cost.PeakMB = int(usage.Maxrss >> 10); runtime.GOOS == "darwin" {
			cost.PeakMB >>= 10
		}
	}
	return cost, out.Bytes()
}

// Command makes one that runs in a folder, with a whole environment.
func Command(dir string, env []string, argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = dir, env
	return cmd
}

// Percentile returns the least times that a share of the costs do not exceed, and the highest peak.
func Percentile(costs []Cost, share float64) Cost {
	var wall, cpu []time.Duration
	peak := 0
	for _, cost := range costs {
		wall, cpu, peak = append(wall, cost.Wall), append(cpu, cost.CPU), max(peak, cost.PeakMB)
	}
	slices.Sort(wall)
	slices.Sort(cpu)
	at := int(math.Ceil(share*float64(len(costs)))) - 1
	return Cost{Wall: wall[at], CPU: cpu[at], PeakMB: peak}
}

// String gives the time on the clock, and in brackets the processor's.
func (c Cost) String() string {
	if c.Wall < time.Second {
		return fmt.Sprintf("%d ms (%d)", c.Wall.Milliseconds(), c.CPU.Milliseconds())
	}
	return fmt.Sprintf("%.2f s (%.2f)", c.Wall.Seconds(), c.CPU.Seconds())
}

// Task is the message of a commit, and the files that it changed.
type Task struct {
	Corpus, Query, Commit string
	Files                 []string
}

// Tasks reads a file that has one on each line, as JSON.
func Tasks(path string) []Task {
	data, err := os.ReadFile(path)
	Check(err)
	var tasks []Task
	for line := range bytes.Lines(bytes.TrimSpace(data)) {
		var task Task
		Check(json.Unmarshal(line, &task))
		tasks = append(tasks, task)
	}
	return tasks
}
