package record

import (
	"strings"
	"time"
)

// Worker is a process that takes queued runs.
type Worker struct {
	Name    string `json:"name"`
	Machine string `json:"machine,omitempty"`
	// Place identifies the folder of its files, which outlasts it. Process tells it from others that were there.
	Place   string `json:"place"`
	Process string `json:"process"`
	// Slots is how many runs it works on at once, or zero for any number.
	Slots int `json:"slots"`
	// LocalOnly says that it takes only the checkouts on its machine.
	LocalOnly bool `json:"local_only,omitempty"`
	// Lease is how long it may be silent before its runs go to others.
	Lease   time.Duration `json:"lease"`
	Version string        `json:"version"`
	Since   time.Time     `json:"since"`

	Up      bool          `json:"-"`
	DownFor time.Duration `json:"-"`
}

// Takes reports whether a job is one that the worker could work on.
func (w *Worker) Takes(job *Job) bool {
	switch {
	case job.IsTied():
		return job.Holder == w.Name
	case job.IsRemote():
		return !w.LocalOnly
	}
	return job.Machine == w.Machine
}

// Remote is the repository that a worker has cloned for a run, and pushes its commits to.
type Remote struct {
	URL string `json:"url"`
	// Worker has the run's checkout, and so its snapshots.
	Worker string `json:"worker"`
}

// IsRemoteURL tells a repository's URL from a checkout's path.
func IsRemoteURL(repository string) bool {
	return repository != "" && !strings.HasPrefix(repository, "/")
}

// Errand is a request of a stopped run, made by someone who cannot reach its checkout.
type Errand struct {
	ID        string      `json:"id" mask:"-"`
	Recipient string      `json:"recipient" mask:"-"`
	RunID     string      `json:"run" mask:"-"`
	Request   Request     `json:"request"`
	State     ErrandState `json:"state"`
	// Failure says why it was not carried out.
	Failure string `json:"failure,omitempty"`
}

// ErrandState says where an errand stands.
type ErrandState string

// The states of an errand.
const (
	ErrandWaiting   ErrandState = "waiting"
	ErrandTaken     ErrandState = "taken"
	ErrandAnswered  ErrandState = "answered"
	ErrandWithdrawn ErrandState = "withdrawn"
)
