package codebase

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"gatekeeper/internal/codebase/manifest"
	"gatekeeper/internal/index"
	"gatekeeper/internal/text"
)

// dependency is a declared one, with the files that import it.
type dependency struct {
	manifest.Dependency
	at             place
	sources, tests []place
}

// declared gives each import to the nearest manifest above its file that names it.
func (s *survey) declared() []*dependency {
	var all []*dependency
	byFolder := map[string][]*dependency{}
	for _, m := range s.manifests {
		for _, d := range m.Dependencies {
			one := &dependency{Dependency: d, at: place{m.Path, d.Line}}
			all, byFolder[path.Dir(m.Path)] = append(all, one), append(byFolder[path.Dir(m.Path)], one)
		}
	}
	for _, f := range slices.Concat(s.sources, only(s.tests, func(f *file) bool { return f.testModules == nil || f.isTestAt(0) })) {
		for _, i := range f.imports {
			for _, d := range providers(byFolder, f.folder(), i.Module) {
				uses := &d.sources
				if f.isTestLine(i.Line) {
					uses = &d.tests
				}
				if n := len(*uses); n == 0 || (*uses)[n-1].path != f.Path {
					*uses = append(*uses, place{f.Path, i.Line})
				}
			}
		}
	}
	return all
}

func providers(byFolder map[string][]*dependency, folder, module string) []*dependency {
	var found []*dependency
	for _, d := range byFolder[folder] {
		switch {
		case !d.Provides(module):
		case found == nil || len(d.Name) > len(found[0].Name):
			found = []*dependency{d}
		case d.Name == found[0].Name:
			found = append(found, d)
		}
	}
	if found == nil && folder != "." {
		return providers(byFolder, path.Dir(folder), module)
	}
	return found
}

func (s *survey) dependencies() []part {
	rows, indirect := map[manifest.Kind][][]string{}, tally{}
	var risks, unreadable []string
	for _, d := range s.declared() {
		kind, uses := d.Kind, d.sources
		// go.mod has no kind for what only tests need, and its "indirect" may be out of date.
		if isGo := path.Base(d.at.path) == "go.mod"; isGo && d.sources != nil {
			kind = manifest.Runtime
		} else if isGo && d.tests != nil {
			kind = manifest.Dev
		}
		if kind == manifest.Dev {
			uses = slices.Concat(d.tests, d.sources)
		}
		if d.Risk != "" {
			risks = append(risks, fmt.Sprintf("%s: %s (%s)", code(d.Name+" "+d.Version), prose(d.Risk, 200), d.at))
		}
		row := []string{code(d.Name), code(d.Version), d.at.String(), ""}
		if len(uses) > 0 {
			row[3] = fmt.Sprintf("%s, such as %s", text.Count(len(uses), "file"), uses[0])
		}
		if len(uses) == 1 {
			row[3] = uses[0].String()
		}
		if rows[kind] = append(rows[kind], row); kind == manifest.Indirect {
			indirect.add(d.at.path, d.at)
		}
	}
	for _, m := range s.manifests {
		if m.Err != nil {
			unreadable = append(unreadable, fmt.Sprintf("%s: %s", code(m.Path), prose(m.Err.Error(), 200)))
		}
	}
	list := func(kind manifest.Kind) string { return table("Name|Version|Declared|Imported by", rows[kind], 100) }
	return []part{
		{heading: "Runtime", body: list(manifest.Runtime)},
		{heading: "Optional", body: list(manifest.Optional)},
		{"Peer", "Whoever uses this project supplies these.", list(manifest.Peer)},
		{heading: "Development", body: list(manifest.Dev)},
		{heading: "Versions set for a workspace", body: list(manifest.Shared)},
		{heading: "Indirect", body: bullets(each(indirect.labels(), func(file string) string {
			return strconv.Itoa(len(indirect[file])) + " that other dependencies need, from " + indirect[file][0].String()
		}), 10)},
		{heading: "Risky constraints", body: bullets(risks, 40)},
		{heading: "Security notes", body: bullets(s.securityNotes(), 30)},
		{heading: "Manifests that could not be read", body: bullets(unreadable, 10)},
	}
}

func (s *survey) securityNotes() []string {
	var notes, audits []string
	for _, m := range s.manifests {
		for _, n := range m.Security {
			notes = append(notes, fmt.Sprintf("%s (%s).", n.Text, place{m.Path, n.Line}))
		}
		if len(m.Dependencies) == 0 {
			continue
		}
		if m.Locks != nil && !s.hasAbove(path.Dir(m.Path), m.Locks) {
			notes = append(notes, fmt.Sprintf("%s has no lock file, or git ignores it, so nothing here fixes exactly what is installed.", code(m.Path)))
		}
		if !slices.Contains(audits, code(m.Audit)) {
			audits = append(audits, code(m.Audit))
		}
	}
	if audits != nil {
		notes = slices.Insert(notes, 0, "Known vulnerabilities were not looked up. For those, run "+strings.Join(audits, " and ")+".")
	}
	return notes
}

// hasAbove looks in a folder and those above it. A file that the index skipped counts.
func (s *survey) hasAbove(folder string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := s.ix.File(path.Join(folder, name))
		missing, ok := errors.AsType[*index.NotIndexedError](err)
		return !ok || missing.Skip != ""
	}) || folder != "." && s.hasAbove(path.Dir(folder), names)
}
