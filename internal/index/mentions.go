package index

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"gatekeeper/internal/index/graph"
	"gatekeeper/internal/index/parallel"
	"gatekeeper/internal/index/tree"
	"gatekeeper/internal/text"
)

// largestSearched bounds a file that is searched although it is too large to index.
const largestSearched = 32 << 20

// Mention is a place where a name stands as a whole word.
type Mention struct {
	Path         string
	Line, Column int
	// Before and After are the text on each side of the name, within its line and a few hundred bytes.
	Before, After string
	// Skip says why the file is not indexed, and is empty if it is. Role is known only if it is.
	Skip tree.Skip
	Role tree.Role
}

// Mentions searches the text of the tree's files for a name, in order of path and line. It also reads
// those that are not indexed, unless they are secret, binary, or gatekeeper's own.
func (ix *Index) Mentions(name string) []Mention {
	found := make([][]Mention, len(ix.entries))
	var oneLargeFile sync.Mutex
	parallel.Each(len(found), func(i int) {
		e := ix.entries[i]
		isText := slices.Contains([]tree.Skip{"", tree.Excluded, tree.Vendored, tree.Oversized, tree.Minified}, e.Skip)
		if name == "" || !isText || e.Size > largestSearched || strings.HasPrefix(e.Path, ".gatekeeper/") {
			return
		}
		if e.Size > 1<<20 {
			oneLargeFile.Lock()
			defer oneLargeFile.Unlock()
		}
		data, _ := ix.reader.Read(e.Path)
		isWide := bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff})
		if !isWide && !bytes.Contains(data, []byte(name)) {
			return
		}
		if skip := tree.SkipContent(e.Path, data); skip != tree.Binary && skip != tree.Secret {
			found[i] = mentionsIn(e, text.Decode(data), name)
		}
	})
	return slices.Concat(found...)
}

func mentionsIn(e *entry, source, name string) (found []Mention) {
	const side = 300
	isWord := func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	number := 0
	for line := range strings.SplitSeq(source, "\n") {
		number++
		for end := 0; strings.Contains(line[end:], name); {
			start := end + strings.Index(line[end:], name)
			end = start + len(name)
			previous, _ := utf8.DecodeLastRuneInString(line[:start])
			next, _ := utf8.DecodeRuneInString(line[end:])
			if !isWord(previous) && !isWord(next) {
				before, after := line[max(0, start-side):start], line[end:min(len(line), end+side)]
				found = append(found, Mention{
					e.Path, number, start + 1, strings.Clone(before), strings.Clone(after), e.Skip, e.role,
				})
			}
		}
	}
	return found
}

// Versions has, for each indexed file, a value that changes when its content does.
func (ix *Index) Versions() map[string]string {
	versions := make(map[string]string, len(ix.files))
	for _, f := range ix.files {
		versions[f.Path] = string(f.key[:])
	}
	return versions
}

// Meant returns, by line, the declarations that the index takes a name to stand for in a file.
func (ix *Index) Meant(path, name string) map[int]string {
	file, found := ix.position(path)
	if !found || !ix.files[file].mayMention(referencesPart, name) {
		return nil
	}
	meant := map[int]string{}
	for _, use := range ix.graph().Uses(file) {
		if use.Name != name || use.Certainty == graph.Possible {
			continue
		}
		for _, site := range use.Sites {
			meant[site.Line] = ix.symbolOf(use.Target, ix.graph().Symbol(use.Target)).ID
		}
	}
	return meant
}

// Undeclared returns a symbol for a declaration that the index does not hold, such as a local variable's.
func Undeclared(s Symbol) Symbol {
	s.id = graph.ID{File: -1, Symbol: -1}
	return s
}
