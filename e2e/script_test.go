package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"gatekeeper/e2e/crash"
)

// patience bounds every wait for an event, so that a hang fails instead of stalling the suite.
const patience = 90 * time.Second

// TestScripts runs testdata/*/*.txtar. testdata/README.md describes the commands that they use.
func TestScripts(t *testing.T) {
	t.Parallel()
	pattern := "testdata/loop/commits_each_step.txtar"
	if !testing.Short() {
		need(t, "git")
		pattern = "testdata/*/*.txtar"
	}
	files, err := filepath.Glob(pattern)
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Files: files, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			vars, err := isolatedEnv(env.WorkDir)
			env.Vars = append(env.Vars, vars...)
			env.Values[skipperKey{}] = env.T()
			env.Values[backgroundKey{}] = map[string]*background{}
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"newrepo": newRepo, "gate": addGate, "config": addConfig, "append": appendLine, "sh": shell, "needs": needs,
			"exits": exits, "start": start, "finish": finish, "signal": sendSignal, "crash": crashRun,
			"await": await, "gone": gone, "alive": alive,
			"state": state, "calls": calls, "subjects": subjects, "cleantree": cleanTree, "capture": capture,
			"workspace": findWorkspace, "fix": fixByHand,
		},
	})
}

type (
	skipperKey    struct{}
	backgroundKey struct{}
)

const defaultPlan = `# Three files

Each step adds one file.

## Step 1: One
Write step1.txt.

## Step 2: Two
Write step2.txt.

## Step 3: Three
Write step3.txt.
`

// agentScript records each call and its brief, then does what the script's own agent.sh says.
const agentScript = `if [ "$GATEKEEPER_ROLE" != implement -a -e "$WORK/adviser.sh" ]; then
	role=$GATEKEEPER_ROLE
	echo $role >> "$WORK/asked"
	asked=$(grep -c $role "$WORK/asked")
	cat > "$WORK/$role$asked"
	answer() { printf '%s' "$1" > "$GATEKEEPER_REPORT"; exit; }
	[ $role != review ] || answer '{"verdict": "pass"}'
	. "$WORK/adviser.sh"
	exit
fi
step=$GATEKEEPER_STEP attempt=$GATEKEEPER_ATTEMPT
echo "$step.$attempt" >> "$WORK/calls"
call=$(grep -c . "$WORK/calls")
cat > "$WORK/brief$call"
work() { echo "step $step" > "step$step.txt"; }
report() { printf '%s' "$1" > "$GATEKEEPER_REPORT"; }
hang() { echo $$ > "$WORK/agent.pid"; touch "$WORK/hanging"; exec sleep 300; }
hold() { touch "$WORK/holding"; while [ ! -e "$WORK/release" ]; do sleep 0.02; done; }
if [ -e "$WORK/agent.sh" ]; then . "$WORK/agent.sh"; else work; fi
`

func newRepo(ts *testscript.TestScript, _ bool, args []string) {
	work := ts.Getenv("WORK")
	repo := filepath.Join(work, "repo")
	ts.Check(os.MkdirAll(repo, 0o755))
	ts.Check(os.WriteFile(filepath.Join(work, "run-agent.sh"), []byte(agentScript), 0o644))
	if _, err := os.Stat(filepath.Join(repo, "plan.md")); err != nil {
		ts.Check(os.WriteFile(filepath.Join(repo, "plan.md"), []byte(defaultPlan), 0o644))
	}
	ts.Check(os.MkdirAll(ts.Getenv("GATEKEEPER_HOME"), 0o755))
	agent := fmt.Sprintf("[agent]\nkind = \"command\"\ncommand = [\"sh\", %q]\n", filepath.Join(work, "run-agent.sh"))
	if slices.Contains(args, "-unconfined") {
		agent += "sandbox = false\n"
	}
	ts.Check(os.WriteFile(filepath.Join(ts.Getenv("GATEKEEPER_HOME"), "config.toml"), []byte(agent), 0o644))
	ts.Check(ts.Chdir(repo))
	ts.Check(ts.Exec("git", "init", "--quiet"))
	if !slices.Contains(args, "-unborn") {
		ts.Check(ts.Exec("sh", "-c", "git add --all && git commit --quiet --message=Start"))
	}
}

