package checkpoint

import "testing"

func TestKeyIsSafeInAFileName(t *testing.T) {
	for name, want := range map[string]string{
		"Phase 4 - X": "phase4", "PHASE-4.1b: Y": "phase4.1b", "Urgent fix": "urgentfix",
		"../../etc": "etc", "阶段 2": "阶段2", "!": "phase",
	} {
		if got := Key(name); got != want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}

func TestParseRefusesWhatIsNotACheckpoint(t *testing.T) {
	for _, source := range []string{"", "null", "[]", "{}", `{"plan_file": 1}`, `{"plan_file": "a", "completed_tasks": 3}`, `{"plan_file": "a"} x`} {
		if _, err := Parse(source, File); err == nil {
			t.Errorf("%q was accepted", source)
		}
	}
}

func FuzzCheckpointSurvivesBeingWritten(f *testing.F) {
	f.Add(`{"plan_file": "a", "completed_tasks": [1, "b", {"id": 2}, null], "current_task": 3, "notes": ["x"], "z": {"y": 1e999}}`)
	f.Add(`{"plan_file": "a", "completed_tasks": "Tasks 1-3"}`)
	f.Fuzz(func(t *testing.T, source string) {
		c, err := Parse(source, File)
		if err != nil {
			return
		}
		again, err := Parse(c.Text(), File)
		if err != nil || len(again.Completed) != len(c.Completed) || again.PlanFile != c.PlanFile {
			t.Fatalf("%q was written as %q: %v", source, c.Text(), err)
		}
	})
}
