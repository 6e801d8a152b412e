package tree

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"gatekeeper/internal/config"
)

// Skip is a reason to leave a file out.
type Skip string

// The reasons.
const (
	Secret     Skip = "secret"
	Excluded   Skip = "excluded"
	Vendored   Skip = "vendored"
	Oversized  Skip = "oversized"
	Binary     Skip = "binary"
	Minified   Skip = "minified"
	Link       Skip = "link"
	Unreadable Skip = "unreadable"
)

type rules struct {
	config.Index
	// named holds the folders that include spells out, which are wanted even if they are vendored.
	named []string
}

func newRules(settings config.Index) rules {
	return rules{settings, strings.Split(strings.Join(settings.Include, "/"), "/")}
}

// Matches reports whether a path fits one of some patterns. A pattern may name a folder above the
// file, and one with no slash in it applies at any depth.
func Matches(patterns []string, file string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if pattern = strings.TrimSuffix(pattern, "/"); !strings.Contains(pattern, "/") {
			pattern = "**/" + pattern
		}
		pattern = strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/")
		return doublestar.MatchUnvalidated(pattern, file) || doublestar.MatchUnvalidated(pattern+"/**", file)
	})
}

func (r rules) skip(f File) Skip {
	dir, name := path.Split(f.Path)
	for start := 0; start < len(dir); {
		end := start + strings.IndexByte(dir[start:], '/')
		if skip := r.skipFolder(dir[:start], dir[start:end]); skip != "" {
			return skip
		}
		start = end + 1
	}
	name = strings.ToLower(name)
	switch {
	case isSecret(name):
		return Secret
	case len(r.Include) > 0 && !Matches(r.Include, f.Path), Matches(r.Exclude, f.Path):
		return Excluded
	case !utf8.ValidString(f.Path) || strings.ContainsFunc(f.Path, unicode.IsControl):
		return Unreadable // Its name could not be printed on a line and read back.
	case float64(f.Size) > r.MaxFileMB*(1<<20):
		return Oversized
	case hasSuffix(name, ".min.js", ".min.mjs", ".min.css", ".js.map", ".mjs.map", ".css.map", ".ts.map"):
		return Minified
	case strings.Contains("/"+dir, "/dist/") && hasSuffix(name, ".js", ".mjs", ".cjs", ".d.ts", ".css") &&
		!slices.Contains(r.named, "dist"):
		return Vendored
	}
	return ""
}

func (r rules) skipFolder(above, name string) Skip {
	switch name {
	case ".ssh", ".aws", ".gnupg", ".kube", ".secrets", ".env":
		return Secret
	case ".gatekeeper", ".git", ".hg", ".svn", ".jj":
		return Excluded
	case "vendor", "vendored", "_vendor", "third_party", "third-party", "node_modules", "bower_components",
		"site-packages",
		"Pods", ".yarn", ".venv", ".tox", ".gradle", ".next", "__pycache__":
		// In a Java package, a vendor is one who sells things.
		if !slices.Contains(r.named, name) && !strings.Contains(above, "main/java/") &&
			!strings.Contains(above, "main/kotlin/") {
			return Vendored
		}
	}
	return ""
}

// isSecret knows the files that hold credentials by their lower-case names.
func isSecret(name string) bool {
	ending := path.Ext(name)
	switch ending {
	case ".env", ".envrc", ".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx", ".tfvars",
		".tfstate", ".secret", ".secrets",
		".npmrc", ".pypirc", ".netrc", ".pgpass", ".htpasswd", ".git-credentials", ".dockercfg", ".s3cfg":
		return true
	case "", ".json", ".yaml", ".yml", ".toml", ".ini", ".txt", ".xml", ".properties", ".conf":
		stem, _, _ := strings.Cut(strings.TrimPrefix(name, "."), ".")
		if slices.Contains([]string{"secret", "secrets", "credentials", "kubeconfig", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"}, stem) {
			return true
		}
	}
	return name == ".dev.vars" || strings.Contains(name, ".tfstate.") || strings.Contains(name, ".tfvars.") ||
		strings.HasPrefix(name, ".env") && !unicode.IsLetter(rune(name[len(".env")]))
}

// SkipContent says why a file with this content is not indexed, if it is not.
func SkipContent(file string, data []byte) Skip {
	const sample, longLine = 8 << 10, 300
	head := data[:min(len(data), sample)]
	utf16 := bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff})
	switch {
	case !utf16 && (bytes.IndexByte(data, 0) >= 0 || len(bytes.ToValidUTF8(head, nil)) < len(head)*7/10 || bytes.HasPrefix(data, []byte("%PDF-"))):
		return Binary
	case kindOf(file) != Source && bytes.Contains(data, []byte("PRIVATE KEY-----")) && kindOf(file) != Docs,
		bytes.HasPrefix(data, []byte("-----BEGIN ")) && bytes.Contains(head, []byte("PRIVATE KEY")):
		return Secret
	case kindOf(file) != Docs && len(data) > longLine*(3+bytes.Count(data, []byte("\n"))+bytes.Count(data, []byte("\r"))):
		return Minified
	}
	return ""
}

func hasSuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}
