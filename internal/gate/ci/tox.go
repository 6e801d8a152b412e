package ci

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"gatekeeper/internal/text"
)

// environment is one of tox's or Hatch's, or a session of nox.
type environment struct {
	// requirements are arguments for pip, and extras and groups are the project's own sets of them.
	requirements, extras, groups []string
	skipsProject                 bool
	variables, commands          []string
}

// toxConfig is what tox.ini and tox's TOML have in common. Each setting is a list of lines.
type toxConfig struct {
	defaults []string
	// sections are by the environment's name, with "" for what all of them start from.
	sections map[string]map[string][]string
}

var (
	interpreter = text.Pattern(`^(?:py|pypy)?[\d.]*t?(?:-|$)`)
	// conditional matches a line that holds for only some environments.
	conditional = text.Pattern(`^([\w.!,{}-]+): +(.*)$`)
	posargs     = text.Pattern(`\{posargs(?::([^{}]*))?\}`)
	// toxTemporary matches an argument that names one of tox's own folders, for reports and scratch files.
	toxTemporary = text.Pattern(` '?-\S*\{(?:env_?tmp_?dir|env_?log_?dir|tox_?work_?dir|work_dir)\}\S*`)
	toxNames     = strings.NewReplacer("{envpython}", "python", "{env_python}", "python", "{toxinidir}", ".", "{tox_root}",
		".", "{tty:--color=yes}", "")
)

// toxEnvironments follows tox into its environments. Their commands are run without it, where it would
// build an environment for each, and hide the variables by which pytest is asked to list its tests.
func (p *project) toxEnvironments(c call, s scope) *wrapper {
	config := p.toxConfig(s.dir)
	if config.sections == nil {
		return nil
	}
	names := config.defaults
	if chosen := cmp.Or(c.value("-e"), scopeWith(s, c).env["TOXENV"]); chosen != "" {
		names = strings.Split(chosen, ",")
	}
	// An environment for an interpreter stands for this machine's.
	var environments []environment
	var seen []string
	for _, name := range append(names, "py")[:max(1, len(names))] {
		if config.sections[name] == nil && (interpreter().MatchString(name) || strings.Contains(name, unknownOpen)) {
			name = "py"
		}
		if !slices.Contains(seen, name) {
			seen, environments = append(seen, name), append(environments, config.environment(name))
		}
	}
	return p.inEnvironments("tox "+strings.Replace(strings.Join(seen, " "), "py", "test", 1), environments, s)
}

func (t toxConfig) environment(name string) environment {
	setting := func(keys ...string) (lines []string) {
		var written []string
		for _, section := range []string{"", name} {
			for _, key := range keys {
				if value, set := t.sections[section][key]; set {
					written = value
				}
			}
		}
		for _, line := range written {
			m := conditional().FindStringSubmatch(line)
			if m == nil {
				lines = append(lines, line)
			} else if slices.Contains(strings.Split(m[1], ","), name) || strings.HasPrefix(m[1], "!") && m[1][1:] != name {
				lines = append(lines, m[2])
			}
		}
		return lines
	}
	e := environment{
		extras:       setting("extras"),
		groups:       setting("dependency_groups"),
		skipsProject: slices.Contains(setting("skip_install"), "true"),
	}
	for _, line := range setting("deps") {
		line = toxNames.Replace(line)
		if file, isList := strings.CutPrefix(line, "-r"); isList {
			e.requirements = append(e.requirements, "-r", strings.TrimSpace(file))
		} else if !strings.Contains(line, "{") {
			e.requirements = append(e.requirements, line)
		}
	}
	for _, line := range setting("setenv", "set_env") {
		key, value, _ := strings.Cut(toxNames.Replace(line), "=")
		if !strings.Contains(value, "{") {
			e.variables = append(e.variables, strings.TrimSpace(key)+"="+quote(strings.TrimSpace(value)))
		}
	}
	for _, line := range setting("commands") {
		if !strings.HasPrefix(line, "-") {
			e.commands = append(e.commands, toxTemporary().ReplaceAllString(toxNames.Replace(posargs().ReplaceAllString(line, "$1")), ""))
		}
	}
	if dir := setting("changedir", "change_dir"); len(dir) > 0 {
		e.commands = slices.Insert(e.commands, 0, "cd "+toxNames.Replace(dir[0]))
	}
	return e
}

// inEnvironments stands for installing what some environments need, and running their commands.
func (p *project) inEnvironments(name string, environments []environment, s scope) *wrapper {
	w := &wrapper{name: name, ecosystem: "python", separable: true, preferred: true}
	for _, e := range environments {
		install, launcher := p.installFor(e, s.dir)
		script := slices.Concat([]string{install}, e.variables, e.commands)
		for _, c := range splitScript(strings.Join(script, "\n"), s) {
			if strings.Contains(c.text, "{") {
				c.unset = "a value of tox's"
			} else if c.simple && launcher != "" {
				c = splitScript(launcher+" "+c.text, c.scope)[0]
			}
			c.place = s.place
			w.body = append(w.body, c)
		}
	}
	return w
}