func appendTo(ts *testscript.TestScript, name string, lines ...string) {
	path := ts.MkAbs(name)
	ts.Check(os.MkdirAll(filepath.Dir(path), 0o755))
	old, _ := os.ReadFile(path)
	ts.Check(os.WriteFile(path, append(old, strings.Join(lines, "\n")+"\n"...), 0o644))
}

func appendLine(ts *testscript.TestScript, _ bool, args []string) { appendTo(ts, args[0], args[1:]...) }

func addConfig(ts *testscript.TestScript, _ bool, args []string) {
	appendTo(ts, ".gatekeeper/config.toml", args...)
}

func addGate(ts *testscript.TestScript, _ bool, args []string) {
	addConfig(ts, false, append([]string{"[[gate]]", fmt.Sprintf("name = %q\nrun = %q", args[0], args[1])}, args[2:]...))
}

func shell(ts *testscript.TestScript, neg bool, args []string) {
	if err := ts.Exec("sh", "-ec", args[0]); (err != nil) != neg {
		ts.Fatalf("shell line ended with: %v", err)
	}
}

func needs(ts *testscript.TestScript, _ bool, args []string) {
	t := ts.Value(skipperKey{}).(skipper)
	if args[0] != "-sh" {
		need(t, args...)
	} else if err := ts.Exec("sh", "-ec", args[1]); err != nil {
		unavailable(t, "this machine cannot run: "+args[1])
	}
}

func codeOf(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	} else if err != nil {
		return -2
	}
	return 0
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	if err := ts.Exec("gatekeeper", args[1:]...); strconv.Itoa(codeOf(err)) != args[0] {
		ts.Fatalf("want exit code %s, got %d (%v)", args[0], codeOf(err), err)
	}
}

// background is a gatekeeper command that runs beside the script.
type background struct {
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
	done           chan struct{}
}

// named splits off an optional "-NAME", which tells several background commands apart.
func named(ts *testscript.TestScript, args []string) (map[string]*background, string, []string) {
	all := ts.Value(backgroundKey{}).(map[string]*background)
	if len(args) > 0 && strings.HasPrefix(args[0], "-") {
		return all, args[0], args[1:]
	}
	return all, "", args
}

func start(ts *testscript.TestScript, _ bool, args []string) {
	all, name, args := named(ts, args)
	b := &background{cmd: exec.Command("gatekeeper", args...), done: make(chan struct{})}
	env, err := isolatedEnv(ts.Getenv("WORK"))
	ts.Check(err)
	b.cmd.Dir, b.cmd.Env, b.cmd.Stdout, b.cmd.Stderr = ts.MkAbs("."), env, &b.stdout, &b.stderr
	ts.Check(b.cmd.Start())
	go func() {
		_ = b.cmd.Wait()
		close(b.done)
	}()
	all[name] = b
	ts.Defer(func() {
		_ = b.cmd.Process.Kill()
		<-b.done
	})
}

func (b *background) wait(ts *testscript.TestScript) {
	select {
	case <-b.done:
	case <-time.After(patience):
		ts.Fatalf("the command did not end")
	}
	_, _ = ts.Stdout().Write(b.stdout.Bytes())
	_, _ = ts.Stderr().Write(b.stderr.Bytes())
}

func finish(ts *testscript.TestScript, _ bool, args []string) {
	all, name, args := named(ts, args)
	all[name].wait(ts)
	if got := strconv.Itoa(all[name].cmd.ProcessState.ExitCode()); got != args[0] {
		ts.Fatalf("want exit code %s, got %s", args[0], got)
	}
}

func sendSignal(ts *testscript.TestScript, _ bool, args []string) {
	all, name, args := named(ts, args)
	signals := map[string]syscall.Signal{"INT": syscall.SIGINT, "TERM": syscall.SIGTERM, "HUP": syscall.SIGHUP}
	ts.Check(all[name].cmd.Process.Signal(signals[args[0]]))
}

