package config

import (
	"errors"
	"fmt"
)

// AutoAttempts is what --auto allows each step.
const AutoAttempts = 20

// Assess is the [assess] table.
type Assess struct {
	Enabled bool   `toml:"enabled"` // Has an agent assess a step when a trigger fires.
	Model   string `toml:"model"`   // For assessing and replanning, if not agent.model.
}

// Replan is the [replan] table. Its thresholds also say when a step is assessed.
type Replan struct {
	Enabled         bool    `toml:"enabled"`          // Lets a stuck step be replanned.
	TimeRatio       float64 `toml:"time_ratio"`       // Working time over the estimate that fires a trigger.
	AttemptsRatio   float64 `toml:"attempts_ratio"`   // The same, as a share of the attempts.
	UnexpectedFiles int     `toml:"unexpected_files"` // More files than this outside the step's list fire one.
	Failures        int     `toml:"failures"`         // So do this many failures in a row.
	MaxDepth        int     `toml:"max_depth"`        // Replans that one step may descend from.
	MaxSteps        int     `toml:"max_steps"`        // New steps for one plan.
}

var defaultReplan = Replan{
	TimeRatio: 1.5, AttemptsRatio: 0.4, UnexpectedFiles: 3, Failures: 5, MaxDepth: 2, MaxSteps: 20,
}

func (r Replan) validate() error {
	switch {
	case !(r.TimeRatio > 0 && r.AttemptsRatio > 0):
		return errors.New("replan.time_ratio and replan.attempts_ratio must be above zero, such as 1.5 and 0.4")
	case r.UnexpectedFiles < 0:
		return fmt.Errorf("replan.unexpected_files is %d; it cannot be negative", r.UnexpectedFiles)
	case r.Failures < 1 || r.MaxDepth < 1 || r.MaxSteps < 1:
		return errors.New("replan.failures, replan.max_depth and replan.max_steps must be at least 1")
	}
	return nil
}
