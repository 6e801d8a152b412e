package ci

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// manifest is a package.json.
type manifest struct {
	Scripts    map[string]string
	Workspaces json.RawMessage
}

func (p *project) manifest(dir string) manifest {
	var m manifest
	_ = json.Unmarshal([]byte(p.read(path.Join(dir, "package.json"))), &m) // Whatever did parse is used.
	return m
}

var (
	folderFlags  = []string{"--prefix", "-C", "--dir", "--cwd"}
	packageFlags = []string{"--filter", "-F", "--workspace", "-w"}
	// binLaunchers are how each package manager runs an installed package's program, and fetches nothing.
	binLaunchers = map[string]string{"npm": "npx --no-install", "pnpm": "pnpm exec", "yarn": "yarn run", "bun": "bun run"}
)

// packageScripts follows a package manager, or npm-run-all, into package.json.
func (p *project) packageScripts(c call, s scope) *wrapper {
	s.dir = joinDir(s.dir, c.value(folderFlags...))
	scripts, manager := p.manifest(s.dir).Scripts, c.program()
	operands := c.operands(slices.Concat(folderFlags, packageFlags)...)
	if binLaunchers[manager] == "" {
		return scriptsMatching(scripts, operands, p.packageManager(s.dir), s)
	}
	if c.has("-r", "--recursive", "--workspaces", "-ws", "workspaces", "workspace") || c.has(packageFlags...) {
		return p.everyPackage(c, s)
	}
	explicit := len(operands) > 1 && (operands[0] == "run" || operands[0] == "run-script")
	if explicit {
		operands = operands[1:]
	}
	if len(operands) == 0 || !explicit && (roleOf(c) == roleInstall || manager == "bun" && operands[0] == "test") {
		return nil
	}
	name := operands[0]
	if strings.HasPrefix(name, "/") {
		return scriptsMatching(scripts, operands[:1], manager, s)
	}
	rest := c.words[slices.IndexFunc(c.words, func(word string) bool { return unquote(word) == name })+1:]
	if name == "t" {
		name = "test"
	}
	if scripts[name] == "" {
		return binary(c, name, rest, s)
	}
	return scriptBody(scripts, name, manager, rest, scopeWith(s, c))
}

// binary follows `yarn eslint` and the like to the program, which needs no script.
func binary(c call, name string, args []string, s scope) *wrapper {
	inner := call{launcher: c.all()[:len(c.all())-len(args)-1], words: append([]string{name}, args...)}
	if _, isTool := toolOf(inner); !isTool &&
		!slices.Contains([]string{"turbo", "nx", "lerna", "lefthook", "run-s", "run-p"}, name) {
		return nil
	}
	return &wrapper{ecosystem: "node", body: []command{{text: inner.String(), scope: s, calls: []call{inner}}}}
}

func scriptBody(scripts map[string]string, name, manager string, args []string, s scope) *wrapper {
	w := &wrapper{name: name, ecosystem: "node", separable: true}
	if manager == "npm" { // It keeps the flags before -- for itself.
		args = args[min(len(args), slices.Index(append(slices.Clone(args), "--"), "--")):]
	}
	args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "--" })
	lines := []string{
		scripts["pre"+name], strings.Join(append([]string{scripts[name]}, args...), " "), scripts["post"+name],
	}
	for _, line := range lines {
		for _, inner := range splitScript(line, s) {
			inner.place = s.place
			w.separable = w.separable && inner.simple
			w.body = append(w.body, launched(inner, binLaunchers[manager]))
		}
	}
	return w
}

// launched returns a script's command as it must be written outside the script, where the programs of
// installed packages are not on the PATH.
func launched(c command, launcher string) command {
	if !c.simple {
		return c
	}
	one := c.calls[0]
	starter := one.starter()
	t, isTool := toolOf(one)
	isPackage := isTool && t.ecosystem == "node" || len(one.launcher) > 0 ||
		slices.Contains([]string{"turbo", "nx", "lerna"}, starter)
	if !isPackage || strings.Contains(starter, "/") ||
		slices.Contains(strings.Fields("node npm npx pnpm yarn bun bunx deno env uv"), starter) {
		return c
	}
	all := one.all()
	at := slices.IndexFunc(all, func(word string) bool { return unquote(word) == starter })
	all = slices.Insert(all, at, strings.Fields(launcher)...)
	one.launcher = all[:len(all)-len(one.words)]
	c.text, c.calls = one.String(), []call{one}
	return c
}

