package workspace

import (
	"os"

	"gatekeeper/internal/workspace/stray"
)

// Strays returns the keeper of what agents have left here, and no commit can hold.
func (w *Workspace) Strays() stray.Place {
	return stray.Place{Root: w.Root, Checkout: w.pool.checkout.Root, Tools: w.slot.path(toolsFolder), State: w.slot.path(straysFolder)}
}

// NoteStrays records those that the attempt which MarkAttempt named has left among some ignored paths.
func (w *Workspace) NoteStrays(ignored []string) error {
	mark, _ := os.Stat(w.slot.path(attemptFile))
	if mark == nil {
		return nil
	}
	return w.Strays().Note(ignored, mark.ModTime())
}
