package untracked

import (
	"bytes"
	"encoding/gob"
	"os"
	"path/filepath"

	"gatekeeper/internal/text"
)

// ledger is what the last finished call copied. Its paths are those of the copies.
type ledger struct {
	Trees []string
	Files map[string]copied
	Moves string
}

// copied has the states of a file and its copy when the copy was made. Both are zero for a folder.
type copied struct{ From, To stamp }

// readLedger returns an empty ledger in place of a missing or damaged one, so that everything is copied again.
func readLedger(state string) ledger {
	data, _ := os.ReadFile(filepath.Join(state, "copied"))
	var l ledger
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&l); err != nil {
		return ledger{}
	}
	return l
}

func (l ledger) write(state string) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(l); err != nil {
		return err
	}
	return text.WriteFile(filepath.Join(state, "copied"), data.Bytes())
}

// isUntouched reports whether path is still the copy that was made.
func (l ledger) isUntouched(path string) bool {
	record, found := l.Files[path]
	return found && record.To == stampOf(path)
}

// A marker stands in the state folder from the start of a call to its end. Its name says what the call was doing.
const (
	resetMarker  = "resetting"
	resumeMarker = "resuming"
)

// unfinished describes the calls that were killed since the last one that finished.
type unfinished struct {
	// reset says that one of them was removing an earlier run's changes.
	reset bool
	// since is when the first began, or zero if there was none.
	since int64
}

// begin records that a call has started.
func begin(state string, keep bool) (unfinished, error) {
	reset := stampOf(filepath.Join(state, resetMarker))
	resume := stampOf(filepath.Join(state, resumeMarker))
	before := unfinished{reset: reset.exists(), since: max(reset.Modified, resume.Modified)}
	marker := resetMarker
	if keep {
		marker = resumeMarker
	}
	if err := os.MkdirAll(state, 0o700); err != nil {
		return before, err
	}
	return before, putText(filepath.Join(state, marker), "", 0o600)
}

func finish(state string) error {
	if err := removeAll(filepath.Join(state, resumeMarker)); err != nil {
		return err
	}
	return removeAll(filepath.Join(state, resetMarker))
}
