package tokens

import (
	"testing"
)

func TestBlankLinesWithSpacesAreOnePiece(t *testing.T) {
	if got := pieceLength("\n \n\t\n  b"); got != 5 {
		t.Errorf("the piece has %d bytes, want 5", got)
	}
}

func TestBytesThatAreNotTextAreCounted(t *testing.T) {
	if got := Count("a\xff\xfe b\xc3"); got < 3 || got > 6 {
		t.Errorf("got %d tokens for three words in six bytes", got)
	}
}
