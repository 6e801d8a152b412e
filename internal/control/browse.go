package control

import (
	"errors"
	"os"
	"path"
	"path/filepath"

	"gatekeeper/internal/errkind"
	"gatekeeper/internal/plan"
)

// Entry is a folder or a markdown file.
type Entry struct {
	Name   string `json:"name"`
	Path   string `json:"path"`
	Folder bool   `json:"folder"`
}

// Browse lists the folders and then the markdown files in one of the checkout's folders.
func (ps Plans) Browse(folder string) ([]Entry, error) {
	folder, err := ps.Confine(folder)
	if err != nil {
		return nil, err
	}
	found, err := os.ReadDir(filepath.Join(ps.Repo.Root, folder))
	if err != nil {
		return nil, errkind.Invalid("cannot list %s: %w; choose a folder", folder, errors.Unwrap(err))
	}
	var folders, files []Entry
	for _, one := range found {
		entry := Entry{Name: one.Name(), Path: path.Join(folder, one.Name())}
		target, err := ps.Confine(entry.Path)
		if err != nil {
			continue
		}
		if info, err := os.Stat(filepath.Join(ps.Repo.Root, target)); err == nil && info.IsDir() {
			entry.Folder = true
			folders = append(folders, entry)
		} else if plan.MayBePlan(target) {
			files = append(files, entry)
		}
	}
	return append(folders, files...), nil
}
