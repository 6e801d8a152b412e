package page

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"gatekeeper/internal/control"
	"gatekeeper/internal/explore"
	"gatekeeper/internal/index"
	"gatekeeper/internal/text"
)

func mapURL(repositoryID string) string { return RepositoryURL(repositoryID) + "/map" }

func docsURL(repositoryID string) string { return RepositoryURL(repositoryID) + "/docs" }

// sourceURL is the address of a file, and of one line in it unless that is 0.
func sourceURL(repositoryID, path string, line int) string {
	address := mapURL(repositoryID) + "/file?path=" + url.QueryEscape(path)
	if line > 0 {
		address += fmt.Sprintf("&line=%d#L%[1]d", line)
	}
	return address
}

// citedURL is the address of a line as it was numbered at some time.
func citedURL(repositoryID, path string, line int, at time.Time) string {
	return sourceURL(repositoryID, path, 0) + fmt.Sprintf("&line=%d&cited=%d", line, at.Unix())
}

func symbolURL(repositoryID string, s index.Symbol) string {
	return mapURL(repositoryID) + "/symbol?name=" + url.QueryEscape(s.ID)
}

// Documents shows the document at an index, or with -1 says that there are none.
func Documents(r control.Repository, library explore.Library, chosen int) Screen {
	title := "Documents"
	if chosen >= 0 {
		title = library.Documents[chosen].Title
	}
	return Screen{Title: title + " · " + line(r.Name), Body: documents(r, library, chosen), section: sectionPlans}
}

// Map shows a repository's most important symbols.
func Map(r control.Repository, overview explore.Overview) Screen {
	return Screen{Title: "Map of " + line(r.Name), Body: repoMap(r, overview), section: sectionPlans}
}

// IndexedFiles lists a repository's files.
func IndexedFiles(r control.Repository, files List[index.File]) Screen {
	return Screen{Title: "Files of " + line(r.Name), Body: indexedFiles(r, files), section: sectionPlans}
}

// Search shows what a query found.
func Search(r control.Repository, query string, hits explore.Hits) Screen {
	return Screen{Title: "Search for " + text.Line(query, 60), Body: searchHits(r, query, hits), section: sectionPlans}
}

// Source shows some lines of a file, numbered from first, with one of them marked. Stale says that
// a line was asked for, and is no longer there.
func Source(r control.Repository, source explore.Source, shown List[string], first, marked int, stale bool) Screen {
	return Screen{
		Title: line(source.File.Path), Body: sourceFile(r, source, shown, first, marked, stale), section: sectionPlans,
	}
}

// Symbol shows the first of a name's declarations with some of its usages, and leads to the rest.
func Symbol(r control.Repository, found []explore.Declaration, usages List[index.Usage]) Screen {
	return Screen{Title: line(found[0].Symbol.Qualified()), Body: declaration(r, found, usages), section: sectionPlans}
}

// codeLine keeps a line's indentation, and bounds one that is minified.
func codeLine(s string) string { return text.Truncate(text.Clean(s), 2000) }

// fragment is a piece of a line that does or does not match a query.
type fragment struct {
	text    string
	matches bool
}

type hitLine struct {
	number    int
	fragments []fragment
}

// bestLine returns the line of a match that has the whole query, or else the most of its different words.
func bestLine(m index.Match, query string) int {
	words, best := map[int][]string{}, m.Line
	for _, h := range m.Highlights {
		if word := strings.ToLower(h.Text); !slices.Contains(words[h.Line], word) {
			words[h.Line] = append(words[h.Line], word)
		}
		if len(words[h.Line]) > len(words[best]) {
			best = h.Line
		}
	}
	whole := slices.IndexFunc(strings.Split(m.Text, "\n"), func(l string) bool {
		return strings.Contains(strings.ToLower(l), strings.ToLower(strings.TrimSpace(query)))
	})
	if whole >= 0 {
		return m.Line + whole
	}
	return best
}

// hitLines returns a few lines of a match, around its best one.
func hitLines(m index.Match, query string) (shown []hitLine, best int) {
	const most, lead = 6, 120
	best = bestLine(m, query)
	all := strings.Split(m.Text, "\n")
	from := max(0, min(best-m.Line-1, len(all)-most))
	for i, whole := range all[from:min(from+most, len(all))] {
		l, at := hitLine{number: m.Line + from + i}, 0
		for _, h := range m.Highlights {
			start := h.Column - 1
			if h.Line != l.number || start < at || start >= len(whole) || !strings.HasPrefix(whole[start:], h.Text) {
				continue
			}
			before := whole[at:start]
			if len(before) > 2*lead { // A long line is cut around what matched in it.
				before = "…" + strings.ToValidUTF8(before[len(before)-lead:], "")
			}
			l.fragments = append(l.fragments, fragment{before, false}, fragment{h.Text, true})
			at = start + len(h.Text)
			if len(l.fragments) > 20 {
				break
			}
		}
		l.fragments = append(l.fragments, fragment{text.Truncate(whole[at:], 2*lead), false})
		shown = append(shown, l)
	}
	return shown, best
}

// neighbour is a file at the other end of some edges.
type neighbour struct {
	path    string
	symbols []string
}

func neighbours(edges []index.Edge, own string) (all []neighbour) {
	for _, edge := range edges {
		other := edge.To
		if other == own {
			other = edge.From
		}
		if len(all) == 0 || all[len(all)-1].path != other {
			all = append(all, neighbour{path: other})
		}
		last := &all[len(all)-1]
		last.symbols = slices.Compact(slices.Sorted(slices.Values(append(last.symbols, edge.Symbols...))))
	}
	return all
}

func namesakes(found []explore.Declaration) (others []index.Symbol) {
	for _, d := range found[1:] {
		others = append(others, d.Symbol)
	}
	return others
}

func usageCount(d explore.Declaration) string {
	if len(d.Possible) > 0 {
		return fmt.Sprintf("%s, and %d possible", text.Count(len(d.Usages), "usage"), len(d.Possible))
	}
	return text.Count(len(d.Usages), "usage")
}
