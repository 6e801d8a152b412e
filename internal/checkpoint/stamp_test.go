package checkpoint

import (
	"fmt"
	"testing"
)

func TestOnlyTheLatestCheckpointsKeepTheirStamps(t *testing.T) {
	gitDir := t.TempDir()
	var saved []*Checkpoint
	for i := range stampsKept + 1 {
		c, err := Parse(fmt.Sprintf(`{"plan_file": "plan%d.md"}`, i), File)
		if err != nil {
			t.Fatal(err)
		}
		if err := SaveStamp(gitDir, c, Stamp{Plan: c.PlanFile}); err != nil {
			t.Fatal(err)
		}
		saved = append(saved, c)
	}
	for i, c := range saved {
		if stamp, found := StampOf(gitDir, c); found != (i > 0) || found && stamp.Plan != c.PlanFile {
			t.Errorf("checkpoint %d has %+v, %t", i, stamp, found)
		}
	}
}
