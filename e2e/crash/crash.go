// Package crash kills a run at random instants until it completes, and then checks that nothing was
// repeated, skipped or lost. The tests and bench/crash share it.
package crash

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const steps = 4

// The agent's first attempt at step 2 fails its gate, and at step 3 it commits by itself. Each
// process adds a line to the tree, and to a list outside it once that is done.
const agent = `cat > /dev/null
echo "$GATEKEEPER_STEP $$" >> lines.txt && echo "$GATEKEEPER_STEP $$" >> "$TRIAL/lines-written"
if [ "$GATEKEEPER_STEP.$GATEKEEPER_ATTEMPT" = 2.1 ]; then echo bad; else echo good; fi > "step$GATEKEEPER_STEP.txt"
if [ "$GATEKEEPER_STEP" = 3 ]; then
	sed s/^first/FIRST/ shared.txt > "$TRIAL/shared.$$" && mv "$TRIAL/shared.$$" shared.txt
	git add lines.txt step3.txt && git commit --quiet --no-verify --message="The agent's own"
fi
`

const config = `[agent]
kind = "command"
command = ["sh", "../agent.sh"]

[[gate]]
name = "check"
run = "echo built > leftover.bin; ! grep -qs bad step*.txt"
`

var wantAttempts = []int{1, 2, 1, 1}

// Trial is one plan, run in a repository of its own.
type Trial struct {
	// Program is the gatekeeper binary, and Dir an empty folder.
	Program, Dir string
	// Env is the whole environment, with a git identity and a GATEKEEPER_HOME.
	Env []string
	// WithUser has someone edit, stage and commit in the checkout all along.
	WithUser bool
}

func (t Trial) repo() string { return filepath.Join(t.Dir, "repo") }

func (t Trial) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = t.repo(), append(slices.Clip(t.Env), "TRIAL="+t.Dir)
	return cmd
}

func (t Trial) output(program string, args ...string) (string, error) {
	out, err := t.command(program, args...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s %q: %w\n%s", program, args, err, out)
	}
	return strings.TrimSpace(string(out)), err
}

func (t Trial) setUp() error {
	plan := "# Crashes\n"
	for i := 1; i <= steps; i++ {
		plan += fmt.Sprintf("\n## Step %d: File %d\nWrite it.\n", i, i)
	}
	for name, body := range map[string]string{
		"agent.sh":                     agent,
		"repo/plan.md":                 plan,
		"repo/.gatekeeper/config.toml": config,
		"hooks/pre-commit":             "#!/bin/sh\ngit diff --cached --check\n",
		"repo/notes.txt":               "",
		"repo/shared.txt":              "first\n2\n3\n4\n5\n",
	} {
		path := filepath.Join(t.Dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(body), 0o755)); err != nil {
			return err
		}
	}
	_, err := t.output("sh", "-ec", "git init --quiet; git add --all; git commit --quiet --message=Start; git config core.hooksPath ../hooks")
	return err
}

// Time runs the plan with no kills, and returns how long that takes.
func (t Trial) Time() (time.Duration, error) {
	if err := t.setUp(); err != nil {
		return 0, err
	}
	began := time.Now()
	_, err := t.output(t.Program, "run", "plan.md")
	return time.Since(began), errors.Join(err, t.check())
}

// Run kills the run again and again, each time at an instant within window of its start. Half of
// the kills take every process at once, as a power cut does. It returns how many there were.
func (t Trial) Run(random *rand.Rand, window time.Duration) (kills int, err error) {
	if err := t.setUp(); err != nil {
		return 0, err
	}
	ctx, stopUser := context.WithCancel(context.Background())
	defer stopUser()
	u := &user{Trial: t, random: rand.New(rand.NewPCG(random.Uint64(), 0)), clashes: random.IntN(3) == 0}
	var userErr error
	var working sync.WaitGroup
	if t.WithUser {
		working.Go(func() { userErr = u.work(ctx, window/5) })
	}
	var transcript bytes.Buffer
	kills, err = t.killUntilDone(random, window, &transcript)
	stopUser()
	working.Wait()
	err = errors.Join(err, userErr)
	if err == nil && t.WithUser {
		err = u.finish()
	}
	if err == nil {
		err = t.check()
	}
	if err != nil {
		return kills, fmt.Errorf("%w\n\n%s", err, &transcript)
	}
	return kills, nil
}

