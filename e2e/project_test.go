package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"gatekeeper/e2e/poll"
	"gatekeeper/internal/summary"
)

// project is a repository for a test that needs more than a script can do.
type project struct {
	*testing.T
	work, dir string
	env       []string
}

// newProject commits the files, with the default plan unless they have another.
func newProject(t *testing.T, files map[string]string) *project {
	need(t, "git")
	work, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	p := &project{T: t, work: work, dir: filepath.Join(work, "repo")}
	if p.env, err = isolatedEnv(work); err != nil {
		t.Fatal(err)
	}
	p.write("plan.md", defaultPlan)
	for name, body := range files {
		p.write(name, body)
	}
	p.sh("git init --quiet && git add --all && git commit --quiet --message=Start")
	return p
}

// commandAgent is a config whose agent is a shell line.
func commandAgent(line string) string {
	argv, _ := json.Marshal([]string{"sh", "-c", line})
	return "[agent]\nkind = \"command\"\ncommand = " + string(argv) + "\n"
}

func (p *project) write(name, body string) {
	path := filepath.Join(p.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		p.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(body), 0o755); err != nil {
		p.Fatal(err)
	}
}

func (p *project) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.Context(), program, args...)
	cmd.Dir, cmd.Env = p.dir, p.env
	return cmd
}

func (p *project) sh(line string) string {
	p.Helper()
	out, err := p.command("sh", "-ec", line).CombinedOutput()
	if err != nil {
		p.Fatalf("%s: %v\n%s", line, err, out)
	}
	return string(out)
}

// exits runs gatekeeper, and returns both of its streams.
func (p *project) exits(want int, args ...string) string {
	p.Helper()
	out, err := p.command("gatekeeper", args...).CombinedOutput()
	if codeOf(err) != want {
		p.Fatalf("gatekeeper %s: want exit code %d, got %v\n%s", strings.Join(args, " "), want, err, out)
	}
	return string(out)
}

func (p *project) summary() (s summary.Summary) {
	p.Helper()
	if err := json.Unmarshal([]byte(p.exits(0, "summary", "--json")), &s); err != nil {
		p.Fatal(err)
	}
	return s
}

func (p *project) matches(text string, patterns ...string) {
	p.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
			p.Errorf("no match for %q in:\n%s", pattern, text)
		}
	}
}

func (p *project) eventually(what string, holds func() bool) {
	p.Helper()
	for began := time.Now(); !holds(); poll.Rest(began) {
		if time.Since(began) > patience {
			p.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (p *project) has(name string) bool {
	_, err := os.Stat(filepath.Join(p.dir, name))
	return err == nil
}
