package codebase

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"gatekeeper/internal/codebase/source"
	"gatekeeper/internal/index/syntax"
	"gatekeeper/internal/index/tree"
	"gatekeeper/internal/text"
)

func (s *survey) dataFlow() []part {
	return []part{
		{heading: "Stores", body: whereUsed(s.seen(stores), "Store")},
		{heading: "Tables", body: bullets(firstPlaces(s.tables()), 60)},
		{heading: "Outside calls", body: whereUsed(s.seen(outsideCalls), "Call")},
		{
			"From a program to its data",
			"Each is a shortest chain of imports, which calls may or may not follow.", bullets(s.chains(), 15),
		},
		{heading: "Events and queues", body: whereUsed(s.seen(events), "What")},
		{heading: "Formats", body: whereUsed(s.seen(formats), "Format")},
		{
			"Environment variables", "Those that are read by a name written out at the call.",
			bullets(firstPlaces(s.environment()), 40),
		},
	}
}

func whereUsed(seen tally, what string) string {
	return table(what+"|Folders|Example", each(seen.labels(), func(label string) []string {
		return []string{label, series(each(seen.folders(label).labels(), folderName), 4), seen.example(label).String()}
	}), len(seen))
}

func firstPlaces(t tally) []string {
	return each(slices.Sorted(maps.Keys(t)), func(name string) string {
		return fmt.Sprintf("%s (%s)", code(name), t[name][0])
	})
}

var (
	createTable = text.Pattern("(?im)^[ \\t]*CREATE\\s+(?:VIRTUAL\\s+)?TABLE\\s+(?:IF\\s+NOT\\s+EXISTS\\s+)?[\"`]?([\\w.]+)[\"`]?\\s*(?:\\(|USING)")
	prismaModel = text.Pattern(`(?m)^model\s+(\w+)\s*\{`)
	mappedTable = text.Pattern(`^\s*(?:=|name\s*=)?\s*["'](\w+)["']`)
)

// tables finds those that SQL creates, and those that a mapper's classes name.
func (s *survey) tables() tally {
	found := tally{}
	for _, f := range s.ix.Files() {
		pattern := createTable
		if ending := path.Ext(f.Path); f.Role != tree.Source || ending != ".sql" && ending != ".prisma" {
			continue
		} else if ending == ".prisma" {
			pattern = prismaModel
		}
		schema := source.Scan("", content(s.ix, f.Path))
		for _, at := range pattern().FindAllStringSubmatchIndex(schema.Text, -1) {
			found.add(schema.Text[at[2]:at[3]], place{f.Path, schema.LineAt(at[2])})
		}
	}
	for _, f := range s.sources {
		for _, literal := range f.text.Strings {
			// In Python, a string that is a statement of its own is documentation.
			before := strings.TrimRight(f.text.Code[f.text.Offset(f.text.LineAt(literal.Start)):literal.Start], " \t\"'r")
			if words := f.text.Text[literal.Start:literal.End]; strings.Contains(words, "CREATE ") &&
				!f.isTestAt(literal.Start) && (before != "" || f.Language != syntax.Python) {
				for _, at := range createTable().FindAllStringSubmatchIndex(words, -1) {
					found.add(words[at[2]:at[3]], f.at(literal.Start+at[2]))
				}
			}
		}
		f.collect(found, mappedTable().FindStringSubmatch, "__tablename__", "db_table", "@Table(", "pgTable(", "sqliteTable(",
			"mysqlTable(")
	}
	return found
}

var variableName = text.Pattern(`^(?:\.([A-Z][A-Z0-9_]*)\b|(?:\.get\(|[\[(])\s*["'](\w+)["']\s*[,)\]])`)

func (s *survey) environment() tally {
	found := tally{}
	for _, f := range s.sources {
		f.collect(found, variableName().FindStringSubmatch,
			"os.Getenv", "os.LookupEnv", "process.env", "import.meta.env", "os.environ", "getenv", "env::var", "env::var_os",
			"GetEnvironmentVariable", "ENV")
	}
	return found
}

// collect adds the name that follows each of some needles.
func (f *file) collect(into tally, match func(string) []string, needles ...string) {
	for _, needle := range needles {
		for at := range f.text.Find(needle) {
			if groups := match(ahead(f.text.Text, at+len(needle))); groups != nil && !f.isTestAt(at) {
				into.add(strings.Join(groups[1:], ""), f.at(at))
			}
		}
	}
}

// chains lead from the main programs to the unit that most uses each store and outside call.
func (s *survey) chains() []string {
	var chains []string
	told := map[string]bool{}
	l, seen := s.layout, s.seen(stores)
	maps.Copy(seen, s.seen(outsideCalls))
	for _, start := range first(s.programs(), 3) {
		ways, reached := l.ways(l.byName[l.unitOf(start.path)]), map[string][]string{}
		for _, label := range seen.labels() {
			users := seen.by(label, func(at place) string { return l.unitOf(at.path) })
			if near := only(users.labels(), func(name string) bool { return len(ways[name]) > 1 }); len(near) > 0 &&
				!told[label] && !strings.HasPrefix(label, "Files") {
				told[label] = true
				reached[near[0]] = append(reached[near[0]], fmt.Sprintf("%s (%s)", label, users[near[0]][0]))
			}
		}
		for _, name := range slices.Sorted(maps.Keys(reached)) {
			chains = append(chains, strings.Join(each(ways[name], folderName), " → ")+": "+strings.Join(reached[name], "; "))
		}
	}
	return chains
}
