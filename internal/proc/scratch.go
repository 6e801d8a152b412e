package proc

import (
	"os"
	"path/filepath"
)

// TempDir makes a temporary folder for the caller to remove. If gatekeeper is killed first, the
// folder goes when the scope is swept. With no scope, it is an ordinary temporary folder.
func (s *Scope) TempDir(purpose string) (string, error) {
	if s == nil {
		return os.MkdirTemp("", "gatekeeper-"+purpose+"-")
	}
	if err := os.MkdirAll(scratchOf(s.id), 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(scratchOf(s.id), purpose+"-")
}

func scratchOf(scopeID string) string { return filepath.Join(os.TempDir(), "gatekeeper-"+scopeID) }
