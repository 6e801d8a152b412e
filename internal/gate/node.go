package gate

import (
	"encoding/json"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/gate/ci"
	"gatekeeper/internal/record"
)

type packageJSON struct {
	Scripts         map[string]string
	PackageManager  string
	Workspaces      json.RawMessage
	Dependencies    map[string]string
	DevDependencies map[string]string
}

func (p *project) packageJSON(dir string) packageJSON {
	var manifest packageJSON
	_ = json.Unmarshal([]byte(p.read(dir, "package.json")), &manifest) // Whatever did parse is used.
	return manifest
}

// nodeScripts are the scripts that make gates; of each row, the first that a package has.
var nodeScripts = []struct {
	kind  record.GateKind
	names []string
}{
	{record.GateBuild, []string{"typecheck", "type-check", "check-types"}},
	{record.GateBuild, []string{"build"}},
	{record.GateLint, []string{"lint"}},
	{
		record.GateLint,
		[]string{"format:check", "check:format", "fmt:check", "prettier:check", "format-check", "check-format"},
	},
	{record.GateTest, []string{"test"}},
}

var (
	// everyWorkspace matches a script that runs its namesake in all of a workspace's packages.
	everyWorkspace = regexp.MustCompile(`--workspaces\b|\s-ws\b|pnpm\s.*(?:-r|--recursive)\b|yarn workspaces\s|\bturbo\s|\blerna run|\bnx run-many`)
	// watchesForever matches flags that override CI=true.
	watchesForever = regexp.MustCompile(`--watch(?:All)?(?:\s|$)`)
	runsScript     = regexp.MustCompile(`^(?:(?:npm|pnpm|yarn|bun) run|npm|pnpm|yarn) ([\w:-]+)(?: --[\w-]*)*$`)
)

func isPlaceholder(script string) bool { return strings.Contains(script, "no test specified") }

func detectNode(p *project) []record.Gate {
	var gates []record.Gate
	for _, dir := range p.dirsWith("package.json") {
		scripts := p.packageJSON(dir).Scripts
		manager, installDir := p.packageManager(dir)
		fix := "run `" + Command(record.Gate{Dir: installDir, Run: manager + " install"}) + "`"
		if manager != "npm" {
			fix += ", after installing " + manager + " if it is missing"
		}
		for _, row := range nodeScripts {
			i := slices.IndexFunc(row.names, func(name string) bool { return strings.TrimSpace(scripts[name]) != "" })
			if i < 0 || isPlaceholder(scripts[row.names[i]]) || p.parentRuns(dir, row.names[i]) {
				continue
			}
			name := row.names[i]
			run := manager + " run " + name
			if name == "test" && manager != "bun" { // `bun test` is bun's own runner, not the script.
				run = manager + " test"
			}
			gates = append(gates, record.Gate{
				Name: name, Run: run + watchOff(manager, scripts[name]), Dir: dir, Kind: row.kind, Fix: fix,
				Source: p.placeOf(path.Join(dir, "package.json"), `"`+name+`"\s*:\s*"`),
			})
			if row.kind == record.GateLint {
				gates[len(gates)-1].Autofix = ci.FixFor(os.DirFS(p.root), run, dir)
			}
		}
		if g, found := p.nodeFormatter(dir); found &&
			!slices.ContainsFunc(gates, func(g record.Gate) bool { return g.Autofix != "" }) {
			g.Fix = fix
			gates = append(gates, g)
		}
	}
	return gates
}

// nodeFormatter returns a gate for a formatter that a package both depends on and configures.
func (p *project) nodeFormatter(dir string) (record.Gate, bool) {
	const launcher = "npx --no-install "
	declared := p.packageJSON(dir).DevDependencies
	g := record.Gate{Dir: dir, Kind: record.GateLint}
	switch {
	case p.has(dir, ".pnp.cjs"):
	case declared["@biomejs/biome"] != "":
		g.Name, g.Run, g.Autofix = "biome format", launcher+"biome format .", launcher+"biome format --write ."
		g.Source = p.firstOf(dir, "biome.json", "biome.jsonc")
	case declared["prettier"] != "":
		g.Name, g.Run, g.Autofix = "prettier", launcher+"prettier --check .", launcher+"prettier --write ."
		g.Source = p.firstOf(dir, prettierConfigs...)
	}
	return g, g.Source != ""
}

