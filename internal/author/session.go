package author

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"gatekeeper/internal/errkind"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/text"
)

// Session is one person's edits to one version of a plan. They hold it, and the editor keeps only a copy
// of that version, so a session outlasts the process and any change to the file.
type Session struct {
	// ID tells a save that is sent again from the same edits made afresh.
	ID string
	EditRequest
}

// ConflictsError lists the places that both a session and the file have changed. At least one has no choice yet.
type ConflictsError []plan.Conflict

func (e ConflictsError) Error() string {
	return "the file has changed on disk in " + text.Count(len(e), "place") + " that you have edited; choose what to keep"
}

// Begin opens a plan for a session.
func (ed Editor) Begin(path string) (Session, Editable, error) {
	name, file, err := ed.readGiven(path)
	if err != nil {
		return Session{}, Editable{}, err
	}
	// A plan that would refuse every edit says so before anything is typed.
	if _, err := plan.Apply(file, name); err != nil {
		return Session{}, Editable{}, errkind.Invalid("%w", err)
	}
	s := Session{ID: rand.Text(), EditRequest: EditRequest{Path: name, Version: versionOf(file)}}
	opened, err := editable(name, s.Version, file)
	if err != nil {
		return s, opened, err
	}
	return s, opened, ed.copies().keep(s.Version, file)
}

// Preview returns the session's version with its edits made, whatever has become of the file.
func (ed Editor) Preview(s Session) (Editable, error) {
	_, edited, err := ed.replay(s)
	if err != nil {
		return Editable{Name: s.Path}, err
	}
	return editable(s.Path, s.Version, edited)
}

func (ed Editor) replay(s Session) (opened, edited []byte, err error) {
	opened, found := ed.copies().find(s.Version)
	if !found {
		return nil, nil, errkind.NotFound("these edits were made to a version of %s that is no longer kept; "+
			"copy what you typed, and start again", s.Path)
	}
	edited, err = plan.Apply(opened, s.Path, s.Edits...)
	if err != nil {
		return nil, nil, errkind.Invalid("%w", err)
	}
	return opened, edited, nil
}

// Save merges a session's edits into the file, and reports whether that had changes of its own. Edits
// that an earlier save has written are not made again. Choices settle conflicts, by their ids.
func (ed Editor) Save(s Session, choices map[string]plan.Keep) (merged bool, err error) {
	saving.Lock()
	defer saving.Unlock()
	base, edited, err := ed.replay(s)
	if err != nil {
		return false, err
	}
	for count := len(s.Edits); count > 0; count-- {
		if saved, found := ed.copies().find(s.receipt(count)); found {
			base = saved
			break
		}
	}
	// The file may change once more while it is being merged.
	const tries = 3
	for range tries {
		merged, err = ed.mergeInto(s.Path, base, edited, choices)
		if !errors.Is(err, ErrChangedOnDisk) {
			break
		}
	}
	if err != nil || len(s.Edits) == 0 {
		return merged, err
	}
	return merged, ed.copies().keep(s.receipt(len(s.Edits)), edited)
}

func (ed Editor) mergeInto(path string, base, edited []byte, choices map[string]plan.Keep) (merged bool, err error) {
	name, onDisk, err := ed.readGiven(path)
	if err != nil {
		return false, err
	}
	if bytes.Equal(onDisk, base) {
		return false, ed.replace(name, onDisk, edited)
	}
	result, conflicts := plan.Merge(base, edited, onDisk, name, choices)
	if slices.ContainsFunc(conflicts, func(c plan.Conflict) bool { return c.Choice == "" }) {
		return false, ConflictsError(conflicts)
	}
	if _, err := plan.Parse(text.Decode(result), name); err != nil {
		return false, errkind.Invalid("nothing was saved, since with the changes on disk %w", err)
	}
	return true, ed.replace(name, onDisk, result)
}

// receipt names a save of the session's first edits. It leaves out the last one's form, which may have
// stayed open and been typed in since.
func (s Session) receipt(count int) string {
	s.Edits = slices.Clone(s.Edits[:count])
	s.Edits[count-1].Form = plan.Form{}
	data, _ := json.Marshal(s) // Plain data.
	return "saved " + string(data)
}

// copies is the folder that has the text of each version that was opened or saved.
type copies string

// copiesKept is how long a session can be left unsaved.
const copiesKept = 30 * 24 * time.Hour

func (ed Editor) copies() copies { return copies(ed.Home.EditorDir()) }

func (c copies) file(key string) string { return filepath.Join(string(c), versionOf([]byte(key))) }

func (c copies) find(key string) ([]byte, bool) {
	data, err := os.ReadFile(c.file(key))
	return data, err == nil
}

// keep also removes the copies that are too old.
func (c copies) keep(key string, data []byte) error {
	entries, _ := os.ReadDir(string(c)) // It may not exist yet.
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > copiesKept {
			_ = os.Remove(filepath.Join(string(c), entry.Name())) // It is tried again next time.
		}
	}
	err := os.MkdirAll(string(c), 0o700)
	if err == nil {
		err = text.WriteFile(c.file(key), data)
	}
	if err != nil {
		return fmt.Errorf("keep the editor's copy of the plan: %w; check that %s can be written", err, c)
	}
	return nil
}
