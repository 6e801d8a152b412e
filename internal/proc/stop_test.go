package proc

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const jobVariable = "PROC_TEST_JOB"

// limit is both timeouts of the job's child.
const limit = 3 * time.Second

// TestJob is the process that the other tests stop. It runs a shell line, and prints how that ended.
func TestJob(t *testing.T) {
	line := os.Getenv(jobVariable)
	if line == "" {
		t.Skip("other tests run this one")
	}
	ShareStops()
	result, err := Run(t.Context(), Spec{
		Argv: Shell(line), Stdin: os.Stdin, Stdout: os.Stdout, Timeout: limit, IdleTimeout: limit,
	})
	fmt.Println("ok:", err == nil && result.OK())
}

type job struct {
	*testing.T
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Scanner
}

// startJob starts TestJob in a process group of its own, as a shell would.
func startJob(t *testing.T, line string) job {
	t.Parallel()
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestJob$")
	cmd.Env = append(os.Environ(), jobVariable+"="+line)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	return job{t, cmd, in, bufio.NewScanner(out)}
}

func (j job) line() string {
	j.out.Scan()
	return j.out.Text()
}

func (j job) signal(s syscall.Signal) { _ = j.cmd.Process.Signal(s) }

func (j job) finishesInTime() {
	j.Helper()
	_ = j.in.Close()
	if got := j.line(); got != "ok: true" {
		j.Errorf("the job printed %q", got)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > 30*time.Second {
			t.Fatal("gave up waiting until", what)
		}
	}
}

func isStopped(pid string) bool {
	state, _ := exec.Command("ps", "-o", "state=", "-p", pid).Output()
	return strings.HasPrefix(strings.TrimSpace(string(state)), "T")
}

func TestCtrlZStopsTheWholeFamily(t *testing.T) {
	// The second process has no parent left, and a session of its own.
	j := startJob(t, `echo $$; (perl -MPOSIX -e '$| = 1; setsid; print "$$\n"; sleep 60' &); cat`)
	family := []string{j.line(), j.line(), strconv.Itoa(j.cmd.Process.Pid)}
	for _, pause := range []time.Duration{limit + time.Second, 0} {
		j.signal(syscall.SIGTSTP)
		for _, pid := range family {
			eventually(t, pid+" stops", func() bool { return isStopped(pid) })
		}
		time.Sleep(pause)
		j.signal(syscall.SIGCONT)
		for _, pid := range family {
			eventually(t, pid+" goes on", func() bool { return !isStopped(pid) })
		}
	}
	j.finishesInTime()
}

func TestTimeSpentStoppedIsNotCounted(t *testing.T) {
	j := startJob(t, "echo started; cat")
	j.line()
	j.signal(syscall.SIGSTOP)
	time.Sleep(limit + time.Second)
	j.signal(syscall.SIGCONT)
	j.finishesInTime()
}

func TestLimitsEndAChild(t *testing.T) {
	t.Parallel()
	const short = 300 * time.Millisecond
	for want, spec := range map[Ending]Spec{
		TimedOut: {Argv: Shell("while :; do echo; sleep 0.05; done"), Timeout: short},
		Idle:     {Argv: Shell("echo; sleep 60"), IdleTimeout: short},
	} {
		if got, err := Run(t.Context(), spec); err != nil || got.Ending != want || got.Duration < short {
			t.Errorf("%q ended with %+v, %v", spec.Argv, got, err)
		}
	}
}

func TestSweepFindsAChildWithoutAMarker(t *testing.T) {
	t.Parallel()
	scope := NewScope()
	if err := scope.listSessions(); err != nil {
		t.Fatal(err)
	}
	bystander := exec.CommandContext(t.Context(), "sleep", "60")
	if err := bystander.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = bystander.Wait() })
	// An earlier child had the id that the bystander has now.
	_, _ = fmt.Fprintln(scope.sessions.Load(), bystander.Process.Pid, "earlier")

	out, printed := io.Pipe()
	ended := make(chan Result)
	go func() {
		result, _ := scope.Run(t.Context(), Spec{
			Argv: []string{"env", "-i", "/bin/sh", "-c", "echo; exec sleep 60"}, Stdout: printed,
		})
		ended <- result
	}()
	_, _ = out.Read(make([]byte, 1))
	if found := Sweep(scope.ID()); found != 1 {
		t.Errorf("the sweep found %d processes", found)
	}
	if result := <-ended; result.ExitCode != 128+int(syscall.SIGTERM) {
		t.Errorf("the child ended with %+v", result)
	}
	if birthOf(bystander.Process.Pid) == "" {
		t.Error("the sweep ended another process")
	}
}
