package progress

import (
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"gatekeeper/internal/checkpoint"
	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/record"
)

func TestUpdateCheckpointKeepsOnlyThisPlansCurrent(t *testing.T) {
	dir := t.TempDir()
	if err := exec.Command("git", "init", "--quiet", dir).Run(); err != nil {
		t.Fatal(err)
	}
	repo, err := git.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	parsed, _ := plan.Parse("## Step 1: A\n## Step 2: B\n## Step 3: C\n", "new.md")
	steps := []*record.Step{
		{Position: 1, State: record.StepCompleted},
		{Position: 2, State: record.StepSkipped}, {Position: 3, State: record.StepPending},
	}
	read := func(name string) string {
		source, _, _ := checkpoint.ReadText(repo.Root, name)
		return source
	}
	update := func(source string) (string, error) {
		if source != "" {
			_ = checkpoint.WriteText(repo.Root, checkpoint.File, source)
		}
		return UpdateCheckpoint(t.Context(), repo, Query{Name: "new.md", FormerName: "old.md", Plan: parsed}, steps)
	}

	for _, source := range []string{"", `{"plan_file": "other.md"}`, "{"} {
		written, err := update(source)
		if _, damaged := errors.AsType[*checkpoint.DamagedError](err); written != "" || read(checkpoint.File) != source ||
			damaged != (source == "{") {
			t.Errorf("%q became %q: %v", source, read(checkpoint.File), err)
		}
	}

	const claimed = `{"plan_file": "old.md", "created_at": "then", "completed_tasks": [3, "odds and ends"], "notes": "mine", "extra": 1}`
	written, err := update(claimed)
	const want = `"completed_tasks": [ "Step 1: A", "odds and ends" ], "current_task": "Step 3: C", "execution_mode": null, "phase_name": "", "notes": "mine", "extra": 1`
	if err != nil || written != read(checkpoint.File) ||
		!strings.Contains(strings.Join(strings.Fields(written), " "), want) ||
		read(checkpoint.Prefix+".replaced.json.bak") != claimed {
		t.Fatalf("got %s, %v", written, err)
	}
	c, _ := checkpoint.Parse(written, checkpoint.File)
	if claim, err := ClaimOf(t.Context(), repo, c, "new.md", parsed); err != nil || !slices.Equal(claim.Done, []int{1}) ||
		len(claim.Unmatched) != 1 || c.CreatedAt != "then" {
		t.Errorf("got %+v, %v from %s", claim, err, written)
	}
	if again, err := update(""); again != "" || err != nil {
		t.Errorf("with nothing new, it wrote %s: %v", again, err)
	}
	steps[2].State = record.StepCompleted
	if last, _ := update(""); !strings.Contains(last, `"phase": "review"`) {
		t.Errorf("got %s", last)
	}
}
