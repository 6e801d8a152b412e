package index

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"gatekeeper/internal/config"
)

// Forget removes the parts of a repository's cache that hold any of some texts, such as a secret
// in a constant's signature. The repository is named by its common git folder.
func Forget(home config.Home, repository string, texts []string) error {
	return filepath.WalkDir(filepath.Join(home.IndexDir(),
		folderName(repository)), func(path string, entry fs.DirEntry, _ error) error {
		if entry == nil || !entry.Type().IsRegular() {
			return nil
		}
		data, _ := os.ReadFile(path)
		if slices.ContainsFunc(texts, func(s string) bool { return bytes.Contains(data, []byte(s)) }) {
			return os.RemoveAll(path)
		}
		return nil
	})
}

// Remove takes away the whole cache of a repository that is gone.
func Remove(home config.Home, repository string) error {
	return os.RemoveAll(filepath.Join(home.IndexDir(), folderName(repository)))
}
