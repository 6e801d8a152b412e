// Package guard holds the built-in gates, which judge a change rather than run a command.
package guard

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"gatekeeper/internal/config"
	"gatekeeper/internal/git"
	"gatekeeper/internal/record"
	"gatekeeper/internal/secret"
	"gatekeeper/internal/text"
)

// Text beyond these sizes is only searched for secrets.
const maxFileBytes, maxTotalBytes = 16 << 20, 128 << 20

// File is one path that a step has changed. A side that is missing or binary has no text.
type File struct {
	Path            string
	Existed, Exists bool
	Old, New        string
	Size            int64
	// Moved says that a new file is a removed one, byte for byte.
	Moved bool
	// data is the new side as it is stored, binary or not.
	data []byte
}

// Change is the difference between the last commit and an attempt's tree.
type Change struct {
	Settings config.Guards
	Files    []File
	// Folders are the dependency folders that it adds. Their files are not in Files.
	Folders []string
	// Own are the user's own secrets, which the caller sets before it asks for any.
	Own []secret.Own

	// large are the changes to files that were too large to hold, and inLarge their new secrets.
	large   []git.Change
	inLarge []secret.Secret

	oldLines map[string]bool
	secrets  *[]secret.Secret
	tests    *testChange
	parsed   map[string]versions
}

// Load reads the files that differ from the tree base.
func Load(
	ctx context.Context, repo *git.Repo, settings config.Guards, base git.Tree, changes []git.Change,
) (*Change, error) {
	c := &Change{Settings: settings}
	for _, folder := range dependencyFolders(changes) {
		if tracked, err := repo.Resolve(ctx, string(base)+":"+folder); err != nil {
			return nil, err
		} else if tracked == "" {
			c.Folders = append(c.Folders, folder)
		}
	}
	changes = slices.DeleteFunc(slices.Clone(changes), func(change git.Change) bool {
		return slices.ContainsFunc(c.Folders, func(folder string) bool { return strings.HasPrefix(change.Path, folder+"/") })
	})
	var ids []string
	removed := map[string]bool{}
	for _, change := range changes {
		removed[change.From.ID] = removed[change.From.ID] || !change.To.Exists()
		for _, side := range []git.Entry{change.From, change.To} {
			if side.Exists() && !side.IsSubmodule() {
				ids = append(ids, side.ID)
			}
		}
	}
	blobs, err := repo.Blobs(ctx, ids, maxFileBytes, maxTotalBytes)
	for _, change := range changes {
		before, after := blobs[change.From.ID], blobs[change.To.ID]
		c.Files = append(c.Files, File{
			Path: change.Path, Existed: change.From.Exists(), Exists: change.To.Exists(),
			Old: textOf(before.Data), New: textOf(after.Data), Size: after.Size,
			Moved: removed[change.To.ID], data: after.Data,
		})
		if after.Size > int64(len(after.Data)) && !removed[change.To.ID] {
			c.large = append(c.large, change)
		}
	}
	return c, err
}

func textOf(data []byte) string {
	if decoded := text.Decode(data); !strings.ContainsRune(decoded[:min(len(decoded), 8000)], 0) {
		return decoded
	}
	return ""
}

// Allows reports whether guards.allow names a path.
func Allows(settings config.Guards, file string) bool { return matches(settings.Allow, file) }

// Allows is the same, with the change's settings.
func (c *Change) Allows(file string) bool { return Allows(c.Settings, file) }

// isNewLine is false for a line that was only moved or indented, even from another file.
func (c *Change) isNewLine(line string) bool {
	if c.oldLines == nil {
		c.oldLines = map[string]bool{"": true}
		for _, f := range c.Files {
			for old := range strings.Lines(f.Old) {
				c.oldLines[strings.TrimSpace(old)] = true
			}
		}
	}
	return !c.oldLines[strings.TrimSpace(line)]
}

// matches reports whether a pattern names a file, or a folder that it is in. As in .gitignore, one
// with no slash matches at any depth.
func matches(patterns []string, file string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if !strings.Contains(strings.TrimSuffix(pattern, "/"), "/") {
			pattern = "**/" + pattern
		}
		pattern = strings.TrimPrefix(path.Clean(pattern), "/")
		return doublestar.MatchUnvalidated(pattern, file) || doublestar.MatchUnvalidated(pattern+"/**", file)
	})
}

// failed returns the result of a guard, or none if it found nothing.
func failed(name, fix string, findings []record.Finding) []record.GateResult {
	if len(findings) == 0 {
		return nil
	}
	return []record.GateResult{record.FailedWith(name+" guard", record.GateGuard, fix, findings)}
}
