package sandbox

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"gatekeeper/internal/proc"
)

func TestExitCodesAndStreamsPassThrough(t *testing.T) {
	forEachBackend(t, func(w *world) {
		for line, want := range map[string]int{"exit 7": 7, "kill -TERM $$": 143, "no-such-program": 127} {
			end, err := w.sandbox().Run(w.Context(), proc.Spec{Argv: proc.Shell(line), Dir: w.Workspace})
			if err != nil || end.ExitCode != want {
				w.Errorf("%s: got %+v, %v", line, end, err)
			}
		}
		var out strings.Builder
		_, err := w.sandbox().Run(w.Context(), proc.Spec{
			Argv: []string{
				"sh", "-c", `cat; printf '%s|' "$@" "$GIVEN_TOKEN" "$PWD"; test -e /dev/fd/3 && echo leaked`, "sh", "--", "",
			},
			Dir:    w.Workspace,
			Stdin:  strings.NewReader("in|"),
			Stdout: &out,
			Env:    []string{"GIVEN_TOKEN=kept"},
		})
		if want := "in|--||kept|" + w.Workspace + "|"; err != nil || out.String() != want {
			w.Errorf("got %q, %v; want %q", &out, err, want)
		}
	})
}

func TestAProgramThatCannotStartIsNoExitCode(t *testing.T) {
	forEachBackend(t, func(w *world) {
		programs := []string{"no-such-program"}
		if w.Backend != (seatbelt{}) { // Its own program reports these, and exits with a code.
			programs = append(programs, "./missing", "./file")
		}
		for _, program := range programs {
			_, err := w.sandbox().Run(w.Context(), proc.Spec{Argv: []string{program}, Dir: w.Workspace})
			if failed, ok := errors.AsType[*proc.StartError](err); !ok || failed.Program != program {
				w.Errorf("%s: got %v", program, err)
			}
		}
	})
}

func TestAnInterruptArrivesAndNothingIsLeftRunning(t *testing.T) {
	forEachBackend(t, func(w *world) {
		w.need("perl", "ps")
		const daemon = `perl -MPOSIX -e 'exit if fork; setsid; open F, ">pid"; print F $$; close F; open F, ">ready"; sleep 300' &`
		ctx, interrupt := context.WithCancel(w.Context())
		go func() {
			for ctx.Err() == nil && !exists(filepath.Join(w.Workspace, "ready")) {
				time.Sleep(5 * time.Millisecond)
			}
			interrupt()
		}()
		end, err := w.sandbox().Run(ctx, proc.Spec{
			Argv: proc.Shell("trap 'exit 9' INT; " + daemon + " while :; do sleep 0.05; done"), Dir: w.Workspace,
		})
		if err != nil || end.Ending != proc.Cancelled || end.ExitCode != 9 {
			w.Errorf("got %+v, %v", end, err)
		}
		w.asUser("pid=$(cat " + w.Workspace + "/pid); ! ps -o stat= -p $pid | grep -v Z")
	})
}

func TestAStoppedProcessContinues(t *testing.T) {
	forEachBackend(t, func(w *world) {
		w.need("ps")
		w.allows("(until ps -o stat= -p $$ | grep -q T; do sleep 0.01; done; kill -CONT $$) & kill -STOP $$")
	})
}

// Root needs no user namespace, so it would test only half of the code.
func TestUnprivileged(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests have run without privileges")
	}
	if testing.Short() {
		t.Skip("it starts all the other tests again")
	}
	t.Parallel()
	const nobody = 65534
	w := newWorld(t, nil)
	self, _ := os.Executable()
	w.asUser("cp " + self + " $TOP/tests; chmod 755 $TOP $TOP/tests")
	cmd := exec.Command(w.path("tests"), "-test.skip=TestOrdinaryWork(Adds|InMaven)")
	cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/bin:/bin", "GATEKEEPER_TEST_ALL=" + os.Getenv("GATEKEEPER_TEST_ALL")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
