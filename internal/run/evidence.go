package run

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"gatekeeper/internal/index"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
	"gatekeeper/internal/secret"
)

// evidence is what a run leaves for people to read: its logs, and the store's copies of them. It keeps
// secrets out of both.
type evidence struct {
	*session
	mask *secret.Mask
	// seen has the secrets that have turned up in the run's work. The mask also has those that might.
	seen secret.Mask
}

// learn takes in secrets. A value is never stored, so each process learns it afresh from the tree. By
// then the agent may have printed it, and what was already written has to be gone over.
func (e *evidence) learn(secrets []secret.Secret) error {
	if !e.seen.Learn(secrets) {
		return nil
	}
	e.mask.Learn(secrets)
	known := e.mask.Spellings()
	return errors.Join(e.Store.Redact(e.ctx, e.line.RunID, known), e.maskLogs(nil),
		index.Forget(e.Home, e.line.Repo.CommonDir, known))
}

// seal masks the files of some attempts that have moved on, and copies them out.
func (e *evidence) seal(attempts []*record.Attempt) error {
	for _, a := range attempts {
		if err := e.maskLogs(a); err != nil {
			return err
		}
		if err := e.copyOut(a); err != nil {
			return err
		}
	}
	return nil
}

// maskLogs goes over the files of an attempt, or of the whole run.
func (e *evidence) maskLogs(a *record.Attempt) error {
	if e.mask.IsEmpty() {
		return nil
	}
	return filepath.WalkDir(e.logFile(a, ""), func(path string, entry fs.DirEntry, _ error) error {
		if entry == nil || path == e.logFile(nil, frozenPlanFile) {
			return nil
		}
		return e.maskFile(path)
	})
}

// maskFile goes over one of the run's files, if it is there.
func (e *evidence) maskFile(path string) error {
	if info, _ := os.Lstat(path); info == nil || !info.Mode().IsRegular() || e.mask.IsEmpty() {
		return nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	masked := string(data)
	e.mask.Hide(&masked)
	if masked == string(data) {
		return nil
	}
	return os.WriteFile(path, []byte(masked), 0o600)
}

// isRemote reports whether someone who cannot reach the run's checkout may be watching. They know of
// it only through the store: that it is alive, and what its attempts were told and did.
func (e *evidence) isRemote() bool { return e.Store.Shared() || e.run().Remote != nil }

const presenceLease = 10 * time.Second

// showPresence keeps telling the store that the run has a process, until the result is called.
func (e *evidence) showPresence() (leave func(), err error) {
	if !e.isRemote() {
		return func() {}, nil
	}
	runID, process := e.line.RunID, rand.Text()
	if err := e.Store.MarkPresent(e.ctx, runID, process, presenceLease); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(e.ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(presenceLease / 5):
				_ = e.Store.MarkPresent(e.ctx, runID, process, presenceLease) // The run's next save meets the same error.
			}
		}
	}()
	return func() {
		stop()
		<-stopped
		_ = e.Store.MarkAbsent(e.ctx, runID, process) // It lapses by itself.
	}, nil
}

// DiffCopy is the name, among the store's copies of an attempt's files, of its git.Patch.
const DiffCopy = "/diff"

const maxCopy = 1 << 20

// copyOut gives the store an attempt's files as they now are, and its diff if it has one.
func (e *evidence) copyOut(a *record.Attempt) error {
	if !e.isRemote() {
		return nil
	}
	files := map[string]string{}
	entries, _ := os.ReadDir(e.logFile(a, ""))
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			continue
		}
		excerpt := proc.NewExcerpt(maxCopy)
		if file, err := os.Open(e.logFile(a, entry.Name())); err == nil {
			_, _ = file.WriteTo(excerpt)
			_ = file.Close()
		}
		body := excerpt.String()
		e.hide(&body)
		files[entry.Name()] = body
	}
	if a.Tree != "" {
		patch, err := e.line.Repo.Patch(e.ctx, a.Base, a.Tree)
		if err != nil {
			return err
		}
		e.hide(patch.Texts()...)
		data, _ := json.Marshal(patch)
		files[DiffCopy] = string(data)
	}
	return e.Store.SaveAttemptFiles(e.ctx, e.line.RunID, a.Seq, files)
}

func (e *evidence) hide(texts ...*string) {
	e.mask.Hide(texts...)
	secret.HideLikely(texts...)
}
