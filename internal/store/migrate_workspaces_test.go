package store

import (
	"encoding/json"
	"fmt"
	"testing"

	"gatekeeper/internal/record"
)

func decoded[T any](t *testing.T, from object) (value T) {
	data, _ := json.Marshal(from)
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestFlagsBecomePhasesAndKinds(t *testing.T) {
	for _, c := range []struct{ run, step, attempt, want string }{
		{`"checkout": "/repo"`, `"held": true`, `"by_hand": true`, "plan.md false &{map[1:start] } held by_hand [] []"},
		{`"checkout": "/tree"`, `"parked": true`, `"consultation": "assess"`, "plan.md true &{map[1:start] } parked assess [] []"},
		{`"checkout": "/repo"`, `"held": false`, `"awaits_review": true, "recheck": true`, "plan.md false &{map[1:start] } unchecked recheck [] []"},
		{`"journal": {"landing": "c1"}`, `"flags": ["manual"]`, `"number": 1`, "plan.md false &{map[1:start] } unchecked  [c1] [manual]"},
		{`"journal": {}`, `"branched": true`, `"unpushed": {"commit": "c2"}`, "plan.md false &{map[1:start] } branched  [c2] []"},
		{`"moved_from": "old.md", "move_tracked": true`, `"key": 1`, `"number": 1`, "old.md false &{map[1:start] plan.md}   [] []"},
		{`"state": "completed"`, `"key": 1`, `"number": 1`, "plan.md false <nil>   [] []"},
	} {
		parse := func(text string) object {
			value, err := decodeObject([]byte(text))
			if err != nil {
				t.Fatal(err)
			}
			return value
		}
		old := runV4{
			run:      parse(`{"origin": "/repo", "plan": "plan.md", "state": "paused", "elapsed": 9007199254740993, ` + c.run + "}"),
			steps:    map[string]object{"1": parse(`{"state": "pending", "start_tree": "start", ` + c.step + "}")},
			attempts: map[string]object{"1": parse(`{"seq": 1, "step_key": 1, ` + c.attempt + "}")},
		}
		old.upgrade()
		run, step, a := decoded[record.Run](t, old.run), decoded[record.Step](t, old.steps["1"]), decoded[record.Attempt](t,
			old.attempts["1"])
		got := fmt.Sprintf("%s %t %v %s %s %v %v", run.Plan, run.Worktree, run.Upgrade, step.Phase, a.Kind, a.Commits, a.Flags)
		if got != c.want || run.Elapsed != 9007199254740993 {
			t.Errorf("%s; %s; %s:\n got %s, after %d\nwant %s", c.run, c.step, c.attempt, got, run.Elapsed, c.want)
		}
	}
}

func TestARollbackCanStillBeUndone(t *testing.T) {
	body, _ := json.Marshal(`{"ref": "kept", "before": {"head": "h", "tree": "files", "steps": [
		{"state": "completed", "start_tree": "a"}, {"state": "failed", "start_tree": "b"}]}, "after": {"head": "h", "steps": []}}`)
	var rollback struct{ Before record.Position }
	if err := json.Unmarshal([]byte(rollbackWithWork(body)), &rollback); err != nil {
		t.Fatal(err)
	}
	done, failed := rollback.Before.Steps[0], rollback.Before.Steps[1]
	if w := failed.Work; done.Work != nil || w == nil ||
		fmt.Sprint(w.Base, " ", w.Tree, " ", w.Start, " ", w.Ref) != "h files b kept" {
		t.Errorf("the steps have the work %+v and %+v", done.Work, w)
	}
}
