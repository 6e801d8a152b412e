package run

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"os"
	"time"

	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
	"gatekeeper/internal/secret"
	"gatekeeper/internal/workspace"
)

// Those who cannot reach a run's checkout know of it only through the store: that it is alive, and
// what its attempts were told and did.

func (s *session) isWatchedFromAfar() bool { return s.Store.Shared() || s.run.Remote != nil }

const presenceLease = 10 * time.Second

// showPresence keeps telling the store that the run has a process, until the result is called.
func (s *session) showPresence() (leave func(), err error) {
	if !s.isWatchedFromAfar() {
		return func() {}, nil
	}
	runID, process := s.run.ID, rand.Text()
	if err := s.Store.MarkPresent(s.ctx, runID, process, presenceLease); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(s.ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(presenceLease / 5):
				_ = s.Store.MarkPresent(s.ctx, runID, process, presenceLease) // The run's next save meets the same error.
			}
		}
	}()
	return func() {
		stop()
		<-stopped
		_ = s.Store.MarkAbsent(s.ctx, runID, process) // It lapses by itself.
	}, nil
}

// DiffCopy is the name, among the store's copies of an attempt's files, of its workspace.Patch.
const DiffCopy = "/diff"

const maxCopy = 1 << 20

// copyOut gives the store an attempt's files as they now are, and its diff if it has one.
func (s *session) copyOut(a *record.Attempt) error {
	if !s.isWatchedFromAfar() {
		return nil
	}
	files := map[string]string{}
	entries, _ := os.ReadDir(s.logFile(a, ""))
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			continue
		}
		excerpt := proc.NewExcerpt(maxCopy)
		if file, err := os.Open(s.logFile(a, entry.Name())); err == nil {
			_, _ = file.WriteTo(excerpt)
			_ = file.Close()
		}
		body := excerpt.String()
		s.hideSecrets(&body)
		files[entry.Name()] = body
	}
	if a.Tree != "" && a.Consultation == "" {
		patch, err := workspace.PatchBetween(s.ctx, s.ws.Repo, a.Base, a.Tree)
		if err != nil {
			return err
		}
		s.hideSecrets(patch.Texts()...)
		data, _ := json.Marshal(patch)
		files[DiffCopy] = string(data)
	}
	return s.Store.SaveAttemptFiles(s.ctx, s.run.ID, a.Seq, files)
}

func (s *session) hideSecrets(texts ...*string) {
	s.mask.Hide(texts...)
	secret.HideLikely(texts...)
}
