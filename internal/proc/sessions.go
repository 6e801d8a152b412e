package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A guarded scope lists the sessions of its children in a file. A sweep after a crash then finds a child whose
// marker cannot be read: one that cleared its environment, or one of Apple's programs on macOS.

func sessionsFile(scopeID string) string { return filepath.Join(scratchOf(scopeID), "sessions") }

func (s *Scope) listSessions() error {
	if err := os.MkdirAll(scratchOf(s.id), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(sessionsFile(s.id), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	s.sessions.Store(file)
	return nil
}

func (s *Scope) recordSession(leader int) {
	if file := s.sessions.Load(); file != nil {
		_, _ = fmt.Fprintln(file, leader, birthOf(leader)) // The marker remains if this fails.
	}
}

// livingLeaders returns the scope's children that are still alive. An id alone may be another process's by now.
func livingLeaders(scopeID string) []int {
	list, _ := os.ReadFile(sessionsFile(scopeID))
	var leaders []int
	for line := range strings.Lines(string(list)) {
		id, birth, _ := strings.Cut(strings.TrimSpace(line), " ")
		pid, _ := strconv.Atoi(id)
		if birth != "" && birth == birthOf(pid) && !slices.Contains(leaders, pid) {
			leaders = append(leaders, pid)
		}
	}
	return leaders
}
