// Package demo makes a small repository with a plan in it, for a first run that needs no account.
package demo

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gatekeeper/internal/config"
	"gatekeeper/internal/git"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/sandbox"
)

// The Go files are named .txt so that they are not built as part of gatekeeper. The folder shell has the
// same project in shell scripts, for a machine with no Go.
//
//go:embed files shell
var files embed.FS

// shellGate is needed since that project has no manifest to detect a gate from.
const shellGate = "\n[[gate]]\nname = \"tests\"\nrun = \"sh check.sh\"\nkind = \"test\"\n"

// Plan is the demo's plan, relative to its repository.
const Plan = "plan.md"

// Demo is a repository that is ready to run.
type Demo struct {
	Repo string
	// Home keeps the demo apart from the user's own store and config.
	Home config.Home

	gates string
}

// scriptConfig has the script beside a repository play the agent, at so many seconds a line.
func scriptConfig(dir, pace string) string {
	return fmt.Sprintf("[agent]\nkind = \"command\"\ncommand = [\"sh\", %q, %q]\n", filepath.Join(dir, "agent.sh"), pace)
}

// Create makes the demo in a new temporary folder. Its agent is the one named, or else a script.
// The script needs no sandbox, so it runs even where there is none.
func Create(ctx context.Context, agent string, noSandbox bool) (Demo, error) {
	settings := ""
	if agent != "" {
		named, err := config.Defaults().AgentNamed(agent)
		if err != nil {
			return Demo{}, err
		}
		settings = fmt.Sprintf("[agent]\nkind = %q\npreset = %q\n", named.Kind, named.Preset)
	}
	if _, err := proc.Find("git", ""); err != nil {
		return Demo{}, fmt.Errorf("the demo is a git repository, but %w; install it", err)
	}
	dir, err := os.MkdirTemp("", "gatekeeper-demo-")
	if err != nil {
		return Demo{}, err
	}
	d := Demo{Repo: filepath.Join(dir, "wordfreq"), Home: config.HomeAt(filepath.Join(dir, "home"))}
	project := "files"
	if _, err := proc.Find("go", ""); err != nil {
		project, d.gates = "shell", shellGate
	}
	settings = cmp.Or(settings, scriptConfig(dir, "0")) + d.gates
	if err := unpack(project, dir); err != nil {
		return d, fmt.Errorf("write the demo: %w", err)
	}
	if err := write(filepath.Join(d.Repo, config.ProjectFile), []byte(settings)); err != nil {
		return d, err
	}
	if _, err := sandbox.Probe(); noSandbox || err != nil && agent == "" {
		if err := write(d.Home.ConfigFile(), []byte("[agent]\nsandbox = false\n")); err != nil {
			return d, err
		}
	}
	return d, d.git(ctx, [][]string{
		{"init", "--quiet", "--template="},
		{"symbolic-ref", "HEAD", string(git.BranchRef("main"))},
		{"config", "user.name", "gatekeeper demo"},
		{"config", "user.email", "demo@example.com"},
		{"config", "commit.gpgsign", "false"},
		{"config", "core.hooksPath", ".git/hooks"},
		{"add", "--all", "--force"},
		{"commit", "--quiet", "--message=Start the project"},
	}...)
}

// PrepareToBeWatched slows the script to a pace that a person can follow, and adds a second plan
// for them to start.
func (d Demo) PrepareToBeWatched(ctx context.Context) error {
	second, _ := files.ReadFile("files/docs-plan.md")
	paced := scriptConfig(filepath.Dir(d.Repo), "1") + d.gates
	if err := errors.Join(write(filepath.Join(d.Repo, "plans", "docs.md"), second), write(filepath.Join(d.Repo, config.ProjectFile), []byte(paced))); err != nil {
		return err
	}
	return d.git(ctx, []string{"add", "--all", "--force"}, []string{"commit", "--quiet", "--amend", "--no-edit"})
}

func (d Demo) git(ctx context.Context, commands ...[]string) error {
	repo := &git.Repo{Root: d.Repo}
	for _, args := range commands {
		if _, err := repo.Run(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

func unpack(project, dir string) error {
	script, _ := files.ReadFile("files/agent.sh")
	if err := write(filepath.Join(dir, "agent.sh"), script); err != nil {
		return err
	}
	return fs.WalkDir(files, project, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := files.ReadFile(name)
		if err != nil {
			return err
		}
		return write(filepath.Join(dir, strings.TrimSuffix(strings.TrimPrefix(name, project+"/"), ".txt")), data)
	})
}

func write(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}
