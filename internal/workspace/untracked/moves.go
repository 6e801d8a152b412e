package untracked

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// moves turns the paths of the user's folders into those of their copies.
type moves struct {
	// list has the longest path first, so that a folder inside another can move differently.
	list []move
}

type move struct{ from, to string }

func (m *moves) add(from, to string) {
	m.list = append(m.list, move{from, to})
	if escaped := inURL(from); escaped != from {
		m.list = append(m.list, move{escaped, inURL(to)})
	}
	slices.SortStableFunc(m.list, func(a, b move) int { return len(b.from) - len(a.from) })
}

func inURL(path string) string { return (&url.URL{Path: path}).EscapedPath() }

// String tells one set of moves from another.
func (m *moves) String() string {
	var all strings.Builder
	for _, move := range m.list {
		all.WriteString(move.from + "\x00" + move.to + "\x00")
	}
	return all.String()
}

// affect reports whether a text names something that has moved.
func (m *moves) affect(text string) bool { return m.apply(text) != text }

// apply rewrites every moved path in a text.
func (m *moves) apply(text string) string {
	if !slices.ContainsFunc(m.list, func(move move) bool { return strings.Contains(text, move.from) }) {
		return text
	}
	var out strings.Builder
	written := 0
	for i := 0; i < len(text); i++ {
		if text[i] != '/' || !mayPrecedePath(text[:i]) {
			continue
		}
		for _, move := range m.list {
			rest, found := strings.CutPrefix(text[i:], move.from)
			if found && (rest == "" || !isNameByte(rest[0])) {
				out.WriteString(text[written:i])
				out.WriteString(move.to)
				written = i + len(move.from)
				i = written - 1
				break
			}
		}
	}
	return out.String() + text[written:]
}

func mayPrecedePath(before string) bool {
	if before == "" || !isNameByte(before[len(before)-1]) {
		return true
	}
	return strings.HasSuffix(before, "-I") || strings.HasSuffix(before, "-L") // A compiler's flags.
}

func isNameByte(b byte) bool {
	return isAlphanumeric(b) || b >= 0x80 || strings.IndexByte("-_.+~@%", b) >= 0
}

func isAlphanumeric(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9'
}

// link returns what the copy of a link in a tree should hold.
func (m *moves) link(t *tree, path string) (string, error) {
	written, err := os.Readlink(path)
	if err != nil {
		return "", err
	}
	target := linkTarget(path)
	if filepath.IsAbs(written) {
		if !m.affect(target) && m.affect(resolved(target)) {
			target = resolved(target)
		}
		return m.apply(target), nil
	}
	// A relative link stays as it is if it leads to the same thing from its new place.
	place := filepath.Dir(t.to + strings.TrimPrefix(path, t.from))
	if filepath.Join(place, written) == m.apply(target) {
		return written, nil
	}
	return m.apply(target), nil
}

// linkTarget returns the absolute path that a link names.
func linkTarget(link string) string {
	target, _ := os.Readlink(link)
	if filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(filepath.Dir(link), target)
}

// otherNames returns a folder's path, and the other paths to it that links make and that hints begin with.
func otherNames(folder string, hints []string) []string {
	names := []string{folder, resolved(folder)}
	info, err := os.Stat(folder)
	if err != nil {
		return names[:1]
	}
	seen := map[string]bool{"/": true, ".": true}
	for _, hint := range hints {
		for dir := filepath.Clean(hint); !seen[dir]; dir = filepath.Dir(dir) {
			seen[dir] = true
			if candidate, err := os.Stat(dir); err == nil && os.SameFile(info, candidate) {
				names = append(names, dir)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
