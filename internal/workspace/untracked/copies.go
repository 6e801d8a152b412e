package untracked

import (
	"encoding/json"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
)

// InstalledCopy is a Python project of the workspace's that an environment holds as a copy, as after
// `pip install .`. No change to the sources reaches it until it is installed again.
type InstalledCopy struct {
	Name string
	// Python is the environment's interpreter, and Source the project's folder in the workspace.
	Python, Source string
	// ByUV says that uv installed it, so the environment may have no pip.
	ByUV bool
	// Changed differs after each install.
	Changed int64
}

// Environments says where a workspace's Python environments may be. The fields are those of a Request.
type Environments struct {
	Checkout, Workspace, Tools string
	// Untracked has the workspace's paths that git does not track.
	Untracked []string
}

// InstalledCopies returns those in all of the environments. It starts no process.
func (e Environments) InstalledCopies() (copies []InstalledCopy) {
	for _, environment := range e.list() {
		sites := sitePackages(environment)
		if len(sites) > 0 { // A layer also sees the packages of the Python below it.
			sites = append(sites, strings.Split(readText(sites[0]+"/"+baseSitesFile), "\n")...)
		}
		visible := map[string]distribution{}
		for _, site := range slices.Backward(sites) {
			maps.Copy(visible, distributionsIn(site))
		}
		for _, name := range slices.Sorted(maps.Keys(visible)) {
			folder := visible[name].folder
			if source := e.sourceOf(folder); source != "" {
				copies = append(copies, InstalledCopy{
					Name: name, Python: environment + "/bin/python", Source: source,
					ByUV: strings.TrimSpace(readText(folder+"/INSTALLER")) == "uv", Changed: stampOf(folder + "/RECORD").Changed,
				})
			}
		}
	}
	return copies
}

func (e Environments) list() []string {
	folders := []string{filepath.Join(e.Tools, "uv-environment")}
	for _, parent := range []string{e.Tools + "/python", e.Tools + "/poetry"} {
		for _, name := range namesIn(parent) {
			folders = append(folders, filepath.Join(parent, name))
		}
	}
	for _, path := range e.Untracked {
		// git lists a folder that ignores itself, as uv's do, by what is in it.
		if path = strings.TrimSuffix(path, "pyvenv.cfg"); strings.HasSuffix(path, "/") {
			folders = append(folders, filepath.Join(e.Workspace, path))
		}
	}
	slices.Sort(folders)
	return slices.DeleteFunc(slices.Compact(folders), func(folder string) bool { return !isVenv(folder) })
}

// sourceOf returns the workspace's project that a package is a copy of, or "" if it is none.
func (e Environments) sourceOf(distInfo string) string {
	var origin struct {
		URL     string
		Folder  *struct{ Editable bool } `json:"dir_info"`
		Archive *struct{}                `json:"archive_info"`
	}
	if json.Unmarshal([]byte(readText(distInfo+"/direct_url.json")), &origin) != nil {
		return ""
	}
	address, err := url.Parse(origin.URL)
	if err != nil || address.Scheme != "file" {
		return ""
	}
	source := filepath.Clean(address.Path)
	switch {
	case origin.Archive != nil && filepath.Base(filepath.Dir(source)) == "dist":
		source = filepath.Dir(filepath.Dir(source)) // It was built first, and its wheel was installed.
	case origin.Folder == nil || origin.Folder.Editable:
		return ""
	}
	for _, root := range []string{e.Workspace, e.Checkout, resolved(e.Workspace), resolved(e.Checkout)} {
		for _, path := range []string{source, resolved(source)} {
			own := filepath.Join(e.Workspace, strings.TrimPrefix(path, root))
			if isWithin(path, root) && (exists(own+"/pyproject.toml") || exists(own+"/setup.py")) {
				return own
			}
		}
	}
	return ""
}
