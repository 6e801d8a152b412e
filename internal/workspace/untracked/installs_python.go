package untracked

import (
	"encoding/csv"
	"path/filepath"
	"slices"
	"strings"
)

// sitePackages returns the folders of packages in a Python environment.
func sitePackages(environment string) []string {
	var sites []string
	for _, name := range namesIn(environment + "/lib") {
		if site := environment + "/lib/" + name + "/site-packages"; stampOf(site).isDir() {
			sites = append(sites, site)
		}
	}
	return sites
}

// distribution is the record of an installed Python package.
type distribution struct{ folder, version string }

// distributionsIn returns a site's packages by name.
func distributionsIn(site string) map[string]distribution {
	found := map[string]distribution{}
	for _, entry := range namesIn(site) {
		if stem, isRecord := strings.CutSuffix(entry, ".dist-info"); isRecord {
			name, version, _ := strings.Cut(stem, "-")
			found[normalName(name)] = distribution{folder: site + "/" + entry, version: version}
		}
	}
	return found
}

// paths returns where the package's files are when it is installed in site.
func (d distribution) paths(site string) []string {
	paths := []string{filepath.Join(site, filepath.Base(d.folder))}
	reader := csv.NewReader(strings.NewReader(readText(d.folder + "/RECORD")))
	reader.FieldsPerRecord = -1
	rows, _ := reader.ReadAll()
	for _, row := range rows {
		paths = append(paths, filepath.Join(site, row[0]))
	}
	return paths
}

func pythonInstalls(t *tree, before ledger) installs {
	found := installs{tree: t}
	for _, site := range sitePackages(t.to) {
		var users map[string]distribution
		if t.top != nil {
			users = distributionsIn(t.from + strings.TrimPrefix(site, t.to))
		}
		for name, ours := range distributionsIn(site) {
			theirs, replaced := users[name]
			if theirs.version == ours.version || before.isUntouched(ours.folder+"/RECORD") {
				continue
			}
			p := install{name: name, version: ours.version, usersVersion: theirs.version, paths: ours.paths(site)}
			p.isLatest = stampOf(theirs.folder).Changed <= stampOf(ours.folder).Changed
			if replaced {
				p.paths = append(p.paths, theirs.paths(site)...)
			}
			p.paths = slices.DeleteFunc(p.paths, func(path string) bool { return !isWithin(path, t.to) })
			found.packages = append(found.packages, p)
		}
	}
	return found
}
