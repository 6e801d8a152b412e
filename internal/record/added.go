package record

import (
	"fmt"
	"strings"
)

// AddedKind says why a run has added a step to those of its plan.
type AddedKind string

// The kinds of added step.
const (
	// AddedRedo changes the work of a step whose commit may not be rewritten.
	AddedRedo AddedKind = "redo"
	// AddedMerge finishes a merge that conflicts, or that fails the gates.
	AddedMerge AddedKind = "merge"
	// AddedCheck mends a check that failed on the pull request, and AddedComment answers a thread of its review.
	AddedCheck   AddedKind = "check"
	AddedComment AddedKind = "comment"
)

// IsFromPullRequest reports whether a step of this kind came of following the pull request.
func (k AddedKind) IsFromPullRequest() bool { return k == AddedCheck || k == AddedComment }

// Added is a step that is in no plan's file. Such steps are listed after the plan's own.
//
// Only the store has its text, since a check's log does not belong in a commit.
type Added struct {
	ID    string    `json:"id" mask:"-"`
	Kind  AddedKind `json:"kind"`
	Title string    `json:"title"`
	Body  string    `json:"body"`
	// Source is the id of the step that was sent back, the key of the failed check, or the id of the thread.
	Source string `json:"source,omitempty" mask:"-"`
	// Answered says that the thread has its answer.
	Answered bool   `json:"answered,omitempty"`
	Merge    *Merge `json:"merge,omitempty"`
}

// Merge is git's own attempt to merge a commit into a run's branch.
type Merge struct {
	// Commit is what is merged, and Name the branch whose tip that was.
	Commit CommitID `json:"commit"`
	Name   string   `json:"name" mask:"-"`
	// Work is git's result, which has its markers in the files that are listed in Conflicts.
	Work      Work     `json:"work"`
	Conflicts []string `json:"conflicts,omitempty" mask:"-"`
}

// addedPrefix has a character that no id of a plan's step can.
const addedPrefix = "added_"

// IsAddedID reports whether a step's id is that of an added one.
func IsAddedID(id string) bool { return strings.HasPrefix(id, addedPrefix) }

// WithAdded returns the run's added steps and some more, which it gives their ids.
func (r *Run) WithAdded(more ...Added) []Added {
	all := append([]Added{}, r.Added...)
	for _, added := range more {
		added.ID = fmt.Sprintf("%s%s_%d-%s", addedPrefix, r.ID, len(all)+1, added.Kind)
		all = append(all, added)
	}
	return all
}

// MergeOf returns the merge that a step is to finish, or nil.
func (r *Run) MergeOf(step *Step) *Merge {
	for _, added := range r.Added {
		if step != nil && added.ID == step.ID {
			return added.Merge
		}
	}
	return nil
}

// Earlier is what a step had committed, before a redo took that off the branch.
type Earlier struct {
	Commit CommitID `json:"commit"`
	// Report has the commit's subject and summary, and all that the step's attempts declared.
	Report Report `json:"report"`
	// SentBack says that an agent is to change the work. Otherwise it is only checked again.
	SentBack bool `json:"sent_back,omitempty"`
	// ByHand says that a person made it, and Approved that one approved it.
	ByHand   bool `json:"by_hand,omitempty"`
	Approved bool `json:"approved,omitempty"`
}

// Phrase says what is to become of the work.
func (e *Earlier) Phrase() string {
	if e.SentBack {
		return "sent back"
	}
	return "to be replayed"
}
