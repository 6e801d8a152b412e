package summary

import (
	"testing"
	"time"

	"gatekeeper/internal/record"
)

func TestATimelineAddsUpAndLeavesOutTheTimeThatARunWasStopped(t *testing.T) {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	at := func(seconds time.Duration) time.Time { return start.Add(seconds * time.Second) }
	run := &record.Run{State: record.RunPaused, Elapsed: 100 * time.Second, UpdatedAt: at(5020)}
	attempts := []*record.Attempt{
		{StartedAt: at(0), EndedAt: at(60), Gates: []record.GateResult{{Duration: 15 * time.Second}}},
		{StartedAt: at(5000)}, // Its process died.
	}
	got := TimelineOf(run, nil, attempts)
	if got.Seconds != 100 || got.AgentSeconds != 65 || got.GateSeconds != 15 || got.OtherSeconds != 20 {
		t.Errorf("got %+v", got)
	}
	if outcome := got.Attempts[1].Outcome; outcome != record.OutcomeInterrupted {
		t.Errorf("the open attempt is %q", outcome)
	}
}
