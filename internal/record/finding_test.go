package record

import "testing"

func TestKeyIgnoresOnlyPositions(t *testing.T) {
	key := func(line int, message string) string {
		return Finding{File: "a.py", Line: line, Message: message}.Key()
	}
	if key(3, "redefinition of x from line 2") != key(9, "redefinition of x from line 8") {
		t.Error("a finding changed when its lines moved")
	}
	if key(3, "expected 2 arguments") == key(3, "expected 3 arguments") {
		t.Error("two findings were taken for one")
	}
}
