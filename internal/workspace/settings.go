package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gatekeeper/internal/git"
)

type setting struct{ key, value string }

// settings are what git's config says in the user's checkout.
type settings struct {
	// all are in force there, and own are those that would not be in force anywhere else.
	all, own []setting
	// remotes are those of the repository that lead to a remote, or may hold a login.
	remotes []setting
}

// notCarried start the keys that describe the user's own git folder.
var notCarried = []string{
	"core.bare", "core.worktree", "core.repositoryformatversion", "core.fsmonitor", "core.sharedrepository",
	"core.splitindex", "extensions.", "include.", "includeif.", "maintenance.",
}

// remoteKeys start those that lead to a remote, or may hold a login.
var remoteKeys = []string{
	"core.sshcommand", "core.askpass", "remote.", "branch.", "url.", "credential.", "http.", "sendemail.",
	"lfs.http", "lfs.url", "lfs.pushurl",
}

func (s setting) isAmong(prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s.key, prefix) })
}

// isRelativeRemote reports whether the setting is a remote's address, given as a path from the checkout.
func (s setting) isRelativeRemote() bool {
	isAddress := strings.HasPrefix(s.key, "remote.") && strings.HasSuffix(s.key, "url")
	return isAddress && (strings.HasPrefix(s.value, "../") || strings.HasPrefix(s.value, "./"))
}

func readSettings(ctx context.Context, checkout *git.Repo) (settings, error) {
	all, err := listSettings(ctx, checkout)
	if err != nil {
		return settings{}, err
	}
	// What is left is the repository's own, or comes from an includeIf that the workspace would not match.
	everywhere, err := listSettings(ctx, &git.Repo{Root: "/", Scope: checkout.Scope})
	if err != nil {
		return settings{}, err
	}
	s := settings{all: all}
	for _, one := range all {
		if i := slices.Index(everywhere, one); i >= 0 {
			everywhere = slices.Delete(everywhere, i, i+1)
			continue
		}
		if one.key == "lfs.storage" && !filepath.IsAbs(one.value) {
			one.value = filepath.Join(checkout.CommonDir, one.value)
		}
		if one.isRelativeRemote() {
			one.value = filepath.Join(checkout.Root, one.value)
		}
		switch {
		case one.isAmong(remoteKeys):
			s.remotes = append(s.remotes, one)
		case !one.isAmong(notCarried):
			s.own = append(s.own, one)
		}
	}
	return s, nil
}

func listSettings(ctx context.Context, repo *git.Repo) ([]setting, error) {
	out, err := repo.Run(ctx, "config", "--list", "-z")
	var listed []setting
	for entry := range strings.SplitSeq(out, "\x00") {
		key, value, hasValue := strings.Cut(entry, "\n")
		if !hasValue {
			value = "true"
		}
		if key != "" {
			listed = append(listed, setting{key, value})
		}
	}
	return listed, err
}

// value returns the setting that is in force for a key, or "".
func (s settings) value(key string) string {
	for _, one := range slices.Backward(s.all) {
		if one.key == key {
			return one.value
		}
	}
	return ""
}

// forPrivateFolder keeps git from refusing a file, running a hook, or missing a change of letter case.
// It also has git write many files on all cores.
func (s settings) forPrivateFolder() string {
	return s.with(setting{"core.hooksPath", os.DevNull}, setting{"core.safecrlf", "false"}, setting{"core.ignorecase", "false"},
		setting{"checkout.workers", "0"})
}

// forProcesses spares their commits, which are thrown away, the user's signing key.
func (s settings) forProcesses(hooksDir string, withRemotes bool) string {
	more := []setting{{"core.hooksPath", hooksDir}, {"commit.gpgsign", "false"}, {"tag.gpgsign", "false"}}
	if withRemotes {
		more = append(more, s.remotes...)
	}
	return s.with(more...)
}

// with returns the text of a config file.
func (s settings) with(more ...setting) string {
	always := []setting{
		{"core.repositoryformatversion", "0"}, {"core.bare", "false"}, {"core.fsmonitor", "false"}, {"index.sparse", "false"},
		{"gc.auto", "0"}, {"maintenance.auto", "false"}, {"lfs.skipdownloaderrors", "true"},
	}
	if format := s.value("extensions.objectformat"); format != "" {
		always = append(always, setting{"core.repositoryformatversion", "1"}, setting{"extensions.objectformat", format})
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	var file strings.Builder
	for _, one := range slices.Concat(s.own, always, more) {
		section, rest, _ := strings.Cut(one.key, ".")
		name := rest
		if dot := strings.LastIndex(rest, "."); dot >= 0 {
			section, name = fmt.Sprintf(`%s "%s"`, section, quote(rest[:dot])), rest[dot+1:]
		}
		fmt.Fprintf(&file, "[%s]\n\t%s = \"%s\"\n", section, name, quote(one.value))
	}
	return file.String()
}
