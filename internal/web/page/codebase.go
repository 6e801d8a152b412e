package page

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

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

// Source shows some lines of a file, numbered from first, with one of them marked.
func Source(r control.Repository, source explore.Source, shown List[string], first, marked int) Screen {
	return Screen{Title: line(source.File.Path), Body: sourceFile(r, source, shown, first, marked), section: sectionPlans}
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

// hitLines returns a few lines of a match: those around the one with the most words of the query.
func hitLines(m index.Match) (shown []hitLine) {
	const most = 6
	marks, best := map[int][]index.Highlight{}, m.Line
	for _, h := range m.Highlights {
		if marks[h.Line] = append(marks[h.Line], h); len(marks[h.Line]) > len(marks[best]) {
			best = h.Line
		}
	}
	all := strings.Split(m.Text, "\n")
	from := max(0, min(best-m.Line-1, len(all)-most))
	for i, whole := range all[from:min(from+most, len(all))] {
		l, at := hitLine{number: m.Line + from + i}, 0
		for _, h := range marks[l.number] {
			if start := h.Column - 1; start >= at && start < min(len(whole), 2000) && strings.HasPrefix(whole[start:], h.Text) {
				l.fragments, at = append(l.fragments, fragment{whole[at:start], false}, fragment{h.Text, true}), start+len(h.Text)
			}
		}
		l.fragments = append(l.fragments, fragment{whole[at:], false})
		shown = append(shown, l)
	}
	return shown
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