func (t Trial) killUntilDone(random *rand.Rand, window time.Duration, transcript io.Writer) (kills int, err error) {
	for started := false; ; kills++ {
		args := []string{"run", "plan.md"}
		if random.IntN(2) == 0 && started {
			args = []string{"resume"}
		}
		cmd := t.command(t.Program, args...)
		cmd.Stdout, cmd.Stderr = transcript, transcript
		if err := cmd.Start(); err != nil {
			return kills, err
		}
		ended := make(chan error, 1)
		go func() { ended <- cmd.Wait() }()
		// The window widens, so that the plan ends on a machine that has become slower.
		delay, everything := time.Duration(random.Float64()*float64(window)*(1+float64(kills)/10)), random.IntN(2) == 0
		select {
		case err = <-ended:
		case <-time.After(delay):
			if everything {
				KillTree(cmd.Process.Pid, "")
			} else {
				_ = cmd.Process.Kill()
			}
			err = <-ended
		}
		if cmd.ProcessState.Exited() {
			return kills, err
		}
		_, _ = fmt.Fprintf(transcript, "--- killed after %s (every process: %t)\n", delay, everything)
		status, err := t.status()
		if started = err == nil; started && status.State != "paused" && status.State != "completed" {
			return kills, fmt.Errorf("a dead run is shown as %s", status.State)
		}
	}
}

type status struct {
	State, Ref string
	Steps      []struct {
		ID, State, Commit string
		Attempts          int
	}
}

func (t Trial) status() (s status, err error) {
	out, err := t.output(t.Program, "status", "--json")
	if err == nil {
		err = json.Unmarshal([]byte(out), &s)
	}
	return s, err
}

func (t Trial) check() error {
	s, err := t.status()
	if err != nil || s.State != "completed" || len(s.Steps) != steps {
		return errors.Join(err, fmt.Errorf("the run ended as %+v", s))
	}
	log, err := t.output("git", "log", "--reverse", "--topo-order", "--grep=^Gatekeeper-Step: ",
		"--format=%H %(trailers:key=Gatekeeper-Step,valueonly,separator=%x20)")
	var problems []error
	var want []string
	for i, step := range s.Steps {
		want = append(want, step.Commit+" "+step.ID)
		if step.Attempts != wantAttempts[i] {
			problems = append(problems, fmt.Errorf("step %d took %d attempts, want %d", i+1, step.Attempts, wantAttempts[i]))
		}
		problems = append(problems, t.checkCommit(step.Commit, i+1))
	}
	if !slices.Equal(strings.Split(log, "\n"), want) {
		problems = append(problems, fmt.Errorf("the steps' commits are\n%s\nwant %q", log, want))
	}
	_, lostErr := t.output("sh", "-c", "git show HEAD:lines.txt > ../lines-kept && ! grep -vxFf ../lines-kept ../lines-written")
	_, dirtyErr := t.output("sh", "-c", "! git status --porcelain | grep .")
	_, lockErr := t.output("sh", "-c", "! find .git -name '*.lock' | grep .")
	_, fsckErr := t.output("git", "fsck", "--no-dangling")
	return errors.Join(append(problems, err, lostErr, dirtyErr, lockErr, fsckErr)...)
}

// checkCommit holds a step's commit to exactly the files that the gate passed.
func (t Trial) checkCommit(commit string, step int) error {
	want := []string{".gatekeeper/config.toml", "lines.txt", "notes.txt", "plan.md", "shared.txt"}
	for i := 1; i <= step; i++ {
		want = append(want, fmt.Sprintf("step%d.txt", i))
		if body, err := t.output("git", "show", commit+":"+want[len(want)-1]); body != "good" {
			return errors.Join(err, fmt.Errorf("step %d's commit has %q in step%d.txt", step, body, i))
		}
	}
	files, err := t.output("git", "ls-tree", "-r", "--name-only", commit)
	if !slices.Equal(strings.Fields(files), want) {
		return errors.Join(err, fmt.Errorf("step %d's commit has the files %q, want %q", step, strings.Fields(files), want))
	}
	patch, err := t.output("git", "show", "--unified=0", "--format=", commit)
	if strings.Contains(patch, "\n+USER") || strings.Contains(patch, "\n-USER") {
		return fmt.Errorf("step %d's commit changes the user's lines:\n%s", step, patch)
	}
	return err
}
