package workspace

import (
	"os"
	"path"
	"path/filepath"
	"strings"
)

// dropStaleBytecode removes the ignored .pyc files whose source has been written since. Python goes by a source's
// size and its time in whole seconds, so after a quick edit or reset a gate would run the old code.
func (w *Workspace) dropStaleBytecode(ignored []string) {
	for _, name := range ignored {
		switch {
		case path.Base(name) == "__pycache__" && strings.HasSuffix(name, "/"):
			entries, _ := os.ReadDir(filepath.Join(w.Root, name))
			for _, entry := range entries {
				dropIfStale(filepath.Join(w.Root, name, entry.Name()))
			}
		case path.Base(path.Dir(name)) == "__pycache__":
			dropIfStale(filepath.Join(w.Root, name))
		}
	}
}

// dropIfStale takes a path such as __pycache__/calc.cpython-313.pyc, whose source is calc.py in the folder above.
func dropIfStale(bytecode string) {
	module, _, _ := strings.Cut(filepath.Base(bytecode), ".")
	source, err := os.Stat(filepath.Join(bytecode, "..", "..", module+".py"))
	if err != nil {
		return
	}
	if compiled, err := os.Lstat(bytecode); err == nil && !compiled.ModTime().After(source.ModTime()) {
		_ = os.Remove(bytecode)
	}
}
