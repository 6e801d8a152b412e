package proc

import (
	"slices"
	"strings"
	"testing"

	"gatekeeper/internal/text"
)

func TestExcerptKeepsTheSameEndsHoweverTheOutputIsSplit(t *testing.T) {
	const limit = 16
	all := strings.Repeat("abcdefghijklmnopqrstuvwxyz", 4)
	for length := range len(all) {
		for size := 1; size < 40; size++ {
			e := NewExcerpt(limit)
			for chunk := range slices.Chunk([]byte(all[:length]), size) {
				_, _ = e.Write(chunk)
			}
			if got, want := e.String(), text.Ends(all[:length], limit); got != want {
				t.Fatalf("%d bytes in chunks of %d: got %q, want %q", length, size, got, want)
			}
		}
	}
}

func TestSweepRefusesAnIDThatCouldMatchOtherRuns(t *testing.T) {
	for _, id := range []string{"", "A", "../x"} {
		if scopeID.MatchString(id) {
			t.Errorf("%q was accepted", id)
		}
	}
	if id := NewScope().ID(); !scopeID.MatchString(id) {
		t.Errorf("a real id, %q, was refused", id)
	}
}
