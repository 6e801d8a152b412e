package text

import (
	"io"
	"os"
	"path/filepath"
	"testing"
)

// onRead calls a function in the middle of a write.
type onRead func()

func (f onRead) Read([]byte) (int, error) {
	f()
	return 0, io.EOF
}

func TestWhatACrashWouldLeaveIsKnownForScratch(t *testing.T) {
	dir, names := t.TempDir(), []string{}
	err := Replace(filepath.Join(dir, "plan.md"), onRead(func() { names, _ = filepath.Glob(filepath.Join(dir, "*")) }), 0o600)
	if err != nil || len(names) != 1 || ScratchFor(names[0]) != "plan.md" {
		t.Errorf("the folder had %q (%v)", names, err)
	}
	if info, err := os.Stat(filepath.Join(dir, "plan.md")); err != nil || info.Mode() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
	for _, name := range []string{"plan.md", ".plan.md", ".plan.md.20260101120000", ".env2"} {
		if ScratchFor(name) != "" {
			t.Errorf("%s is taken for scratch", name)
		}
	}
}
