package control

import (
	"strings"
	"testing"
)

func TestANoteIsMeasuredInCharacters(t *testing.T) {
	longest := strings.Repeat("字", maxNote)
	if err := checkNoteLength(longest); err != nil {
		t.Error(err)
	}
	if err := checkNoteLength(longest + "."); err == nil ||
		!strings.Contains(err.Error(), "too long, at 8001 characters") {
		t.Errorf("got %v", err)
	}
}
