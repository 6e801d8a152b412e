package policy

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"gatekeeper/internal/record"
)

func TestANoteReachesItsStepOrTheUserIsTold(t *testing.T) {
	const again = "[rebrief attempt check commit land]"
	forAll := Requested{Request: record.Request{Kind: record.RequestNote, Text: "Why.", All: true}}
	for _, c := range []struct {
		name   string
		step   record.Step
		during ActionKind
		note   Event
		// actions are those after the one in which the note came.
		actions, standing, warning string
	}{
		{name: "before the attempt", during: Survey, actions: "[attempt check commit land]"},
		{name: "during the attempt", during: Attempt, actions: again},
		{name: "during the last attempt", step: record.Step{MaxAttempts: 1}, during: Attempt, actions: again},
		{name: "for every step", during: Attempt, note: forAll, actions: again},
		{name: "during the checks", during: Check, actions: again},
		{name: "before an approval", step: record.Step{NeedsApproval: true}, during: Check,
			actions: "[rebrief attempt check]", standing: "paused:approval pending/1"},
		{name: "during the commit's hooks", during: Commit, actions: again},
		{name: "during the landing", during: Land, actions: "[]", warning: "too late"},
		{name: "for every step, during the landing", during: Land, note: forAll, actions: "[]", warning: "before any agent had read"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, c.step)
			warnings := w.collectWarnings()
			w.until(c.during)
			_, end := w.start()
			if c.note == nil {
				c.note = request(record.RequestNote, 1)
			}
			if c.standing == "" {
				c.standing = "completed completed/1"
			}
			w.must(c.note)
			w.must(end)
			actions := fmt.Sprint(w.until(""))
			if actions != c.actions || w.standing() != c.standing || !strings.Contains(*warnings, c.warning) ||
				c.warning == "" && *warnings != "" {
				t.Errorf("got %s, %s, and the warnings %q", actions, w.standing(), *warnings)
			}
		})
	}
}

func (w *world) collectWarnings() *string {
	var warnings string
	w.observe = func(_, after State, _ Event) {
		for _, e := range after.News {
			if e.Kind == record.EventWarning {
				warnings += e.Text
			}
		}
	}
	return &warnings
}

func TestApprovedWorkIsCommittedAsItIs(t *testing.T) {
	w := newWorld(t, record.Step{NeedsApproval: true})
	warnings := w.collectWarnings()
	w.until("")
	w.must(Opened{})
	w.must(request(record.RequestNote, 1))
	w.must(request(record.RequestApprove, 1))
	if actions := fmt.Sprint(w.until("")); actions != "[commit land]" ||
		!strings.Contains(*warnings, "before any agent had read") {
		t.Errorf("got %s, and the warnings %q", actions, *warnings)
	}
}

func TestAReloadWaitsForTheAttemptInHand(t *testing.T) {
	same := map[string]string{"step-1": "step-1"}
	for _, c := range []struct {
		name              string
		outline           *Outline
		actions, standing string
	}{
		{"unusable files", nil, "[commit land]", "completed completed/1"},
		{"an added step", &Outline{Steps: []record.Step{{ID: "step-1"}, {ID: "new"}}, Formerly: same},
			"[commit land attempt check commit land]", "completed completed/1 completed/1"},
		{"a step put first", &Outline{Steps: []record.Step{{ID: "new"}, {ID: "step-1"}}, Formerly: same},
			"[attempt check commit land merge check commit land]", "completed completed/1 completed/1"},
		{"new text", &Outline{Steps: []record.Step{{ID: "edited"}}, Formerly: map[string]string{"edited": "step-1"}},
			"[rebrief attempt check commit land]", "completed completed/1"},
		{"a step taken out", &Outline{Steps: []record.Step{{ID: "new"}}}, "[attempt check commit land]", "completed completed/1"},
	} {
		w := newWorld(t, record.Step{})
		w.until(Attempt)
		_, end := w.start()
		w.must(request(record.RequestReload))
		w.must(end)
		if w.try(Reloaded{Outline: c.outline}) == nil {
			t.Fatalf("%s: the plan changed under an open attempt", c.name)
		}
		w.until(Commit)
		w.must(Reloaded{Outline: c.outline})
		if _, due := DueReload(w.State); due {
			t.Errorf("%s: the reload is still due", c.name)
		}
		if actions := fmt.Sprint(w.until("")); actions != c.actions || w.standing() != c.standing {
			t.Errorf("%s: got %s, %s", c.name, actions, w.standing())
		}
	}
}

func TestABranchThatIsHandedOverTakesNoNewSteps(t *testing.T) {
	w := newWorld(t, record.Step{})
	w.Run.Delivery.Merge = true
	w.until(Deliver)
	w.start()
	if err := w.try(request(record.RequestReload)); !errors.Is(err, ErrNotYet) {
		t.Errorf("got %v", err)
	}
}
