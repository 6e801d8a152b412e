package stray

import (
	"encoding/base64"
	"encoding/csv"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// installedDist is a Python distribution, as its installer recorded it.
type installedDist struct {
	// info is its dist-info or egg-info folder.
	info, name string
}

func distsIn(site string) (dists []installedDist) {
	entries, _ := os.ReadDir(site)
	for _, entry := range entries {
		if ending := filepath.Ext(entry.Name()); ending == ".dist-info" || ending == ".egg-info" {
			name, _, _ := strings.Cut(strings.TrimSuffix(entry.Name(), ending), "-")
			dists = append(dists, installedDist{filepath.Join(site, entry.Name()), normal(name)})
		}
	}
	return dists
}

// files returns the digest of each of its files, by its path from the site folder.
func (d installedDist) files() map[string]string {
	reader := csv.NewReader(strings.NewReader(readText(filepath.Join(d.info, "RECORD"))))
	reader.FieldsPerRecord = 3
	rows, _ := reader.ReadAll() // A damaged record lists nothing.
	files := map[string]string{}
	for _, row := range rows {
		files[row[0]] = row[1]
	}
	return files
}

// tops returns the files and folders that it puts directly in the site folder.
func (d installedDist) tops() map[string]bool {
	tops := map[string]bool{}
	for name := range strings.FieldsSeq(readText(filepath.Join(d.info, "top_level.txt"))) {
		tops[name], tops[name+".py"] = true, true
	}
	for file := range d.files() {
		if top, _, _ := strings.Cut(file, "/"); top != ".." && top != "__pycache__" && top != "" {
			tops[top] = true
		}
	}
	return tops
}

// installersOwn matches what is written to a site folder with no record of it.
var installersOwn = regexp.MustCompile(`^_virtualenv\.|^easy-install\.pth$|\.egg-link$|\.(?:egg|dist)-info/|\.pyc$`)

func (s *survey) sitePackages(site string) {
	var written []string
	_ = fs.WalkDir(os.DirFS(site), ".", func(name string, entry fs.DirEntry, _ error) error {
		switch {
		case entry == nil:
		case entry.Name() == "__pycache__":
			return fs.SkipDir
		case !entry.IsDir() && !installersOwn.MatchString(name) && s.isWritten(filepath.Join(site, name)):
			written = append(written, name)
		}
		return nil
	})
	const bin = "../../../bin/"
	programs, _ := os.ReadDir(filepath.Join(site, bin))
	for _, program := range programs {
		if s.isWritten(filepath.Join(site, bin, program.Name())) {
			written = append(written, bin+program.Name())
		}
	}
	if len(written) == 0 {
		return
	}
	digests := map[string]string{}
	for _, dist := range distsIn(site) {
		maps.Copy(digests, dist.files())
		if s.isWritten(filepath.Join(dist.info, "RECORD")) && !exists(s.original(dist.info)) {
			s.found.Packages = append(s.found.Packages, dist.info)
		}
	}
	for _, name := range written {
		path := filepath.Join(site, name)
		recorded, isListed := digests[name]
		if !isListed && strings.HasPrefix(name, bin) {
			continue // It is the environment's own.
		}
		isIntact := isListed && (!strings.HasPrefix(recorded,
			"sha256=") || recorded == "sha256="+base64.RawURLEncoding.EncodeToString(digest(path)))
		// A copy's .pth files name the workspace, where the checkout's name the checkout.
		s.judge(path, isIntact || s.isAsInCheckout(path) || isListed && filepath.Ext(name) == ".pth")
	}
}

var requiresDist = regexp.MustCompile(`(?m)^Requires-Dist: *([\w.-]+)(?:.*\bextra *== *["']([\w.-]+))?`)

// brought returns the names of the distributions that installing some others brings, among those that are installed.
func (d Declared) brought(wanted map[string]bool, dists []installedDist) map[string]bool {
	names := maps.Clone(wanted)
	pending := slices.Clone(dists)
	for {
		i := slices.IndexFunc(pending, func(dist installedDist) bool { return names[dist.name] })
		if i < 0 {
			return names
		}
		for _, m := range requiresDist.FindAllStringSubmatch(readText(filepath.Join(pending[i].info, "METADATA")), -1) {
			// Whether one package asks for another's extra is not followed, so only the project's own are in doubt.
			if m[2] == "" || d.python[normal(m[2])] || !wanted[pending[i].name] && !isForDevelopers(m[2]) {
				names[normal(m[1])] = true
			}
		}
		pending = slices.Delete(pending, i, i+1)
	}
}

var isForDevelopers = regexp.MustCompile(`^(?:dev|test|doc|lint|check|type|typing|all|cover)`).MatchString

func (d Declared) undeclaredInPython(packages []string) (strays []string) {
	bySite := map[string][]string{}
	for _, info := range packages {
		if filepath.Ext(info) == ".dist-info" {
			bySite[filepath.Dir(info)] = append(bySite[filepath.Dir(info)], info)
		}
	}
	wanted := maps.Clone(d.python)
	maps.Copy(wanted, d.tools)
	for site, added := range bySite {
		dists := distsIn(site)
		names := d.brought(wanted, dists)
		unwanted, shared := map[string]bool{}, map[string]bool{}
		for _, dist := range dists {
			if slices.Contains(added, dist.info) && !names[dist.name] {
				maps.Copy(unwanted, dist.tops())
			} else {
				maps.Copy(shared, dist.tops())
			}
		}
		for top := range unwanted {
			if path := filepath.Join(site, top); !shared[top] && exists(path) {
				strays = append(strays, path)
			}
		}
	}
	return strays
}

// LacksInPython returns those of some modules that are installed in some site folders, and that no install would bring.
func (d Declared) LacksInPython(sites, imported []string) []string {
	var dists []installedDist
	for _, site := range sites {
		dists = append(dists, distsIn(site)...)
	}
	names := d.brought(d.python, dists)
	return slices.DeleteFunc(slices.Clone(imported), func(module string) bool {
		isInstalled := slices.ContainsFunc(sites, func(site string) bool {
			return exists(filepath.Join(site, module)) || exists(filepath.Join(site, module+".py"))
		})
		return !isInstalled || names[normal(module)] || d.tools[normal(module)] ||
			slices.ContainsFunc(dists, func(dist installedDist) bool {
				if !names[dist.name] && !d.tools[dist.name] {
					return false
				}
				tops := dist.tops()
				return tops[module] || tops[module+".py"]
			})
	})
}
