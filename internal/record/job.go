package record

import (
	"cmp"
	"time"
)

// Job is a request that the queue start or resume a run. It lasts until that run has stopped.
type Job struct {
	RunID string `json:"run" mask:"-"`
	// Ticket tells this request from earlier ones for the same run.
	Ticket string `json:"ticket" mask:"-"`
	// State is pending while the job waits, and running once a worker has it. It is paused or
	// cancelled if a person withdrew it, failed if the run refused to start, and completed if
	// the plan had nothing left to do.
	State   RunState `json:"state"`
	Refusal *Stop    `json:"refusal,omitempty"`
	// Revision is the run's when the job last changed state.
	Revision int       `json:"revision,omitempty"`
	QueuedAt time.Time `json:"queued_at"`
	// Starting says that a worker has taken the job up, and that the run has yet to start on its order.
	// The run may be saved meanwhile, as when it moves or takes in a note.
	Starting bool `json:"starting,omitempty"`

	// Worker has the job, or is empty while any may take it. Turn counts the times that it has been
	// taken back, and Dispatched says that the queue knows of the two as they are.
	Worker     string `json:"-"`
	Turn       int    `json:"-"`
	Dispatched bool   `json:"-"`
	// Holder is the worker that has the snapshots of the stopped run.
	Holder string `json:"holder,omitempty" mask:"-"`

	// Origin is a checkout on Machine, or a remote's URL. Jobs with the same Checkout take turns.
	Origin   string `json:"origin" mask:"-"`
	Machine  string `json:"machine,omitempty" mask:"-"`
	Checkout string `json:"checkout" mask:"-"`
	Clone    string `json:"clone" mask:"-"`
	Plan     string `json:"plan" mask:"-"`
	Order    Order  `json:"order" mask:"-"`
	// Scheduled says that a tick queued it, and so that nobody is there to give up another run for it.
	Scheduled bool `json:"scheduled,omitempty"`
}

// IsRemote reports whether the job's worker makes a checkout of its own.
func (j *Job) IsRemote() bool { return IsRemoteURL(j.Origin) }

// IsTied reports whether the job waits for its holder, however long that is down.
func (j *Job) IsTied() bool { return j.Holder != "" && !j.Order.Move && j.State == RunPending }

// DueAt is when the job joined the queue, or will.
func (j *Job) DueAt() time.Time {
	if j.Order.At.After(j.QueuedAt) {
		return j.Order.At
	}
	return j.QueuedAt
}

// IsDue reports whether the job's time to start has come.
func (j *Job) IsDue() bool { return !j.Order.At.After(time.Now()) }

// Lane is shared by the jobs that cannot be worked on at the same time.
func (j *Job) Lane() string { return j.Machine + ":" + j.Checkout }

// Order is how a queued run is to be started or resumed.
type Order struct {
	Options     Options `json:"options"`
	Steps       int     `json:"steps,omitempty"`
	Reload      bool    `json:"reload,omitempty"`
	Again       bool    `json:"again,omitempty"`
	Worktree    bool    `json:"worktree,omitempty"`
	Branch      string  `json:"branch,omitempty"`
	Merge       bool    `json:"merge,omitempty"`
	PullRequest bool    `json:"pull_request,omitempty"`
	Follow      bool    `json:"follow,omitempty"`
	// At is the earliest time to start.
	At time.Time `json:"at,omitzero"`
	// Base is the remote's branch to start from, if not its default one.
	Base string `json:"base,omitempty"`
	// Move lets another worker than its holder resume a run.
	Move bool `json:"move,omitempty"`
}

// With adds a later `resume` to an order that has yet to be carried out, as it would add to a run's flags.
func (o Order) With(given Order) Order {
	if o.Options.Until.Before(given.At) || o.Options.Until.Before(time.Now()) {
		o.Options.Until = time.Time{}
	}
	if given.Merge || given.PullRequest {
		o.Merge, o.PullRequest, o.Follow = given.Merge, given.PullRequest, given.Follow
	}
	o.Options, o.Steps, o.Reload = o.Options.With(given.Options), cmp.Or(given.Steps, o.Steps), o.Reload || given.Reload
	o.Branch, o.Base = cmp.Or(given.Branch, o.Branch), cmp.Or(given.Base, o.Base)
	o.At, o.Move = given.At, given.Move
	return o
}

// Schedule queues a run at each tick.
type Schedule struct {
	ID   string `json:"id"`
	Cron string `json:"cron"`
	Zone string `json:"zone"`
	// Job, Run and Steps are the patterns of what each tick queues.
	Job   Job     `json:"job"`
	Run   Run     `json:"run"`
	Steps []*Step `json:"steps,omitempty"`
	// Until is a deadline as it was typed, to be read from each tick.
	Until string `json:"until,omitempty"`
	// LastTick is the last that was dealt with, or when the schedule was added.
	LastTick time.Time  `json:"last_tick"`
	Result   TickResult `json:"result,omitempty"`
	LastRun  string     `json:"last_run,omitempty"`
	// WaitsFor is the run that the last tick was skipped for, if it was.
	WaitsFor string `json:"waits_for,omitempty"`
}

// TickResult says what came of a tick.
type TickResult string

// The results of a tick.
const (
	TickQueued     TickResult = "queued"
	TickMissed     TickResult = "missed"
	TickOverlapped TickResult = "overlapped"
	// TickBlocked is skipped for a run that waits for a person.
	TickBlocked TickResult = "blocked"
)