var prettierConfigs = strings.Fields(".prettierrc .prettierrc.json .prettierrc.yaml .prettierrc.yml .prettierrc.js .prettierrc.cjs " +
	".prettierrc.mjs prettier.config.js prettier.config.cjs prettier.config.mjs")

// watchOff returns the arguments that stop a Jest script from watching.
func watchOff(manager, script string) string {
	if !strings.Contains(script, "jest") || !watchesForever.MatchString(script) {
		return ""
	}
	if manager == "npm" {
		return " -- --no-watch --no-watchAll"
	}
	return " --no-watch --no-watchAll"
}

func (p *project) parentRuns(dir, script string) bool {
	return slices.ContainsFunc(upward(dir)[1:], func(parent string) bool {
		return p.isMember(parent, dir) && everyWorkspace.MatchString(p.packageJSON(parent).Scripts[script])
	})
}

var yamlListItem = regexp.MustCompile(`(?m)^\s*-\s*['"]?([^'"\s]+)`)

// isMember reports whether the package in dir belongs to a workspace whose root is parent.
func (p *project) isMember(parent, dir string) bool {
	var listed struct{ Packages []string }
	if raw := p.packageJSON(parent).Workspaces; json.Unmarshal(raw, &listed.Packages) != nil {
		_ = json.Unmarshal(raw, &listed) // Yarn also allows an object.
	}
	for _, m := range yamlListItem.FindAllStringSubmatch(p.read(parent, "pnpm-workspace.yaml"), -1) {
		listed.Packages = append(listed.Packages, m[1])
	}
	excluded := slices.ContainsFunc(listed.Packages, func(pattern string) bool {
		return strings.HasPrefix(pattern, "!") && matchesAny(parent, []string{pattern[1:]}, dir)
	})
	return !excluded && matchesAny(parent, listed.Packages, dir)
}

var lockfiles = []struct{ file, manager string }{
	{"pnpm-lock.yaml", "pnpm"}, {"pnpm-workspace.yaml", "pnpm"}, {"yarn.lock", "yarn"},
	{"bun.lock", "bun"}, {"bun.lockb", "bun"}, {"package-lock.json", "npm"},
}

// packageManager returns the tool that a package or its workspace uses, and where it installs.
func (p *project) packageManager(dir string) (manager, installDir string) {
	installDir = dir
	for _, candidate := range upward(dir) {
		if candidate != dir && !p.isMember(candidate, dir) {
			continue
		}
		installDir = candidate
		declared, _, _ := strings.Cut(p.packageJSON(candidate).PackageManager, "@")
		if slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, declared) {
			return declared, installDir
		}
		for _, l := range lockfiles {
			if p.has(candidate, l.file) {
				return l.manager, installDir
			}
		}
	}
	return "npm", installDir
}

// packageScript returns the script that a shell line such as `npm test` runs, if it runs only one.
func packageScript(dir, line string) (string, bool) {
	m := runsScript.FindStringSubmatch(strings.TrimSpace(line))
	if m == nil {
		return "", false
	}
	scripts := (&project{root: dir}).packageJSON("").Scripts
	script, found := scripts[m[1]]
	return script, found && scripts["pre"+m[1]] == "" && scripts["post"+m[1]] == ""
}

func nodeNotInstalled(root string, g record.Gate, _ string) bool {
	p := &project{root: root}
	manifest := p.packageJSON(g.Dir)
	installed := slices.ContainsFunc(upward(g.Dir), func(dir string) bool {
		return p.has(dir, "node_modules", ".pnp.cjs")
	})
	return !installed && len(manifest.Dependencies)+len(manifest.DevDependencies) > 0
}
