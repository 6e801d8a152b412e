package config

import (
	"errors"
	"fmt"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
)

// Index is the [index] table.
type Index struct {
	Include   []string `toml:"include"`     // Patterns of the only files to index.
	Exclude   []string `toml:"exclude"`     // Patterns of files to leave out.
	MaxFileMB float64  `toml:"max_file_mb"` // Larger files are not indexed.
	Semantic  bool     `toml:"semantic"`    // Uses the embedding model, once one is installed.
}

// DefaultIndex returns the [index] settings in force when no file sets any.
func DefaultIndex() Index { return Index{MaxFileMB: 1, Semantic: true} }

func (i Index) validate() error {
	if !(i.MaxFileMB > 0) {
		return errors.New("index.max_file_mb must be above zero; give megabytes, such as 1 or 0.5")
	}
	for _, pattern := range slices.Concat(i.Include, i.Exclude) {
		if pattern == "" || !doublestar.ValidatePattern(pattern) {
			return fmt.Errorf(`[index] has the pattern %q, which is not valid; write one such as "src/**" or "*.sql"`, pattern)
		}
	}
	return nil
}
