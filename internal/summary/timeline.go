package summary

import (
	"slices"
	"time"

	"gatekeeper/internal/record"
)

// Timeline says where a run's time and money went. It leaves out the time that the run was stopped.
type Timeline struct {
	Seconds      float64 `json:"seconds"`
	AgentSeconds float64 `json:"agent_seconds"`
	GateSeconds  float64 `json:"gate_seconds"`
	// OtherSeconds passed outside any attempt: the gates' first run, waits for the agent, commits.
	OtherSeconds float64  `json:"other_seconds"`
	CostUSD      *float64 `json:"cost_usd"`
	Attempts     []Stint  `json:"attempts"`
}

// Stint is one attempt's part of a timeline.
type Stint struct {
	Seq int `json:"seq"`
	// Step is zero if the step has since been taken out of the plan or reopened.
	Step   int    `json:"step"`
	Title  string `json:"title"`
	Number int    `json:"number"`
	ByHand bool   `json:"by_hand,omitempty"`
	// Consultation is the role of an agent that was asked about the step, and did not work on it.
	Consultation string         `json:"consultation,omitempty"`
	Outcome      record.Outcome `json:"outcome"`
	StartedAt    time.Time      `json:"started_at"`
	AgentSeconds float64        `json:"agent_seconds"`
	GateSeconds  float64        `json:"gate_seconds"`
	record.Usage
}

// OutcomeRunning stands for the outcome of an attempt that is under way.
const OutcomeRunning record.Outcome = "running"

// StintOf describes an attempt. One that a dead process left unfinished is interrupted.
func StintOf(run *record.Run, steps []*record.Step, a *record.Attempt) Stint {
	s := Stint{
		Seq: a.Seq, Number: a.Number, ByHand: a.ByHand(), Consultation: a.Consultation(),
		Outcome: a.Outcome, StartedAt: a.StartedAt, Usage: a.Usage,
	}
	if i := slices.IndexFunc(steps, func(step *record.Step) bool { return step.Key == a.StepKey }); i >= 0 {
		s.Step, s.Title = steps[i].Position, steps[i].Title
	}
	end := a.EndedAt
	if end.IsZero() && run.State == record.RunRunning {
		s.Outcome, end = OutcomeRunning, time.Now()
	} else if end.IsZero() {
		s.Outcome, end = record.OutcomeInterrupted, a.StartedAt.Add(min(run.UpdatedAt.Sub(a.StartedAt), run.Elapsed))
	}
	took, gates := max(0, end.Sub(a.StartedAt)), time.Duration(0)
	for _, result := range a.Gates {
		gates += result.Duration
	}
	gates = min(gates, took)
	s.AgentSeconds, s.GateSeconds = seconds(took-gates), seconds(gates)
	return s
}

// TimelineOf lays a run's attempts end to end.
func TimelineOf(run *record.Run, steps []*record.Step, attempts []*record.Attempt) Timeline {
	t := Timeline{Seconds: StatusOf(run, nil).Seconds, CostUSD: run.Usage.CostUSD, Attempts: []Stint{}}
	for _, a := range attempts {
		s := StintOf(run, steps, a)
		t.AgentSeconds, t.GateSeconds, t.Attempts = t.AgentSeconds+s.AgentSeconds, t.GateSeconds+
			s.GateSeconds, append(t.Attempts, s)
	}
	t.Seconds = max(t.Seconds, t.AgentSeconds+t.GateSeconds)
	t.OtherSeconds = seconds(time.Duration((t.Seconds - t.AgentSeconds - t.GateSeconds) * float64(time.Second)))
	return t
}
