package ci

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// wrapper is what a call of a task runner stands for.
type wrapper struct {
	// name is that of the script, target or session.
	name      string
	ecosystem string
	// body is what it runs.
	body []command
	// separable says that each command of the body means the same when it is run without the wrapper.
	separable bool
	// preferred says that the body should be run in the wrapper's place, even if it is a single tool.
	preferred bool
	// installs says that its name is that of an install step.
	installs bool
	// omitted are the parts that the body lacks.
	omitted []Omission
}

// unwrap returns what a call stands for, or nil if it is not that of a wrapper which the project defines.
func (p *project) unwrap(c call, s scope) *wrapper {
	switch c.program() {
	case "npm", "pnpm", "yarn", "bun", "run-s", "run-p", "npm-run-all", "npm-run-all2":
		return p.packageScripts(c, s)
	case "turbo", "nx", "lerna":
		return p.everyPackage(c, s)
	case "composer":
		return p.composerScript(c, s)
	case "make", "gmake":
		return p.makeTargets(c, s)
	case "just":
		return p.justRecipes(c, s)
	case "task":
		return p.taskTasks(c, s)
	case "mvn", "mvnw":
		return p.defaultGoals(c, s)
	case "gradlew", "configure", "autogen.sh":
		return nil
	case "rake":
		return p.rakeTasks(c, s)
	case "tox":
		return p.toxEnvironments(c, s)
	case "hatch":
		return p.hatchScript(c, s)
	case "nox":
		return p.noxSessions(c, s)
	case "pre-commit", "prek":
		return p.preCommitHooks(c, s)
	case "lefthook":
		return p.lefthookCommands(c, s)
	}
	return p.shellFile(c, s)
}

// installScript matches the usual names of a script that installs a project's dependencies.
var installScript = text.Pattern(`(?:^|/)scripts?/(?:install|bootstrap)(?:\.sh)?$`)

// shellFile follows a call of one of the project's shell scripts.
func (p *project) shellFile(c call, s scope) *wrapper {
	file := unquote(c.words[0])
	byShell := c.program() == "bash" || c.program() == "sh"
	if byShell && c.value("-c", "-ec") != "" {
		return &wrapper{body: splitScript(c.value("-c", "-ec"), s)}
	}
	if byShell {
		file = c.operand(0)
	} else if !strings.Contains(file, "/") || strings.Contains(file, "bin/") && roleOf(c) != roleUnknown {
		return nil
	}
	script := p.read(joinDir(s.dir, file))
	first, _, _ := strings.Cut(script, "\n")
	if script == "" || !byShell && !strings.HasSuffix(file, ".sh") && !strings.Contains(first, "sh") {
		return nil
	}
	return &wrapper{name: path.Base(file), body: splitScript(script, s), installs: installScript().MatchString(file)}
}

// assessment is what a command comes to, once every wrapper in it has been followed.
type assessment struct {
	role role
	// The rest is known only of a check.
	name       string
	kind       record.GateKind
	ecosystems []string
	keys       []string
	fixes      []string
	// conditional says that it may not run all that its keys stand for.
	conditional bool
	// missing are the tools that it needs on the PATH, and installs says that it may fetch them itself.
	missing  []string
	installs bool
}

var kindOrder = []record.GateKind{"", record.GateBuild, record.GateLint, record.GateTest}

func (a *assessment) include(other assessment) {
	a.role = max(a.role, other.role)
	if slices.Index(kindOrder, other.kind) > slices.Index(kindOrder, a.kind) {
		a.kind, a.name = other.kind, other.name
	}
	a.ecosystems = append(a.ecosystems, other.ecosystems...)
	a.keys = append(a.keys, other.keys...)
	a.missing = append(a.missing, other.missing...)
	a.conditional = a.conditional || other.conditional
	a.installs = a.installs || other.installs
	a.fixes = append(a.fixes, other.fixes...)
}

func (p *project) assess(c command) assessment {
	f := follower{project: p, budget: 2000}
	return f.command(c)
}

// follower goes down through wrappers.
type follower struct {
	*project
	// path holds the calls that led here, and budget is how many more calls may be looked at.
	path   []string
	budget int
}

var branches = text.Pattern(`^(?:if|case) `)

// failsOnDifference reports whether a command fails when files have changed.
func failsOnDifference(c command) bool {
	return showsDifference().MatchString(c.text) ||
		strings.Contains(c.text, "$(git diff") && strings.Contains(c.text, "exit 1")
}