// scriptsMatching stands for each script that a glob of npm-run-all's or a /pattern/ of pnpm's names.
func scriptsMatching(scripts map[string]string, patterns []string, manager string, s scope) *wrapper {
	w := &wrapper{ecosystem: "node", separable: true, preferred: true}
	for _, pattern := range patterns {
		for _, name := range slices.Sorted(maps.Keys(scripts)) {
			matched, _ := doublestar.Match(strings.ReplaceAll(pattern, ":", "/"), strings.ReplaceAll(name, ":", "/"))
			if strings.HasPrefix(pattern, "/") {
				matched, _ = regexp.MatchString(strings.Trim(pattern, "/"), name)
			}
			if matched {
				w.body = append(w.body, splitScript(manager+" run "+quote(name), s)...)
			}
		}
	}
	return w
}

func (p *project) packageManager(dir string) string {
	for ; ; dir = joinDir(dir, "..") {
		for _, known := range [][2]string{{"pnpm-lock.yaml", "pnpm"}, {"yarn.lock", "yarn"}, {"bun.lock", "bun"}, {"bun.lockb", "bun"}} {
			if p.exists(dir, known[0]) {
				return known[1]
			}
		}
		if dir == "" || !isInside(dir) {
			return "npm"
		}
	}
}

// everyPackage follows a call that runs scripts in a workspace's packages. It looks into all of those,
// whichever the call would choose.
func (p *project) everyPackage(c call, s scope) *wrapper {
	if roleOf(c) == roleInstall || roleOf(c) == roleDeliver {
		return nil
	}
	var listed struct{ Packages []string }
	raw := p.manifest(s.dir).Workspaces
	if json.Unmarshal(raw, &listed.Packages) != nil {
		_ = json.Unmarshal(raw, &listed) // Yarn also allows an object.
	}
	patterns := slices.Concat(listed.Packages, p.readYAML(path.Join(s.dir, "pnpm-workspace.yaml")).get("packages").texts())
	names := c.operands(slices.Concat(folderFlags, packageFlags)...)
	w := &wrapper{ecosystem: "node"}
	for _, pattern := range patterns {
		// Packages are seldom deeper than this, and ** would lead through node_modules.
		files, _ := doublestar.Glob(p.files, path.Join(s.dir, strings.ReplaceAll(pattern, "**", "{*,*/*}"), "package.json"))
		for _, file := range files {
			inner := s
			inner.dir = joinDir("", path.Dir(file))
			scripts := p.manifest(inner.dir).Scripts
			for _, name := range names {
				if scripts[name] != "" {
					w.name = name
					w.body = append(w.body, scriptBody(scripts, name, p.packageManager(s.dir), nil, inner).body...)
				}
			}
		}
	}
	if w.name == "" {
		return nil
	}
	// Two calls may choose different packages, so each is a check of its own.
	w.body = append(w.body, command{text: "the chosen packages", scope: s})
	return w
}

// composerScript follows Composer into composer.json.
func (p *project) composerScript(c call, s scope) *wrapper {
	name := c.operand(0)
	if name == "run" || name == "run-script" {
		name = c.operand(1)
	}
	var m struct{ Scripts map[string]json.RawMessage }
	_ = json.Unmarshal([]byte(p.read(path.Join(s.dir, "composer.json"))), &m) // Whatever did parse is used.
	lines := []string{""}
	if json.Unmarshal(m.Scripts[name], &lines[0]) != nil && json.Unmarshal(m.Scripts[name], &lines) != nil {
		return nil
	}
	w := &wrapper{name: name, ecosystem: "php"}
	for _, line := range lines {
		line = strings.TrimPrefix(line, "@php ")
		if other, isScript := strings.CutPrefix(line, "@"); isScript {
			line = "composer " + strings.TrimPrefix(other, "composer ")
		} else if t, _ := toolOf(newCall(append(strings.Fields(line), ""))); t.ecosystem == "php" &&
			!strings.Contains(line, "bin/") {
			line = "vendor/bin/" + line
		}
		w.body = append(w.body, splitScript(line, s)...)
	}
	return w
}

// scopeWith adds the variables that a call sets for itself.
func scopeWith(s scope, c call) scope {
	for _, word := range c.launcher {
		if assignment().MatchString(word) {
			s = scopeAfter(word, s)
		}
	}
	return s
}
