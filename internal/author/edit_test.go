package author

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gatekeeper/internal/config"
	"gatekeeper/internal/control"
	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
)

// folderProject is enough of a project for what only reads and writes plan files.
func folderProject(t *testing.T, source string) (p Editor, file string) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	file = filepath.Join(root, "plan.md")
	if err := os.WriteFile(file, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	project := &control.Project{Repo: &git.Repo{Root: root}, Dir: root}
	project.Home = config.HomeAt(t.TempDir())
	return NewEditor(project), file
}

func TestEditsAreSavedOnlyOverTheVersionThatWasOpened(t *testing.T) {
	const source = "\ufeff# T\r\n## Step 1: A\r\na\r\n## Notes\r\nGate: `make`\r\n"
	p, file := folderProject(t, source)
	holds := func(want string) {
		t.Helper()
		if got, _ := os.ReadFile(file); string(got) != want {
			t.Fatalf("the file has %q, want %q", got, want)
		}
	}
	opened, err := p.OpenPlan("plan.md")
	if err != nil {
		t.Fatal(err)
	}
	request := EditRequest{
		Path:    "plan.md",
		Version: opened.Version,
		Edits:   []plan.Edit{{Action: plan.AddStep, To: 2, Form: plan.Form{Title: "B"}}},
	}
	preview, err := p.PreviewEdits(request)
	if err != nil || len(preview.Steps[0].Remarks) != 0 || len(preview.Steps[1].Remarks) != 1 ||
		preview.Steps[1].Remarks[0].Kind != plan.RemarkEmpty || len(preview.Remarks) != 1 {
		t.Fatalf("%v: %+v", err, preview)
	}
	holds(source)

	saved, err := p.SaveEdits(request)
	if err != nil || saved.Version == opened.Version {
		t.Fatalf("%v: %+v", err, saved)
	}
	edited := strings.Replace(source, "a\r\n", "a\r\n\r\n## Step 2: B\r\n", 1)
	holds(edited)
	if _, err := p.SaveEdits(request); !errors.Is(err, ErrChangedOnDisk) {
		t.Errorf("a second save of the old version: %v", err)
	}
	holds(edited)

	request.Version = saved.Version
	if err := os.Remove(file); err != nil {
		t.Fatal(err)
	}
	if _, err := p.SaveEdits(request); !errors.Is(err, ErrChangedOnDisk) {
		t.Errorf("a save of a deleted plan: %v", err)
	}
}

func TestOnlyMarkdownInTheCheckoutIsWritten(t *testing.T) {
	const source = "## Step 1: A\na\n"
	p, _ := folderProject(t, source)
	_, outside := folderProject(t, source)
	if err := os.Symlink(filepath.Dir(outside), filepath.Join(p.Repo.Root, "link")); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{outside, "../new.md", "link/plan.md", "link/deep/new.md", "Makefile"} {
		_, openErr := p.OpenPlan(name)
		for _, err := range []error{openErr, NewWriter(p.Project).SaveNew(Unsaved{Name: name, Text: source})} {
			if err == nil || !strings.Contains(err.Error(), "not a markdown file in this checkout") {
				t.Errorf("%s: got %v", name, err)
			}
		}
	}
}
