package record

import "time"

// Job is a request that the queue start or resume a run. It lasts until that run has stopped.
type Job struct {
	RunID string `json:"run"`
	// Ticket tells this request from earlier ones for the same run.
	Ticket string `json:"ticket"`
	// State is pending while the job waits, and running once a worker has it. It is paused or
	// cancelled if a person withdrew it, and failed if the run refused to start.
	State   RunState `json:"state"`
	Refusal *Stop    `json:"refusal,omitempty"`
	// Revision is the run's when the job last changed state, or zero if there was no run yet.
	Revision int       `json:"revision,omitempty"`
	QueuedAt time.Time `json:"queued_at"`

	Origin   string `json:"origin"`
	Checkout string `json:"checkout"`
	Clone    string `json:"clone"`
	Plan     string `json:"plan"`
	Order    Order  `json:"order"`

	// These describe the run until it exists.
	Title  string  `json:"title"`
	Branch string  `json:"branch"`
	Steps  []*Step `json:"steps,omitempty"`
}

// Order is how a queued run is to be started or resumed.
type Order struct {
	Options  Options `json:"options"`
	Reload   bool    `json:"reload,omitempty"`
	Again    bool    `json:"again,omitempty"`
	Worktree bool    `json:"worktree,omitempty"`
}
