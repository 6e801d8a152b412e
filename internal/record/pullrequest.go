package record

import (
	"fmt"
	"strings"
)

// PullRequestState says whether a pull request can still be changed.
type PullRequestState string

// The states of a pull request.
const (
	PullRequestOpen   PullRequestState = "open"
	PullRequestMerged PullRequestState = "merged"
	PullRequestClosed PullRequestState = "closed"
)

// PullRequest is a pull request, or GitLab's merge request, as its forge shows it at one moment.
type PullRequest struct {
	State PullRequestState
	Head  CommitID
	Body  string
	// Conflicts says that it cannot be merged into its base.
	Conflicts bool
	// Checks are those of Head.
	Checks  []ForgeCheck
	Threads []Thread
}

// CheckState says how one of a pull request's checks stands.
type CheckState string

// The states of such a check.
const (
	CheckPending CheckState = "pending"
	CheckPassed  CheckState = "passed"
	CheckFailed  CheckState = "failed"
	// CheckStalled means that it was cancelled, or waits for a person. No change of the code would help it.
	CheckStalled CheckState = "stalled"
)

// ForgeCheck is one job of a pull request's CI.
type ForgeCheck struct {
	Name  string
	State CheckState
	URL   string
	// Details are what the check says of itself. LogPath is where the forge's API has its log, if it has one.
	Details, LogPath string
}

// Job returns the check's name without its matrix values: GitHub's `test (3.12)`, or GitLab's `test: [3.12]`.
func (c ForgeCheck) Job() string {
	name, _, _ := strings.Cut(c.Name, " (")
	name, _, _ = strings.Cut(name, ": [")
	return name
}

// Key stands for the failure of its job on one commit.
func (c ForgeCheck) Key(head CommitID) string { return c.Job() + "@" + string(head) }

// Thread is a reviewer's comment, with the replies to it.
type Thread struct {
	ID string
	// File, Line and Hunk place it in the diff, unless it is about the whole.
	File     string
	Line     int
	Hunk     string
	Resolved bool
	Comments []Comment
}

// Place says what the thread is about.
func (t Thread) Place() string {
	switch {
	case t.File == "":
		return "the whole change"
	case t.Line == 0:
		return t.File
	}
	return fmt.Sprintf("%s:%d", t.File, t.Line)
}

// Comment is one person's words in a thread.
type Comment struct {
	Author string
	// CanWrite says that the author has write access to the repository.
	CanWrite bool
	// IsAnswer says that gatekeeper wrote it.
	IsAnswer bool
	Body     string
}

// Following is what a run has used since it was asked to follow its pull request.
type Following struct {
	Rounds int `json:"rounds,omitempty"`
	// CostBefore is what the run's added steps had cost until then.
	CostBefore float64 `json:"cost_before,omitempty"`
	// Conflicted is the last head that was found to conflict with the base.
	Conflicted CommitID `json:"conflicted,omitempty"`
}
