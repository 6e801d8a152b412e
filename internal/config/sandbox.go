package config

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Sandbox is the [sandbox] table.
type Sandbox struct {
	Write  []string `toml:"write"`  // Files, folders and sockets that they may change, from `/` or `~/`.
	Read   []string `toml:"read"`   // Hidden files and folders that they may read.
	Env    []string `toml:"env"`    // Withheld variables that they get. `*` stands for any part of a name.
	Docker bool     `toml:"docker"` // Lets them use Docker or Podman, through which they can do whatever you can.
}

func (s *Sandbox) keepLists(earlier Sandbox) {
	s.Write = slices.Concat(earlier.Write, s.Write)
	s.Read = slices.Concat(earlier.Read, s.Read)
	s.Env = slices.Concat(earlier.Env, s.Env)
}

var variablePattern = regexp.MustCompile(`^[\w*.-]+$`)

func (s *Sandbox) validate() error {
	for _, path := range slices.Concat(s.Write, s.Read) {
		if !filepath.IsAbs(path) && path != "~" && !strings.HasPrefix(path, "~/") {
			return fmt.Errorf(`[sandbox] has the path %q, which is not a full one; start it with "/" or "~/"`, path)
		}
	}
	for i, name := range s.Env {
		// The entry is not quoted, since it may be a name with its secret value.
		if !variablePattern.MatchString(name) {
			return fmt.Errorf(`entry %d of sandbox.env is not a variable's name; write one such as "NPM_TOKEN"`, i+1)
		}
	}
	return nil
}
