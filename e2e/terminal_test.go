package e2e

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// terminal is a shell in tmux, on a server of the test's own.
type terminal struct{ *project }

func newTerminal(t *testing.T, files map[string]string) terminal {
	need(t, "tmux")
	t.Parallel()
	term := terminal{newProject(t, files)}
	term.tmux("new-session", "-d", "-x", "100", "-y", "40", "env PS1='ready> ' sh")
	t.Cleanup(func() {
		cmd := exec.Command("tmux", "-S", "../tmux", "kill-server")
		cmd.Dir = term.dir
		_ = cmd.Run()
	})
	term.shows("ready>")
	return term
}

func (term terminal) tmux(args ...string) string {
	term.Helper()
	out, err := term.command("tmux", append([]string{"-u", "-S", "../tmux"}, args...)...).CombinedOutput()
	if err != nil {
		term.Fatalf("tmux %q: %v\n%s", args, err, out)
	}
	return string(out)
}

func (term terminal) enter(line string) { term.tmux("send-keys", line, "Enter") }

func (term terminal) shows(pattern string) {
	term.Helper()
	var screen string
	defer func() {
		if term.Failed() {
			term.Log(screen)
		}
	}()
	term.eventually("the screen shows "+pattern, func() bool {
		screen = regexp.MustCompile(`(?m) +$`).ReplaceAllString(term.tmux("capture-pane", "-p", "-J", "-S", "-100"), "")
		return regexp.MustCompile("(?m)" + pattern).MatchString(screen)
	})
}

func TestTerminalPicksAPlanAndShowsItLive(t *testing.T) {
	term := newTerminal(t, map[string]string{
		"docs/plans/other.md": oneStepPlan,
		configFile: commandAgent(`touch step$GATEKEEPER_STEP.txt; printf '\033]2;hijacked\007thinking hard\n'; [ $GATEKEEPER_STEP = 1 ] || [ -e $WORK/go ] || sleep 300`) +
			"[[gate]]\nname = \"unit\"\nrun = \"test -e step1.txt\"\n",
	})
	term.enter("gatekeeper run; echo exit $?")
	term.shows(`(?s)1\. docs/plans/other.md +1 step.*2\. plan.md +3 steps, 0/3 complete.*Which plan`)
	term.enter("2")
	term.shows(`(?s)unit failed.*Go on with red gates\?`)
	term.enter("n")
	term.shows("exit 3")

	term.enter("gatekeeper resume; echo exit $?")
	term.shows(`(?s)Resuming.*Go on with red gates\?`)
	term.enter("y")
	term.shows(`(?s)✓ 1\. One +\w{8} · [\d.]+s\n. 2\. Two +attempt 1/3 · [\d.]+s\n +thinking hard\n· 3\. Three\s+1/3 steps`)
	if title := term.tmux("display-message", "-p", "#{pane_title}"); strings.Contains(title, "hijacked") {
		t.Error("the agent's escape sequence reached the terminal")
	}
	term.tmux("send-keys", "C-c")
	term.shows(`(?s)Run paused: the run was interrupted.*gatekeeper resume.*ready>`)

	term.write("../go", "")
	term.enter("clear; NO_COLOR=1 gatekeeper resume")
	term.shows(`(?s)Step 2/3: Two \(attempt 1/3\).*Plan complete`)
	if styled := term.tmux("capture-pane", "-p", "-e"); strings.Contains(styled, "\x1b[3") {
		t.Errorf("colour under NO_COLOR:\n%q", styled)
	}
}
