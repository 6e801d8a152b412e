package ci

import (
	"cmp"
	"slices"
	"strings"

	"gatekeeper/internal/text"
)

// publishedHooks are the commands that well-known hooks of pre-commit come to, on a whole project.
// Each tool's package has its name, and the version of the hook's repository.
var publishedHooks = map[string]string{
	"ruff":        "ruff check --force-exclude",
	"ruff-check":  "ruff check --force-exclude",
	"ruff-format": "ruff format --check --force-exclude",
	"black":       "black --check",
	"isort":       "isort --check-only",
	"flake8":      "flake8",
	"codespell":   "codespell",
}

var (
	releaseTag = text.Pattern(`(?:^|frozen: )v?(\d+(?:\.\d+)+)$`)
	fixFlags   = []string{
		"--fix", "--exit-non-zero-on-fix", "--exit-non-zero-on-format",
		"--show-fixes", "--unsafe-fixes", "-w", "--write-changes",
	}
)

// preCommitHooks follows pre-commit into its config. Where pre-commit is installed, it runs each hook
// as a check of its own. Elsewhere, the tools of the hooks that are known take their place.
func (p *project) preCommitHooks(c call, s scope) *wrapper {
	if c.operand(0) != "run" {
		return nil
	}
	operands := c.operands("--hook-stage", "--from-ref", "--to-ref", "--color", "-c", "--config")
	stage := cmp.Or(c.value("--hook-stage"), "pre-commit")
	skipped := strings.Split(scopeWith(s, c).env["SKIP"], ",")
	installed := p.machine.Has(c.program())
	w := &wrapper{name: "pre-commit checks", separable: true, preferred: true}
	for _, repo := range p.readYAML(".pre-commit-config.yaml").get("repos").list() {
		for _, hook := range repo.get("hooks").list() {
			id, stages := hook.get("id").text(), hook.get("stages").texts()
			inStage := stages == nil || slices.Contains(stages, stage) ||
				slices.Contains(stages, strings.TrimPrefix(stage, "pre-"))
			if !inStage || slices.Contains(skipped, id) || len(operands) > 1 && operands[1] != id ||
				id == "no-commit-to-branch" {
				continue
			}
			at := scope{env: s.env, place: hook.at()}
			line := p.hookCommand(repo, hook)
			switch {
			case installed && len(operands) > 1:
				return &wrapper{name: "lint " + id, body: splitScript(cmp.Or(line, hook.get("entry").text()), at)}
			case installed:
				line = c.program() + " run " + quote(id) + " --all-files" +
					strings.TrimSuffix(" --hook-stage "+stage, " --hook-stage pre-commit")
			case line == "":
				w.omitted = append(w.omitted, Omission{"the hook " + id, notInstalled("pre-commit"), at.place})
			}
			w.body = append(w.body, splitScript(line, at)...)
		}
	}
	return w
}

// hookCommand returns a line that checks what a hook does, without pre-commit, or "".
func (p *project) hookCommand(repo, hook *node) string {
	args := slices.DeleteFunc(hook.get("args").texts(), func(arg string) bool { return slices.Contains(fixFlags, arg) })
	files := " ."
	if hook.get("pass_filenames").text() == "false" {
		files = ""
	}
	if repo.get("repo").text() == "local" {
		if !slices.Contains([]string{"system", "script", "unsupported"}, hook.get("language").text()) ||
			files != "" && hook.get("files") != nil {
			return ""
		}
		return strings.TrimSpace(hook.get("entry").text()+" "+quote(args...)) + files
	}
	line := publishedHooks[hook.get("id").text()]
	if line == "" || hook.get("additional_dependencies") != nil || hook.get("files") != nil {
		return ""
	}
	// Another version of a linter finds other things.
	rev := cmp.Or(repo.get("rev"), &node{})
	version := releaseTag().FindStringSubmatch(rev.value)
	if version == nil {
		version = releaseTag().FindStringSubmatch(rev.comment)
	}
	if version != nil && p.machine.Has("uvx") {
		program, rest, _ := strings.Cut(line, " ")
		line = "uvx " + program + "@" + version[1] + " " + rest
	}
	return strings.Join(strings.Fields(line), " ") + strings.TrimRight(" "+quote(args...), " ") + files
}

var lefthookFiles = text.Pattern(`\{(?:staged_|all_|push_)?files\}`)

// lefthookCommands follows lefthook into the commands of one hook, and has them check every file.
func (p *project) lefthookCommands(c call, s scope) *wrapper {
	hook := p.readYAML(p.first("", "lefthook.yml", ".lefthook.yml", "lefthook.yaml", ".lefthook.yaml")).get(c.operand(1))
	if c.operand(0) != "run" || hook == nil {
		return nil
	}
	items := hook.get("jobs").list()
	for _, name := range hook.get("commands").names() {
		items = append(items, hook.get("commands", name))
	}
	w := &wrapper{name: "lefthook checks", separable: true, preferred: true}
	for _, item := range items {
		at := scope{dir: joinDir("", item.get("root").text()), env: s.env, place: item.get("run").at()}
		w.body = append(w.body, splitScript(lefthookFiles().ReplaceAllString(item.get("run").text(), "."), at)...)
	}
	return w
}