// installFor returns the line that installs what an environment needs, or else the launcher that does so as it goes.
func (p *project) installFor(e environment, dir string) (install, launcher string) {
	if p.exists(dir, "uv.lock") && p.machine.Has("uv") && len(e.requirements) == 0 {
		launcher = "uv run"
		for _, group := range e.groups {
			launcher += " --group " + quote(group)
		}
		for _, extra := range e.extras {
			launcher += " --extra " + quote(extra)
		}
		return "", launcher
	}
	var project struct {
		Groups map[string][]any `toml:"dependency-groups"`
	}
	_, _ = toml.Decode(p.read(path.Join(dir, "pyproject.toml")), &project) // pip reports a broken one.
	args := slices.Clone(e.requirements)
	for _, group := range e.groups {
		for _, item := range project.Groups[group] {
			if requirement, isText := item.(string); isText {
				args = append(args, requirement)
			}
		}
	}
	if !e.skipsProject && p.first(dir, "pyproject.toml", "setup.py") != "" {
		args = append(args, "-e", strings.TrimSuffix(".["+strings.Join(e.extras, ",")+"]", "[]"))
	}
	if len(args) == 0 {
		return "", ""
	}
	return "pip install " + quote(args...), ""
}

func (p *project) toxConfig(dir string) toxConfig {
	if source := p.read(p.first(dir, "tox.ini", "setup.cfg")); strings.Contains(source, "[testenv") {
		return parseToxINI(source)
	}
	var file struct{ Tool struct{ Tox map[string]any } }
	_, _ = toml.Decode(p.read(path.Join(dir, "pyproject.toml")), &file) // tox reports a broken one.
	table := file.Tool.Tox
	if table == nil {
		_, _ = toml.Decode(p.read(path.Join(dir, "tox.toml")), &table)
	}
	if legacy, isINI := table["legacy_tox_ini"].(string); isINI {
		return parseToxINI(legacy)
	}
	if table == nil {
		return toxConfig{}
	}
	config := toxConfig{
		defaults: tomlLines(table["env_list"]),
		sections: map[string]map[string][]string{"": tomlSection(table["env_run_base"])},
	}
	environments, _ := table["env"].(map[string]any)
	for name, section := range environments {
		config.sections[name] = tomlSection(section)
	}
	return config
}

func tomlSection(value any) map[string][]string {
	table, _ := value.(map[string]any)
	section := map[string][]string{}
	for key, setting := range table {
		section[key] = tomlLines(setting)
	}
	return section
}

// tomlLines returns a setting as tox.ini would have it.
func tomlLines(value any) (lines []string) {
	switch v := value.(type) {
	case nil, map[string]any:
	case []any:
		for _, item := range v {
			if words, isCommand := item.([]any); isCommand {
				lines = append(lines, tomlCommand(words))
			} else {
				lines = append(lines, tomlLines(item)...)
			}
		}
	default:
		lines = []string{fmt.Sprint(v)}
	}
	return lines
}

func tomlCommand(items []any) string {
	var words []string
	for _, item := range items {
		if replacement, isTable := item.(map[string]any); isTable {
			item = replacement["default"]
		}
		for _, word := range tomlLines(item) {
			if !strings.Contains(word, "{") {
				word = quote(word)
			}
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

var (
	iniSetting = text.Pattern(`^(\w+) *= *(.*)$`)
	factors    = text.Pattern(`\{[^}]*\}`)
)

func parseToxINI(source string) toxConfig {
	config := toxConfig{sections: map[string]map[string][]string{}}
	section, general, key := map[string][]string{}, map[string][]string{}, ""
	for line := range strings.SplitSeq(continuation().ReplaceAllString(source, " "), "\n") {
		content, _, _ := strings.Cut(strings.TrimSpace(line), " #")
		switch m := iniSetting().FindStringSubmatch(content); {
		case content == "" || content[0] == '#' || content[0] == ';':
		case line[0] == '[':
			section = map[string][]string{}
			if name, isEnvironment := strings.CutPrefix(strings.Trim(content, "[]"), "testenv"); isEnvironment {
				config.sections[strings.TrimPrefix(name, ":")] = section
			} else if strings.HasSuffix(content, "tox]") {
				general = section
			}
		case m != nil && line[0] == content[0]:
			key = m[1]
			section[key] = slices.DeleteFunc([]string{strings.Replace(m[2], "True", "true", 1)}, func(value string) bool {
				return value == ""
			})
		default:
			section[key] = append(section[key], content)
		}
	}
	listed := factors().ReplaceAllString(strings.Join(slices.Concat(general["envlist"], general["env_list"]), ","), "")
	config.defaults = strings.Fields(strings.ReplaceAll(listed, ",", " "))
	return config
}
