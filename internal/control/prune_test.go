package control

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"gatekeeper/internal/config"
	"gatekeeper/internal/record"
	"gatekeeper/internal/store"
)

func TestPruningSparesTheLatestRunsAndEveryOnlyCopy(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	shell := func(script string) string {
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.Output()
		must(err)
		return strings.Join(strings.Fields(string(out)), " ")
	}
	shell("git init -q --template=; git config user.name T; git config user.email t@example.com")
	p, err := Open(t.Context(), config.HomeAt(t.TempDir()), dir)
	must(err)
	defer p.Close()
	for i, state := range []record.RunState{record.RunCompleted, record.RunPaused, record.RunCompleted} {
		id := fmt.Sprint("run", i)
		r := &record.Run{ID: id, Origin: p.Repo.Root, Clone: p.clone, State: state, UpdatedAt: time.Unix(int64(i+1), 0)}
		must(p.Store.Save(t.Context(), r, store.Change{
			Steps:  []*record.Step{{Key: 1, ID: "one", Position: 1, State: record.StepCompleted}},
			Events: []record.Event{{Kind: record.EventAgentText, Text: "Hello"}, record.Notice("Done")},
		}))
		must(os.MkdirAll(p.Home.LogDir(id), 0o700))
		shell(`git commit -q --allow-empty -m One -m "Gatekeeper-Plan: plan.md
Gatekeeper-Step: one
Gatekeeper-Run: ` + id + `"
			for name in attempt-1 by-hand-1; do git update-ref refs/gatekeeper/` + id + `/step-1/$name HEAD; done`)
	}

	must(p.prune(t.Context(), 1, 1))
	got := shell("git for-each-ref --format='%(refname:lstrip=2)' refs/gatekeeper | sed s,step-1/,,")
	if want := "run0/by-hand-1 run1/attempt-1 run1/by-hand-1 run2/attempt-1 run2/by-hand-1"; got != want {
		t.Errorf("the refs are %s", got)
	}
	for id, kept := range map[string]bool{"run0": false, "run1": true, "run2": true} {
		if Exists(p.Home.LogDir(id)) != kept {
			t.Errorf("%s should have its logs: %t", id, kept)
		}
	}
}
