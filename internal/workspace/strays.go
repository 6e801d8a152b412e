package workspace

import (
	"os"
	"path/filepath"

	"gatekeeper/internal/workspace/stray"
)

// Strays returns the keeper of what agents have left here, and no commit can hold.
func (w *Workspace) Strays() stray.Place {
	s := slot(resolved(string(w.slot)))
	return stray.Place{
		Root: s.path(filepath.Base(w.Root)), Checkout: w.pool.checkout.Root,
		Tools: s.path(toolsFolder), State: s.path(straysFolder),
	}
}

// NoteStrays records those that the attempt which MarkAttempt named has left among some ignored paths.
func (w *Workspace) NoteStrays(ignored []string) error {
	mark, _ := os.Stat(w.slot.path(attemptFile))
	if mark == nil {
		return nil
	}
	return w.Strays().Note(ignored, mark.ModTime())
}