func (f *follower) command(c command) assessment {
	if len(c.calls) == 0 && c.text != "" && !strings.HasPrefix(c.text, "[[") {
		// It could not be parsed, so only its words can show what it does.
		if delivery().MatchString(c.text) {
			return assessment{role: roleDeliver}
		}
		return assessment{role: roleUnknown}
	}
	all := assessment{conditional: !c.simple && branches().MatchString(c.text)}
	for _, one := range c.calls {
		all.include(f.call(one, c.scope))
	}
	return all
}

func (f *follower) call(c call, s scope) assessment {
	key := c.key(s.dir)
	if f.budget--; f.budget < 0 {
		return assessment{role: roleMachine} // What was not looked at may do anything.
	}
	if slices.Contains(f.path, key) {
		return assessment{}
	}
	w := f.unwrap(c, s)
	if w == nil {
		return f.assessTool(c, s)
	}
	f.path = append(f.path, key)
	var a assessment
	hasUnknown := false
	for _, inner := range w.body {
		part := f.command(inner)
		hasUnknown = hasUnknown || part.role == roleUnknown
		a.include(part)
	}
	if hasUnknown {
		a.keys = append(a.keys, key)
	}
	f.path = f.path[:len(f.path)-1]
	named := kindByName(w.name)
	switch {
	case delivery().MatchString(w.name) && named == "":
		a.role = roleDeliver
	case a.role < roleRewrite && w.installs:
		a.role = roleInstall
	case a.role == roleRewrite && slices.ContainsFunc(w.body, failsOnDifference):
		a.role, a.kind, a.keys = roleCheck, record.GateLint, []string{key}
	case a.role < roleRewrite && named != "":
		a.role, a.kind, a.keys = roleCheck, named, []string{key}
	case a.role == rolePlumbing, a.role == roleNoise && len(w.body) == 0:
		a.role = roleUnknown
	case a.role == roleCheck && named == record.GateTest && hasUnknown:
		// It may build with a known tool, and then test with an unknown one.
		a.kind = named
	}
	a.name = cmp.Or(w.name, a.name)
	if len(a.ecosystems) == 0 {
		a.ecosystems = []string{w.ecosystem}
	}
	return a
}

func (p *project) assessTool(c call, s scope) assessment {
	a := assessment{role: roleOf(c)}
	a.installs = a.role == roleInstall
	if a.role == roleUnknown && p.isBuiltTest(c, s) {
		return assessment{
			role: roleCheck, name: c.program(), kind: record.GateTest, ecosystems: []string{""}, keys: []string{c.key(s.dir)},
		}
	}
	if a.role != roleCheck {
		return a
	}
	t, known := toolOf(c)
	// The tools of the other ecosystems come with a project's packages.
	if known && (t.ecosystem == "go" || t.ecosystem == "") && !strings.Contains(c.starter(), "/") &&
		!p.machine.Has(c.starter()) {
		a.missing = []string{c.starter()}
	}
	if !known {
		t = tool{name: c.program() + " " + strings.Join(c.operands(), " "), kind: record.GateLint}
	}
	a.name, a.kind, a.ecosystems, a.keys = t.name, t.kind, []string{t.ecosystem}, []string{c.key(s.dir)}
	if fix := t.fix(c); fix != "" {
		a.fixes = []string{inDir(s.dir, fix)}
	}
	return a
}

// isBuiltTest reports whether a call starts a program that the project's build makes, and whose name says that
// it tests.
func (p *project) isBuiltTest(c call, s scope) bool {
	file := unquote(c.words[0])
	return strings.Contains(file, "/") && isInside(joinDir(s.dir, file)) && path.Ext(file) == "" &&
		kindByName(path.Base(file)) == record.GateTest && p.read(joinDir(s.dir, file)) == ""
}

// parts returns the commands to run in place of one, or nil if it is best run as it is. A check of its
// own for each lets one with old findings be tolerated without hiding the others.
func (p *project) parts(c command, depth int) ([]command, []Omission) {
	if !c.simple || depth >= maxDepth {
		return nil, nil
	}
	w := p.unwrap(c.calls[0], c.scope)
	if w == nil || !w.separable || delivery().MatchString(w.name) {
		return nil, nil
	}
	if w.preferred {
		return append([]command{}, w.body...), w.omitted
	}
	working := 0
	for _, inner := range w.body {
		switch p.assess(inner).role {
		case roleNoise:
		case roleCheck, roleDeliver, roleMachine:
			working++
		default:
			return nil, nil // The checks may rely on it.
		}
		if inner.unset != "" || strings.Contains(inner.text, "$") {
			return nil, nil
		}
	}
	if working > 1 {
		return w.body, w.omitted
	}
	if len(w.body) == 1 {
		return p.parts(w.body[0], depth+1)
	}
	return nil, nil
}
