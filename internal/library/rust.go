package library

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"gatekeeper/internal/proc"
)

// crate is an entry of Cargo.lock. One of the project's own has no source.
type crate struct {
	Name, Version, Source string
	Dependencies          []string
}

// findCrate takes the version from Cargo.lock, which git may ignore.
func findCrate(_ context.Context, p Project, query string) (installed, string, bool) {
	name := splitNames(query)[0]
	for _, manifest := range p.filesEndingIn("Cargo.toml") {
		var lock struct{ Package []crate }
		dir := filepath.Dir(manifest)
		if _, err := toml.Decode(read(filepath.Join(dir, "Cargo.lock")), &lock); err != nil {
			continue
		}
		own := slices.DeleteFunc(slices.Clone(lock.Package), func(c crate) bool { return c.Source != "" })
		wanted, found := crateNamed(lock.Package, name, own)
		if !found {
			continue
		}
		library, found := p.crateSource(dir, wanted)
		// A crate such as clap passes on what its own family declares, as in clap_builder.
		for _, dependency := range wanted.Dependencies {
			partName, _, _ := strings.Cut(dependency, " ")
			part, _ := crateNamed(lock.Package, partName, []crate{wanted})
			if source, ok := p.crateSource(dir, part); ok && strings.HasPrefix(partName, wanted.Name) {
				library.parts = append(library.parts, source)
			}
		}
		return library, strings.TrimPrefix(query, name), found
	}
	return installed{}, "", false
}

// crateNamed prefers, of several versions, the one that some users depend on.
func crateNamed(all []crate, name string, users []crate) (chosen crate, found bool) {
	plain := strings.NewReplacer("-", "_").Replace
	for _, c := range all {
		if plain(c.Name) != plain(name) || c.Source == "" {
			continue
		}
		chosen, found = c, true
		if slices.ContainsFunc(users, func(user crate) bool { return slices.Contains(user.Dependencies, c.Name+" "+c.Version) }) {
			break
		}
	}
	return chosen, found
}

func (p Project) crateSource(project string, c crate) (installed, bool) {
	folder := c.Name + "-" + c.Version
	if !filepath.IsLocal(folder) {
		return installed{}, false
	}
	places := []string{filepath.Join(project, "vendor", folder), filepath.Join(project, "vendor", c.Name)}
	// A sandbox has a Cargo home of its own, and unpacks a crate there only when it is built.
	for _, home := range []string{proc.Getenv(p.Env, "CARGO_HOME"), filepath.Join(userHome(), ".cargo")} {
		if _, revision, fromGit := strings.Cut(c.Source, "#"); fromGit {
			checkout := "git/checkouts/*/" + revision[:min(len(revision), 7)] + "*"
			places = slices.Concat(places, glob(home, checkout), glob(home, checkout+"/*"), glob(home, checkout+"/*/*"))
		} else {
			places = append(places, glob(home, "registry/src/*/"+folder)...)
		}
	}
	for _, dir := range places {
		var manifest struct {
			Package struct{ Name, Version any }
			Lib     struct{ Path string }
		}
		_, err := toml.Decode(read(filepath.Join(dir, "Cargo.toml")), &manifest)
		version, isSpelt := manifest.Package.Version.(string)
		if err != nil || manifest.Package.Name != c.Name || isSpelt && version != c.Version {
			continue
		}
		entry := "src/lib.rs"
		if filepath.IsLocal(manifest.Lib.Path) {
			entry = manifest.Lib.Path
		}
		return installed{
			name: c.Name, version: c.Version, dir: dir, endings: []string{".rs"}, entries: []string{filepath.Join(dir, entry)},
		}, true
	}
	return installed{}, false
}