// crashRun kills the background run. With "watchdog" its watchdog dies first, which leaves the
// agent an orphan; with "all" every process dies at once, as in a power cut.
func crashRun(ts *testscript.TestScript, _ bool, args []string) {
	all, name, args := named(ts, args)
	pid := all[name].cmd.Process.Pid
	switch strings.Join(args, "") {
	case "all":
		crash.KillTree(pid, "")
	case "watchdog":
		crash.KillTree(pid, " watchdog ")
	default:
		ts.Check(all[name].cmd.Process.Kill())
	}
	all[name].wait(ts)
	ts.Check(os.RemoveAll(filepath.Join(ts.Getenv("WORK"), "hanging")))
}

func eventually(ts *testscript.TestScript, what string, holds func() bool) {
	for began := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > patience {
			ts.Fatalf("gave up waiting until %s", what)
		}
	}
}

func await(ts *testscript.TestScript, _ bool, args []string) {
	eventually(ts, args[0]+" exists", func() bool {
		_, err := os.Stat(filepath.Join(ts.Getenv("WORK"), args[0]))
		return err == nil
	})
}

func isRunning(ts *testscript.TestScript, pidFile string) bool {
	pid := strings.TrimSpace(ts.ReadFile(filepath.Join(ts.Getenv("WORK"), pidFile)))
	out, _ := exec.Command("ps", "-o", "stat=", "-p", pid).Output()
	return len(bytes.TrimSpace(out)) > 0 && !bytes.Contains(out, []byte("Z"))
}

func gone(ts *testscript.TestScript, _ bool, args []string) {
	eventually(ts, "the process in "+args[0]+" has ended", func() bool { return !isRunning(ts, args[0]) })
}

func alive(ts *testscript.TestScript, neg bool, args []string) {
	if isRunning(ts, args[0]) == neg {
		ts.Fatalf("the process in %s is running: %t", args[0], neg)
	}
}

func same(ts *testscript.TestScript, what string, got, want []string) {
	if !slices.Equal(got, want) {
		ts.Fatalf("%s: got %q, want %q", what, got, want)
	}
}

func state(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("gatekeeper", "status", "--json"))
	var status struct {
		State string
		Steps []struct {
			State    string
			Attempts int
		}
	}
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &status))
	got := []string{status.State}
	for i, step := range status.Steps {
		if i+1 < len(args) && strings.Contains(args[i+1], "/") {
			step.State += "/" + strconv.Itoa(step.Attempts)
		}
		got = append(got, step.State)
	}
	same(ts, "the run and its steps", got, args)
}

func calls(ts *testscript.TestScript, _ bool, args []string) {
	log, _ := os.ReadFile(filepath.Join(ts.Getenv("WORK"), "calls"))
	same(ts, "calls of the agent", strings.Fields(string(log)), args)
}

func subjects(ts *testscript.TestScript, _ bool, args []string) {
	_, revision, args := named(ts, args)
	ts.Check(ts.Exec("git", "log", "--reverse", "--topo-order", "--format=%s",
		cmp.Or(strings.TrimPrefix(revision, "-"), "HEAD"), "--"))
	same(ts, "commits", strings.Split(strings.TrimSpace(ts.ReadFile("stdout")), "\n"), args)
}

func cleanTree(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("git", "status", "--porcelain", "--", ":/", ":/!.gatekeeper"))
	same(ts, "uncommitted changes", strings.Fields(ts.ReadFile("stdout")), nil)
}

func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout") + ts.ReadFile("stderr"))
	if match == nil {
		ts.Fatalf("no match for %s", args[1])
	}
	ts.Setenv(args[0], match[len(match)-1])
}

// findWorkspace sets $WS to the workspace of the latest run, or of the one that is named.
func findWorkspace(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("gatekeeper", append([]string{"status", "--json"}, args...)...))
	var status struct{ Workspace string }
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &status))
	if status.Workspace == "" {
		ts.Fatalf("the run has no workspace")
	}
	ts.Setenv("WS", status.Workspace)
}

func fixByHand(ts *testscript.TestScript, neg bool, args []string) {
	findWorkspace(ts, false, nil)
	shell(ts, neg, []string{`cd "$WS"; ` + args[0]})
}
