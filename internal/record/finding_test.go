package record

import (
	"fmt"
	"testing"
)

func TestKeyIgnoresOnlyPositions(t *testing.T) {
	key := func(line int, message string) string {
		return Finding{File: "a.py", Line: line, Message: message}.Key()
	}
	if key(3, "redefinition of x from line 2") != key(9, "redefinition of x from line 8") {
		t.Error("a finding changed when its lines moved")
	}
	for _, message := range []string{"File has too many lines (%d). Maximum allowed is 3.", "Line too long (%d > 88)", "cyclomatic complexity %d of func f2 is high"} {
		if key(1, fmt.Sprintf(message, 90)) != key(1, fmt.Sprintf(message, 89)) {
			t.Errorf("%q changed with its count", message)
		}
	}
	if key(1, "complexity 9 of func f1") == key(1, "complexity 9 of func f2") {
		t.Error("two functions were taken for one")
	}
	if key(3, "expected 2 arguments") == key(3, "expected 3 arguments") {
		t.Error("two findings were taken for one")
	}
}
