package untracked

import (
	"path/filepath"
	"strings"
)

// pathSet holds paths, and knows the folders above them. A path maps to true, and such a folder to false.
type pathSet map[string]bool

func newPathSet(paths []string) pathSet {
	set := make(pathSet, len(paths))
	for _, path := range paths {
		set.add(path)
	}
	return set
}

func (s pathSet) add(path string) {
	s[path] = true
	for {
		slash := strings.LastIndexByte(path, '/')
		if slash <= 0 {
			return
		}
		path = path[:slash]
		if s.touches(path) {
			return
		}
		s[path] = false
	}
}

func (s pathSet) has(path string) bool { return s[path] }

// touches reports whether path is in the set, or is a folder above something that is.
func (s pathSet) touches(path string) bool {
	_, found := s[path]
	return found
}

// covers reports whether path is in the set, or is below something that is.
func (s pathSet) covers(path string) bool {
	for ; path != "." && path != "/"; path = filepath.Dir(path) {
		if s[path] {
			return true
		}
	}
	return false
}

func isWithin(path, folder string) bool {
	return path == folder || strings.HasPrefix(path, folder+"/")
}

// resolved returns a path without links, or the path itself if it leads nowhere.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
