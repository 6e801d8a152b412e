package config

import (
	"errors"
	"fmt"
)

// AutoAttempts is what --auto allows each step.
const AutoAttempts = 20

// Assess is the [assess] table.
type Assess struct {
	Enabled bool `toml:"enabled"`
	// Model is for the agent that assesses and replans.
	Model string `toml:"model"`
}

// Replan is the [replan] table. Its thresholds also say when a step is assessed.
type Replan struct {
	Enabled         bool    `toml:"enabled"`
	TimeRatio       float64 `toml:"time_ratio"`
	AttemptsRatio   float64 `toml:"attempts_ratio"`
	UnexpectedFiles int     `toml:"unexpected_files"`
	Failures        int     `toml:"failures"`
	MaxDepth        int     `toml:"max_depth"`
	MaxSteps        int     `toml:"max_steps"`
}

var defaultReplan = Replan{TimeRatio: 1.5, AttemptsRatio: 0.4, UnexpectedFiles: 3, Failures: 5, MaxDepth: 2, MaxSteps: 20}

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
