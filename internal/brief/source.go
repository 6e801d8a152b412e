package brief

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"gatekeeper/internal/config"
	"gatekeeper/internal/git"
	"gatekeeper/internal/index"
	"gatekeeper/internal/index/tokens"
	"gatekeeper/internal/secret"
	"gatekeeper/internal/text"
)

// Source says which index a brief or an answer draws on.
type Source struct {
	Home config.Home `json:"home"`
	Dir  string      `json:"dir"`
	// SharedWith is as in index.Options.
	SharedWith string `json:"shared_with,omitempty"`
	// Repo may be nil.
	Repo *git.Repo `json:"-"`
	// Settings, when nil, are read from the config files.
	Settings *config.Index `json:"settings"`
	// Hidden are files, and folders with a final slash, that are never shown.
	Hidden []string `json:"hidden,omitempty"`
	// Wait is how long the index may take to catch up, or zero for as long as it needs.
	Wait time.Duration `json:"wait"`
	// Progress is as in index.Options.
	Progress func(index.Progress) `json:"-"`
	// Tracker, if set, keeps the index open. Tree is then the tree that the files are.
	Tracker *Tracker `json:"-"`
	Tree    git.Tree `json:"-"`
}

// Open brings the index up to date. The caller closes it.
func (s Source) Open(ctx context.Context) (Code, error) {
	tokens.Prepare()
	secret.Prepare()
	waiting, cancel := context.WithTimeout(ctx, cmp.Or(s.Wait, 24*time.Hour))
	defer cancel()
	ix, err := s.index(waiting)
	if err != nil && waiting.Err() != nil && ctx.Err() == nil {
		err = fmt.Errorf("it is still building after %s (context.wait); `gatekeeper index` finishes it",
			text.Duration(s.Wait))
	}
	hidden := slices.Sorted(slices.Values(s.Hidden))
	return Code{Index: ix, tracked: s.Tracker != nil, Hidden: func(file string) bool {
		for name := file; name != "./" && name != "//"; name = path.Dir(strings.TrimSuffix(name, "/")) + "/" {
			if _, found := slices.BinarySearch(hidden, name); found {
				return true
			}
		}
		return false
	}}, err
}

func (s Source) index(ctx context.Context) (*index.Index, error) {
	options := index.Options{
		Home: s.Home, Dir: s.Dir, Repo: s.Repo, SharedWith: s.SharedWith,
		Settings: s.Settings, Progress: s.Progress,
	}
	if s.Tracker != nil {
		return s.Tracker.open(ctx, options, s.Tree)
	}
	return index.Open(ctx, options)
}
