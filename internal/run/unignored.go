package run

import (
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"gatekeeper/internal/gate/guard"
	"gatekeeper/internal/text"
)

// Unignored are the folders of installed packages that git neither tracks nor ignores. The usual remedies for a
// tree that is not clean are wrong for them: a stash takes them away, and a workspace copies only what git ignores.
type Unignored []string

// FindUnignored looks for such folders among a checkout's untracked files.
func FindUnignored(untracked []string) Unignored { return guard.DependencyFolders(untracked) }

// Holds reports whether a file is in one of the folders.
func (u Unignored) Holds(file string) bool {
	return slices.ContainsFunc(u, func(folder string) bool { return strings.HasPrefix(file, folder+"/") })
}

// Problem says what is wrong.
func (u Unignored) Problem() string {
	return "git does not ignore the packages or caches in " + text.Paths(u) + ", so a workspace would not have them"
}

var patternEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)

// Command returns a shell line that has git ignore the folders, and changes no tracked file.
func (u Unignored) Command() string {
	var patterns []string
	for _, folder := range u {
		patterns = append(patterns, "/"+patternEscaper.Replace(folder)+"/")
	}
	return `printf '\n%s\n' ` + shellquote.Join(patterns...) + ` >>"$(git rev-parse --git-path info/exclude)"`
}
