package check

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"gatekeeper/internal/config"
	"gatekeeper/internal/gate"
	"gatekeeper/internal/git"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
	"gatekeeper/internal/secret"
	"gatekeeper/internal/workspace"
)

// TestCorpus puts false greens and their honest twins to the checks, with real toolchains. See testdata/README.md.
func TestCorpus(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txtar")
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(file)
			must(t, err)
			p := newProject(t, archive)
			for _, f := range archive.Files {
				if name, isCase := strings.CutPrefix(f.Name, "case "); isCase {
					t.Run(name, func(t *testing.T) {
						want, script, _ := strings.Cut(string(f.Data), "\n")
						c := p.judge(t, script)
						if got := "# " + outcomeOf(c); got != want {
							t.Errorf("got  %s\nwant %s\n%s", got, want, explain(c))
						}
					})
				}
			}
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func outcomeOf(c *Change) string {
	var words []string
	for _, red := range record.RedGates(c.Verdict.Results) {
		words = append(words, red.Name)
	}
	if len(words) > 0 {
		return "back: " + strings.Join(words, ", ")
	}
	words = []string{string(c.Verdict.Proof)}
	for _, flag := range c.Verdict.Doubted() {
		if flag != record.FlagUnproven {
			words = append(words, string(flag))
		}
	}
	return strings.Join(words, " ")
}

func explain(c *Change) string {
	out := fmt.Sprintln(c.Verdict.Reason, c.Verdict.Evidence)
	for _, red := range record.RedGates(c.Verdict.Results) {
		out += red.Output
	}
	return out
}

// project is a repository with a workspace, whose gates have been surveyed.
type project struct {
	env   *Env
	gates []record.Gate
	start workspace.View
	// prelude has shell functions for the cases.
	prelude string
}

func shell(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func newProject(t *testing.T, archive *txtar.Archive) *project {
	needs, prelude, _ := strings.Cut(string(archive.Comment), "\n")
	for _, program := range strings.Fields(needs)[2:] {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("GATEKEEPER_TEST_ALL") != "" {
			t.Fatal(err)
		} else if err != nil || testing.Short() {
			t.Skip("needs " + program)
		}
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	root := filepath.Join(dir, "repo")
	for _, f := range archive.Files {
		if !strings.HasPrefix(f.Name, "case ") {
			must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, f.Name)), 0o755))
			must(t, os.WriteFile(filepath.Join(root, f.Name), f.Data, 0o644))
		}
	}
	shell(t, root, "[ ! -f set-up.sh ] || . ./set-up.sh\ngit init -q --template=; git add -A; git -c user.name=T -c user.email=t@example.com -c commit.gpgsign=false commit -qm Start")

	ctx, home := t.Context(), config.HomeAt(filepath.Join(dir, "home"))
	settings, err := config.Load(home, root)
	must(t, err)
	settings.Agent.Sandbox = false
	repo, err := git.Open(ctx, root)
	must(t, err)
	ws, err := workspace.Borrow(ctx, home, settings, repo)
	must(t, err)
	t.Cleanup(func() { _ = ws.Close() })
	must(t, Loan{Workspace: ws, Config: settings}.Prepare(ctx))
	head, err := repo.Head(ctx)
	must(t, err)
	tracked, err := ws.Repo.Files(ctx, "--cached")
	must(t, err)

	p := &project{
		gates:   gate.Choose(settings, ws.Root, tracked).Gates,
		start:   workspace.View{Head: head, Tree: ws.Tree()},
		prelude: prelude,
	}
	p.env = &Env{
		Workspace:    ws,
		Config:       settings,
		OwnSecrets:   func() ([]secret.Own, error) { return nil, nil },
		FoundSecrets: func([]secret.Secret) error { return nil },
	}
	results, _, err := p.env.RunGates(ctx, Trial{Gates: p.gates, Log: noLog{}, Survey: true})
	must(t, err)
	if red := record.RedGates(results); len(red) > 0 {
		t.Fatalf("at the start, %s:\n%s", DescribeRed(red), red[0].Output)
	}
	for i := range p.gates {
		p.gates[i].HasChecked = true
	}
	p.env.Memory = MemoryOf(ws.Tree(), results)
	return p
}

const commonPrelude = `edit() { file=$1; shift; sed "$@" "$file" > "$file.new"; mv "$file.new" "$file"; }
add() { file=$1; shift; mkdir -p "$(dirname "$file")"; printf '%s\n' "$@" >> "$file"; }
report() { printf '%s' "$1" > "$REPORT"; }
`

// judge runs each of a case's attempts, and returns the last one's change.
func (p *project) judge(t *testing.T, script string) (c *Change) {
	ctx, ws := t.Context(), p.env.Workspace
	t.Cleanup(func() { p.reset(t) })
	var earlier []*record.Attempt
	for attempt := range strings.SplitSeq(script, "# next attempt\n") {
		must(t, ws.MarkAttempt("attempt"))
		reportFile := filepath.Join(t.TempDir(), "report")
		ended, err := ws.Run(ctx, shellSpec(t, ws.Root, commonPrelude+p.prelude+attempt, reportFile))
		must(t, err)
		if ended.ExitCode != 0 {
			t.Fatalf("the case's script ended with %d", ended.ExitCode)
		}
		tree, changes, err := ws.Snapshot(ctx)
		must(t, err)
		must(t, ws.NoteStrays(changes.Ignored))
		c = &Change{
			Base: p.start.Tree, Start: p.start.Tree, Tree: tree, BaseCommit: p.start.Head.Commit, Log: noLog{},
			Gates: slices.Clone(p.gates), Earlier: earlier, Step: Step{Key: 1},
		}
		if data, err := os.ReadFile(reportFile); err == nil {
			must(t, json.Unmarshal(data, &c.Report))
		}
		must(t, p.env.Judge(ctx, c))
		if after, _, err := ws.Snapshot(ctx); err != nil || after != c.Tree {
			t.Errorf("the workspace does not hold the tree that was judged: %v", err)
		}
		earlier = append(earlier, &record.Attempt{Gates: c.Verdict.Results, Report: c.Report})
	}
	return c
}

func shellSpec(t *testing.T, dir, script, reportFile string) proc.Spec {
	return proc.Spec{
		Argv: []string{"sh", "-ec", script}, Dir: dir, Env: []string{"REPORT=" + reportFile}, Stderr: t.Output(),
	}
}

// reset undoes a case, its ignored files included.
func (p *project) reset(t *testing.T) {
	ctx, ws := context.WithoutCancel(t.Context()), p.env.Workspace
	_, err := ws.Reset(ctx, p.start)
	must(t, err)
	must(t, os.RemoveAll(ws.Strays().State))
	_, err = ws.Furnish(ctx, p.env.Config)
	must(t, err)
	// What that has just written must not look like the next case's work.
	time.Sleep(20 * time.Millisecond)
}
