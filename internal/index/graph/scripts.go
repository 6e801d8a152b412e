package graph

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// scriptProject is what tsconfig.json and package.json files say about imports.
type scriptProject struct {
	// configs and packages are by folder, and named has the folder of each package.
	configs  map[string][]scriptConfig
	packages map[string]scriptPackage
	named    map[string]string
}

type scriptConfig struct {
	// base is baseUrl, from the root, or empty. paths start from it, or else from pathsDir.
	base, pathsDir string
	paths          map[string]any
}

type scriptPackage struct {
	Name                        string
	Source, Types, Module, Main any
	Exports                     any
	Imports                     map[string]any
}

// readJSON allows comments and trailing commas. What it cannot read it leaves unset.
func (g *Graph) readJSON(file string, into any) {
	if standard, err := hujson.Standardize([]byte(g.Read(file))); err == nil {
		_ = json.Unmarshal(standard, into)
	}
}

func (g *Graph) readScriptProject() *scriptProject {
	p := &scriptProject{map[string][]scriptConfig{}, map[string]scriptPackage{}, map[string]string{}}
	for _, manifest := range g.manifests("package.json") {
		var pkg scriptPackage
		g.readJSON(manifest, &pkg)
		dir := path.Dir(manifest)
		p.packages[dir] = pkg
		if other, taken := p.named[pkg.Name]; !taken || len(dir) < len(other) {
			p.named[pkg.Name] = dir
		}
	}
	// tsconfig.json comes first, but may only refer to others beside it, such as tsconfig.app.json.
	for _, main := range []bool{true, false} {
		for _, manifest := range g.Manifests {
			if dir, name := path.Dir(manifest), path.Base(manifest); strings.Contains(name, "sconfig") &&
				main == (name == "tsconfig.json") {
				p.configs[dir] = append(p.configs[dir], g.readScriptConfig(p, manifest, 0))
			}
		}
	}
	return p
}

func (g *Graph) readScriptConfig(p *scriptProject, file string, depth int) scriptConfig {
	var written struct {
		Extends         any
		CompilerOptions struct {
			BaseURL *string
			Paths   map[string]any
		}
	}
	var c scriptConfig
	if depth > 5 || !slices.Contains(g.Manifests, file) {
		return c
	}
	g.readJSON(file, &written)
	dir := path.Dir(file)
	for _, extended := range stringsIn(written.Extends) {
		from := dir
		if name, rest := splitPackage(extended); p.named[name] != "" {
			from, extended = p.named[name], cmp.Or(rest, "tsconfig")
		}
		parent := g.readScriptConfig(p, path.Join(from, strings.TrimSuffix(extended, ".json")+".json"), depth+1)
		if c.base = cmp.Or(parent.base, c.base); parent.paths != nil {
			c.paths, c.pathsDir = parent.paths, parent.pathsDir
		}
	}
	if base := written.CompilerOptions.BaseURL; base != nil {
		c.base = path.Join(dir, *base)
	}
	if paths := written.CompilerOptions.Paths; paths != nil {
		c.paths, c.pathsDir = paths, dir
	}
	return c
}

// stringsIn flattens a string, a list, or an object of conditions.
func stringsIn(value any) []string {
	var all []string
	switch v := value.(type) {
	case string:
		all = []string{v}
	case []any:
		for _, item := range v {
			all = append(all, stringsIn(item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			all = append(all, stringsIn(v[key])...)
		}
	}
	return all
}

func splitPackage(specifier string) (name, rest string) {
	name, rest, _ = strings.Cut(specifier, "/")
	if strings.HasPrefix(name, "@") {
		scope := name
		name, rest, _ = strings.Cut(rest, "/")
		name = scope + "/" + name
	}
	return name, rest
}

func (g *Graph) scriptModule(file int, specifier string) *module {
	specifier, _, _ = strings.Cut(specifier, "?")
	if strings.HasPrefix(specifier, ".") {
		return g.scriptAt(g.dir(file), specifier)
	}
	p := g.scripts()
	for _, dir := range upwards(g.dir(file)) {
		for _, c := range p.configs[dir] {
			if m := g.scriptAt(cmp.Or(c.base, c.pathsDir), mapped(c.paths, specifier)...); m != nil {
				return m
			}
			if m := g.scriptAt(c.base, specifier); m != nil && c.base != "" {
				return m
			}
		}
		// SvelteKit declares this alias in a tsconfig.json that it generates, and git ignores.
		if m := g.scriptAt(dir, mapped(map[string]any{"$lib": "src/lib", "$lib/*": "src/lib/*"}, specifier)...); m != nil {
			return m
		}
		if m := g.scriptAt(dir, mapped(p.packages[dir].Imports, specifier)...); m != nil {
			return m
		}
	}
	name, rest := splitPackage(specifier)
	dir, ok := p.named[name]
	if !ok || name == "" {
		return nil
	}
	pkg := p.packages[dir]
	exports, _ := pkg.Exports.(map[string]any)
	if rest != "" {
		return g.scriptAt(dir, append(mapped(exports, "./"+rest), rest, "src/"+rest)...)
	}
	if exports["."] == nil {
		exports = map[string]any{".": pkg.Exports}
	}
	return g.scriptAt(dir, append(stringsIn([]any{pkg.Source, exports["."], pkg.Module, pkg.Main, pkg.Types}),
		"src", ".")...)
}

// mapped applies the pattern that fits a specifier exactly, or else has the longest start before its *.
func mapped(patterns map[string]any, specifier string) []string {
	if exact, ok := patterns[specifier]; ok {
		return stringsIn(exact)
	}
	best, middle := "", ""
	for pattern := range patterns {
		before, after, wild := strings.Cut(pattern, "*")
		rest, starts := strings.CutPrefix(specifier, before)
		rest, ends := strings.CutSuffix(rest, after)
		if wild && starts && ends && cmp.Or(len(before)-strings.IndexByte(best, '*'), strings.Compare(pattern, best)) > 0 {
			best, middle = pattern, rest
		}
	}
	targets := stringsIn(patterns[best])
	for i := range targets {
		targets[i] = strings.Replace(targets[i], "*", middle, 1)
	}
	return targets
}

// scriptAt tries some paths as TypeScript and Node would: "./a.js" may be a.ts, and "./a" a/index.js.
func (g *Graph) scriptAt(dir string, paths ...string) *module {
	for _, p := range paths {
		p = path.Join(dir, p)
		if m := g.fileAt(p); m != nil {
			return m
		}
		stem := p
		if ending := path.Ext(p); slices.Contains([]string{".js", ".jsx", ".mjs", ".cjs"}, ending) {
			stem = strings.TrimSuffix(p, ending)
		}
		for _, stem := range []string{stem, p + "/index"} {
			for _, ending := range []string{".ts", ".tsx", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs", ".d.ts", ".json", ".vue"} {
				if m := g.fileAt(stem + ending); m != nil {
					return m
				}
			}
		}
	}
	return nil
}
