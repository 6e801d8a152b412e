package gate

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
)

var (
	pythonManifests = []string{
		"pyproject.toml", "setup.py", "setup.cfg", "pytest.ini",
		"tox.ini", "mypy.ini", ".mypy.ini", "ruff.toml", ".ruff.toml",
	}
	pythonLists    = []string{"requirements.txt", "requirements-dev.txt", "requirements-test.txt", "dev-requirements.txt"}
	pythonTestFile = regexp.MustCompile(`^(?:test_.*|.*_test)\.py$`)
	mypyNamesFiles = regexp.MustCompile(`(?m)^\[(?:tool\.)?mypy\]\s*\n(?:(?:[^\[\n].*)?\n)*?\s*(?:files|packages|modules)\s*=`)
	pythonMissing  = regexp.MustCompile(`(?m)No module named (?:pytest|mypy|ruff|black|flake8|isort|pylint|coverage)$|Failed to spawn: |^Command not found: `)
)

func detectPython(p *project) []record.Gate {
	dirs := p.dirsWith(pythonManifests...)
	for _, dir := range outermost(p.dirsWith(pythonLists...)) {
		if !slices.ContainsFunc(dirs, func(parent string) bool { return IsWithin(dir, parent) }) {
			dirs = append(dirs, dir)
		}
	}
	// Each test belongs to the nearest manifest above it, or to the root if there is none.
	tested := map[string]bool{}
	for _, file := range p.files {
		if strings.HasSuffix(file, ".py") && pythonTestFile.MatchString(path.Base(file)) {
			above := upward(relativeDir(path.Dir(file)))
			if i := slices.IndexFunc(above, func(dir string) bool { return slices.Contains(dirs, dir) }); i >= 0 {
				tested[above[i]] = true
			} else if len(p.gates) == 0 {
				tested[""] = true
			}
		}
	}
	if tested[""] {
		dirs = append(dirs, "")
	}
	slices.Sort(dirs)

	var gates []record.Gate
	for _, dir := range slices.Compact(dirs) {
		declared := p.read(dir, slices.Concat(pythonManifests, pythonLists)...)
		uses := func(tool string, configs ...string) bool {
			return p.has(dir, configs...) || regexp.MustCompile(`(?m)^[^#\n]*\b`+tool+`\b(?:[^-]|$)`).MatchString(declared)
		}
		if uses("ruff", "ruff.toml", ".ruff.toml") {
			gates = append(gates, p.pythonGate(dir, record.GateLint, "ruff", " check ."))
		}
		if g, found := p.pythonFormatter(dir, declared); found {
			gates = append(gates, g)
		}
		if uses("mypy", "mypy.ini", ".mypy.ini") {
			target := " ."
			if mypyNamesFiles.MatchString(declared) {
				target = ""
			}
			gates = append(gates, p.pythonGate(dir, record.GateLint, "mypy", target))
		}
		if tested[dir] || uses("pytest", "pytest.ini") {
			gates = append(gates, p.pythonGate(dir, record.GateTest, "pytest", ""))
		}
	}
	return gates
}

// pythonFormatter returns a gate for the formatter that a project configures, in its manifests or as a hook.
func (p *project) pythonFormatter(dir, declared string) (g record.Gate, found bool) {
	hooks := p.read("", ".pre-commit-config.yaml")
	switch {
	case strings.Contains(declared, "ruff.format]"), strings.Contains(declared, "\n[format]"),
		strings.Contains(hooks, "id: ruff-format") && strings.Contains(declared, "ruff"):
		g = p.pythonGate(dir, record.GateLint, "ruff", " format --check .")
		g.Name = "ruff format"
	case strings.Contains(declared, "[tool.black]") && (isInstalled("black") || strings.Count(declared, "black") > 1):
		g = p.pythonGate(dir, record.GateLint, "black", " --check .")
	default:
		return g, false
	}
	g.Autofix = strings.Replace(g.Run, " --check", "", 1)
	return g, true
}

// pythonGate runs a tool in the project's own environment, which a parent folder may hold.
func (p *project) pythonGate(dir string, kind record.GateKind, tool, args string) record.Gate {
	gate := func(run, install string) record.Gate {
		return record.Gate{Name: tool, Run: run + args, Dir: dir, Kind: kind, Fix: install}
	}
	module := tool
	if tool == "pytest" {
		module = "python -m pytest" // This also puts the project's folder on the import path.
	}
	for depth, envDir := range upward(dir) {
		manager := ""
		switch {
		case p.has(envDir, "uv.lock"):
			manager = "uv"
		case p.has(envDir, "poetry.lock"), strings.Contains(p.read(envDir, "pyproject.toml"), "[tool.poetry"):
			manager = "poetry"
		}
		if _, err := proc.Find(manager, ""); manager == "" || err != nil {
			for _, venv := range []string{".venv", "venv"} {
				bin := strings.Repeat("../", depth) + venv + "/bin/"
				install := "run `" + Command(record.Gate{Dir: dir, Run: bin + "python -m pip install " + tool}) + "`"
				if p.has(envDir, venv+"/bin/python") && (tool == "pytest" || !p.has(envDir, venv+"/bin/"+tool)) {
					return gate(bin+"python -m "+tool, install)
				}
				if p.has(envDir, venv+"/bin/"+tool) {
					return gate(bin+tool, install)
				}
			}
		}
		switch manager {
		case "uv":
			return gate("uv run "+module, "install uv, then run `uv add --dev "+tool+"`")
		case "poetry":
			return gate("poetry run "+module, "install Poetry, then run `poetry install`")
		}
	}
	return gate(strings.Replace(module, "python ", "python3 ", 1),
		"run `python3 -m pip install "+tool+"`, or make a .venv that has it")
}

func pythonToolMissing(_ string, _ record.Gate, output string) bool {
	// A test that prints the same words does so among much else.
	return pythonMissing.MatchString(output) && !strings.Contains(output, "test session starts")
}
