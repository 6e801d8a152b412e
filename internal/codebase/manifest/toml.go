package manifest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

var unquoted = strings.NewReplacer(`"`, "", "'", "", `\`, "", " ", "", "\t", "")

// keyLine returns the line of a key in a table, whether it is set there or heads a table of its own.
func (m *Manifest) keyLine(header, key string) int {
	header, current := unquoted.Replace(header), ""
	return m.findFunc(1, func(line string) bool {
		if line = unquoted.Replace(line); strings.HasPrefix(line, "[") {
			current, _, _ = strings.Cut(strings.TrimLeft(line, "["), "]")
			return current == header+"."+key
		}
		return current == header && (strings.HasPrefix(line, key+"=") || strings.HasPrefix(line, key+"."))
	})
}

// addTable reads dependencies as Cargo and Poetry write them: each is a version, or a table.
func (m *Manifest) addTable(file table, kind Kind, keys ...string) {
	declared := file.table(keys...)
	for _, name := range declared.keys() {
		detail := declared.table(name)
		d := Dependency{Name: name, Kind: kind, Line: m.keyLine(strings.Join(keys, "."), name)}
		switch d.Version = cmp.Or(declared.text(name), detail.text("version")); {
		case name == "python" && keys[0] == "tool":
			continue
		case detail["workspace"] == true:
			d.Version = "(workspace)"
		case detail["path"] != nil:
			d.Version = cmp.Or(d.Version, detail.text("path"))
		case detail["git"] != nil:
			if d.Version = strings.TrimSuffix(detail.text("git")+"#"+cmp.Or(detail.text("rev"), detail.text("tag"), detail.text("branch")), "#"); detail["rev"] == nil {
				d.Risk = movingRef
			}
		case d.Version == "" && detail == nil:
			d.Version = "(several)"
		default:
			d.Risk = riskOf(d.Version)
		}
		if detail["optional"] == true && kind == Runtime {
			d.Kind = Optional
		}
		m.add(d)
	}
}

func (m *Manifest) readCargo(text string) error {
	m.Locks, m.Audit = []string{"Cargo.lock"}, "cargo audit"
	var file table
	if _, err := toml.Decode(text, &file); err != nil {
		return err
	}
	for field, kind := range map[string]Kind{"dependencies": Runtime, "dev-dependencies": Dev, "build-dependencies": Dev} {
		m.addTable(file, kind, field)
		for _, target := range file.table("target").keys() {
			m.addTable(file, kind, "target", target, field)
		}
	}
	m.addTable(file, Shared, "workspace", "dependencies")
	if file["patch"] != nil {
		m.Security = append(m.Security, Note{
			"A patch puts other code in the place of a published crate", m.find(1, "[patch"),
		})
	}
	return nil
}

func (m *Manifest) readPyproject(text string) error {
	m.Locks, m.Audit = []string{"uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "Pipfile.lock", "requirements.txt"}, "pip-audit"
	var file table
	if _, err := toml.Decode(text, &file); err != nil {
		return err
	}
	list := func(kind Kind, header, key string) {
		items, _ := file.table(strings.Split(header, ".")...)[key].([]any)
		for _, item := range items {
			if requirement, ok := item.(string); ok {
				m.addRequirement(requirement, kind, m.find(m.keyLine(header, key), `"`+requirement+`"`, "'"+requirement+"'"))
			}
		}
	}
	list(Runtime, "project", "dependencies")
	list(Dev, "tool.uv", "dev-dependencies")
	for _, extra := range file.table("project", "optional-dependencies").keys() {
		list(kindByName(extra, Optional), "project.optional-dependencies", extra)
	}
	for _, group := range file.table("dependency-groups").keys() {
		list(Dev, "dependency-groups", group)
	}
	m.addTable(file, Runtime, "tool", "poetry", "dependencies")
	m.addTable(file, Dev, "tool", "poetry", "dev-dependencies")
	for _, group := range file.table("tool", "poetry", "group").keys() {
		m.addTable(file, Dev, "tool", "poetry", "group", group, "dependencies")
	}
	for _, header := range []string{"project.scripts", "tool.poetry.scripts"} {
		scripts := file.table(strings.Split(header, ".")...)
		for _, name := range scripts.keys() {
			m.Entries = append(m.Entries, Note{
				fmt.Sprintf("the command %s runs %s", name, cmp.Or(scripts.text(name), "a script")), m.keyLine(header, name),
			})
		}
	}
	return nil
}

// kindByName knows the groups and files that are for working on a project by what they are called.
func kindByName(name string, otherwise Kind) Kind {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r < 'a' || r > 'z' })
	if slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains(strings.Fields("dev develop development test tests testing lint doc docs ci typing"), word)
	}) {
		return Dev
	}
	return otherwise
}

func (m *Manifest) readRequirements(string) error {
	m.Audit = "pip-audit"
	for i, line := range m.lines {
		line, _, _ = strings.Cut(" "+line, " #")
		line = strings.TrimPrefix(strings.Trim(line, " \t\\"), "-e ")
		switch {
		case strings.HasPrefix(line, "--extra-index-url"):
			m.Security = append(m.Security, Note{
				"With a second index, a package of the same name on either may be installed", i + 1,
			})
		case strings.HasPrefix(line, "--trusted-host"), strings.HasPrefix(line, "-") && strings.Contains(line, "http://"):
			m.Security = append(m.Security, Note{"An index is reached without a checked certificate", i + 1})
		case line != "" && line[0] != '-' && line[0] != '.':
			line, _, _ = strings.Cut(line, " --")
			m.addRequirement(line, kindByName(m.Path, Runtime), i+1)
		}
	}
	return nil
}

func (m *Manifest) addRequirement(requirement string, kind Kind, line int) {
	requirement, _, _ = strings.Cut(requirement, ";")
	end := strings.IndexAny(requirement+" ", " [(<>=!~@")
	name, version := requirement[:end], strings.TrimSpace(requirement[end:])
	if strings.Contains(name, "://") {
		_, egg, _ := strings.Cut(requirement, "#egg=")
		name, version = cmp.Or(egg, name), requirement
	} else if strings.HasPrefix(version, "[") {
		_, version, _ = strings.Cut(version, "]")
	}
	version = strings.Trim(version, " ()@")
	m.add(Dependency{Name: name, Version: version, Kind: kind, Line: line, Risk: riskOf(version)})
}
