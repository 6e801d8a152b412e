package run

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"gatekeeper/internal/index"
	"gatekeeper/internal/record"
	"gatekeeper/internal/secret"
)

// A secret's value is never stored, so each process learns it afresh from the tree. By then the
// agent may have printed it, and what was already written has to be gone over.

func (s *session) learnSecrets(secrets []secret.Secret) error {
	if !s.mask.Learn(secrets) {
		return nil
	}
	for _, a := range s.attempts {
		s.maskAttempt(a)
	}
	known := s.mask.Spellings()
	return errors.Join(s.Store.Redact(s.ctx, s.run.ID, known, secret.Masked), s.maskLogs(nil), index.Forget(s.Home, s.ws.Repo.CommonDir, known))
}

// maskLogs goes over the files of an attempt, or of the whole run.
func (s *session) maskLogs(a *record.Attempt) error {
	if len(s.mask.Spellings()) == 0 {
		return nil
	}
	return filepath.WalkDir(s.logFile(a, ""), func(path string, entry fs.DirEntry, _ error) error {
		if entry == nil || path == s.logFile(nil, frozenPlanFile) {
			return nil
		}
		return s.maskFile(path)
	})
}

// maskFile goes over one of the run's files, if it is there.
func (s *session) maskFile(path string) error {
	if info, _ := os.Lstat(path); info == nil || !info.Mode().IsRegular() || len(s.mask.Spellings()) == 0 {
		return nil
	}
	data, err := os.ReadFile(path)
	masked := string(data)
	if s.mask.Hide(&masked); err != nil || masked == string(data) {
		return err
	}
	return writeLog(path, masked)
}

func (s *session) maskAttempt(a *record.Attempt) {
	texts := append(addresses(a.Refused), &a.Reason, &a.Detail)
	texts = append(texts, addresses(a.Folded)...)
	if a.Report != nil {
		texts = append(texts, a.Report.Texts()...)
	}
	for i := range a.Gates {
		texts = append(texts, &a.Gates[i].Output)
		for j := range a.Gates[i].Findings {
			texts = append(texts, &a.Gates[i].Findings[j].Message, &a.Gates[i].Findings[j].Suggestion)
		}
	}
	s.mask.Hide(texts...)
}

// maskEvents is safe to call from any goroutine.
func (s *session) maskEvents(events []record.Event) {
	var all, agents []*string
	for i, e := range events {
		all = append(append(all, &events[i].Text), addresses(e.Details)...)
		if e.Kind == record.EventAgentText || e.Kind == record.EventToolCall || e.Kind == record.EventToolRefused || e.Kind == record.EventContextRequest {
			agents = append(agents, &events[i].Text)
		}
	}
	if s.mask.Hide(all...); len(agents) > 0 && s.config.Guards.Secrets {
		secret.HideLikely(agents...)
	}
}

func addresses(texts []string) []*string {
	pointers := make([]*string, len(texts))
	for i := range texts {
		pointers[i] = &texts[i]
	}
	return pointers
}
