package control

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"gatekeeper/internal/errkind"
	"gatekeeper/internal/text"
)

// scpLike is git's short form for SSH, as in git@example.com:team/app.git.
var scpLike = text.Pattern(`^(\w[\w.+-]*@)?\w[\w.-]*:[^:-]`)

var scpWithPassword = text.Pattern(`^[^@/]*:[^@/]*@`)

func looksLikeURL(given string) bool {
	return strings.Contains(given, "://") || scpLike().MatchString(given)
}

// checkURL refuses one that holds a credential, or that git would take for a command.
func checkURL(given string) error {
	address, err := url.Parse(given)
	switch schemed := strings.Contains(given, "://"); {
	case strings.ContainsFunc(given, unicode.IsControl):
	case !schemed && scpLike().MatchString(given) && !scpWithPassword().MatchString(given):
		return nil
	case !schemed, err != nil, !slices.Contains([]string{"https", "http", "ssh", "git", "file"}, address.Scheme),
		strings.HasPrefix(address.Host, "-"):
	case holdsCredential(address):
		return errkind.Invalid("the repository's URL holds a user name, a password or a query, and would put it in the database; leave that out, and give each worker a git credential helper or an SSH key")
	default:
		return nil
	}
	return errkind.Invalid("that is not a repository's URL; give one such as https://example.com/team/app.git or git@example.com:team/app.git")
}

func holdsCredential(address *url.URL) bool {
	_, password := address.User.Password()
	return password || address.RawQuery != "" || address.User != nil && address.Scheme != "ssh"
}

// RemoteURL returns the URL that a person means by a URL, one of the checkout's remotes, or a path.
func (p *Project) RemoteURL(ctx context.Context, given string) (string, error) {
	dir := p.Dir
	if p.Repo != nil && !looksLikeURL(given) {
		if configured, err := p.Repo.Run(ctx, "config", "--get", "remote."+given+".url"); err == nil {
			given, dir = configured, p.Repo.Root
			// The user's own login is not the workers'.
			if address, err := url.Parse(given); err == nil && strings.HasPrefix(address.Scheme, "http") {
				address.User = nil
				given = address.String()
			}
		}
	}
	if looksLikeURL(given) {
		return strings.TrimRight(given, "/"), checkURL(given)
	}
	folder := given
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(dir, folder)
	}
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return "", errkind.Invalid("%q is not a URL, a remote of this checkout or a folder; give a URL such as git@example.com:team/app.git", given)
	}
	return (&url.URL{Scheme: "file", Path: filepath.Clean(folder)}).String(), nil
}
