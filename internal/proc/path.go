package proc

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Getenv returns the value that a child would have for a variable, given the pairs of its Spec.Env.
func Getenv(env []string, name string) string {
	for _, pair := range slices.Backward(env) {
		if value, found := strings.CutPrefix(pair, name+"="); found {
			return value
		}
	}
	return os.Getenv(name)
}

// FindIn returns the path of a program, on the PATH that a child would have with the pairs of its Spec.Env.
func FindIn(env []string, program string) (path string, found bool) {
	for _, folder := range filepath.SplitList(Getenv(env, "PATH")) {
		if path, err := Find(filepath.Join(folder, program), ""); err == nil && filepath.IsAbs(folder) {
			return path, true
		}
	}
	return "", false
}
