package plan

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Folders are searched for plans, with their subfolders.
var Folders = []string{".gatekeeper/plans", "docs/plans"}

var retired = []string{"completed", "done", "archive", "archived"}

// Discover returns the paths, relative to root, of the markdown files that may be plans: those in
// Folders, and those in the root whose name has the word "plan" in it.
func Discover(root string) []string {
	checkout := os.DirFS(root)
	var found []string
	for _, folder := range Folders {
		_ = fs.WalkDir(checkout, folder, func(name string, entry fs.DirEntry, _ error) error {
			switch {
			case entry == nil: // One unreadable folder does not hide the others.
			case entry.IsDir() && slices.Contains(retired, strings.ToLower(entry.Name())):
				return fs.SkipDir
			case !entry.IsDir() && IsMarkdown(name) && !strings.EqualFold(entry.Name(), "README.md"):
				found = append(found, name)
			}
			return nil
		})
	}
	entries, _ := fs.ReadDir(checkout, ".")
	for _, entry := range entries {
		if IsMarkdown(entry.Name()) && slices.Contains(strings.Split(Slug(entry.Name()), "-"), "plan") {
			found = append(found, entry.Name())
		}
	}
	return found
}

// IsMarkdown reports whether a file's name ends as a markdown file's does.
func IsMarkdown(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	return extension == ".md" || extension == ".markdown"
}

// Name returns what runs and commits call the plan at an absolute path: its path from the
// checkout's root, or the absolute one if it is outside.
func Name(root, file string) string {
	if resolved, err := filepath.EvalSymlinks(file); err == nil {
		file = resolved
	} else if dir, err := filepath.EvalSymlinks(filepath.Dir(file)); err == nil {
		file = filepath.Join(dir, filepath.Base(file))
	}
	if relative, err := filepath.Rel(root, file); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return file
}

// File is the inverse of Name.
func File(root, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(root, name)
}
