package text

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestOnlyASmallPlainFileIsRead(t *testing.T) {
	dir := t.TempDir()
	err := errors.Join(
		os.WriteFile(filepath.Join(dir, "small"), []byte("text"), 0o600),
		os.WriteFile(filepath.Join(dir, "huge"), []byte("text"), 0o600),
		os.Truncate(filepath.Join(dir, "huge"), 16<<20+1),
		syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600),
	)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"small": "text", "huge": "", "pipe": "", "absent": ""} {
		if got := ReadOrEmpty(filepath.Join(dir, name)); got != want {
			t.Errorf("%s: got %.20q", name, got)
		}
	}
}
