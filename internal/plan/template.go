package plan

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"gatekeeper/internal/text"
)

//go:embed templates/*.md
var builtInTemplates embed.FS

// BuiltInTemplates returns the folder of the templates that come with gatekeeper.
func BuiltInTemplates() fs.FS {
	folder, _ := fs.Sub(builtInTemplates, "templates")
	return folder
}

// Template is a plan with variables in it.
type Template struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Variables are in the order of their first use.
	Variables []Variable `json:"variables"`

	body string
}

// Variable is a value that a template asks for. One with no Default is required.
type Variable struct {
	Name    string  `json:"name" yaml:"-"`
	Ask     string  `json:"ask" yaml:"ask"`
	Default *string `json:"default" yaml:"default"`
}

// variableUse also matches "\{{name}}", an escape, and "${{ name }}", which is another tool's.
var variableUse = text.Pattern(`([\\$]?)\{\{\s*([A-Za-z_][\w-]*)\s*\}\}`)

// StandardValues returns the variables that every template has, for a plan of some name.
func StandardValues(name string, now time.Time) map[string]string {
	title := capitalised(strings.NewReplacer("-", " ", "_", " ").Replace(name))
	return map[string]string{"name": name, "title": title, "date": now.Format(time.DateOnly)}
}

// ParseTemplate reads a template. Its front matter's description and variables are about the
// template; any other key goes into the plan.
func ParseTemplate(name, source string) (Template, error) {
	t := Template{Name: name, Variables: []Variable{}, body: source}
	declared, err := t.readFrontMatter()
	if err != nil {
		return t, fmt.Errorf("its front matter cannot be read: %w", err)
	}
	standard := StandardValues("", time.Time{})
	for _, m := range variableUse().FindAllStringSubmatch(t.body, -1) {
		if _, isStandard := standard[m[2]]; isStandard || m[1] != "" ||
			slices.ContainsFunc(t.Variables, func(v Variable) bool { return v.Name == m[2] }) {
			continue
		}
		v := Variable{Name: m[2]}
		if node := declared[v.Name]; node.Kind == yaml.ScalarNode {
			v.Ask = node.Value
		} else if node.Kind != 0 && node.Decode(&v) != nil {
			return t, fmt.Errorf(`its variable %s is not of the form {ask: "...", default: "..."}`, v.Name)
		}
		v.Ask = cmp.Or(v.Ask, capitalised(strings.ReplaceAll(v.Name, "_", " "))+"?")
		t.Variables = append(t.Variables, v)
	}
	return t, nil
}

func (t *Template) readFrontMatter() (map[string]yaml.Node, error) {
	d, _ := newDocument(t.body)
	// One that is past a limit is refused once it is read as a plan.
	if d == nil || d.frontMatter == 0 || d.lines[0] != "---" {
		return nil, nil
	}
	var own, kept []string
	isOwn := map[int]bool{}
	for _, key := range []string{"description", "variables"} {
		s := d.settings[key]
		delete(d.settings, key)
		for line := s.line; line < s.end; line++ {
			isOwn[line] = true
		}
	}
	for line := 1; line < d.frontMatter-1; line++ {
		if isOwn[line] {
			own = append(own, d.written[line])
		} else {
			kept = append(kept, d.written[line])
		}
	}
	t.body = joinTrimmed(d.written[d.frontMatter:]) + "\n"
	if len(d.settings) > 0 {
		t.body = "---\n" + strings.Join(kept, "\n") + "\n---\n" + t.body
	}
	var about struct {
		Description string
		Variables   map[string]yaml.Node
	}
	err := yaml.Unmarshal([]byte(strings.Join(own, "\n")), &about)
	t.Description = text.Line(about.Description, 200)
	return about.Variables, err
}

// Expand puts values in the place of the variables in some text. Each is folded into one line, so
// that it cannot add a step.
func Expand(s string, values map[string]string) string {
	return variableUse().ReplaceAllStringFunc(s, func(use string) string {
		m := variableUse().FindStringSubmatch(use)
		if value, known := values[m[2]]; known && m[1] == "" {
			return text.Line(value, maxBytes)
		}
		return strings.TrimPrefix(use, `\`)
	})
}

// Fill returns the plan that the template makes of some values, which lie over the standard ones.
func (t Template) Fill(standard, given map[string]string) (string, error) {
	values, names := map[string]string{}, []string{"title"}
	for name, value := range standard {
		values[name] = cmp.Or(given[name], value)
	}
	var missing []string
	for _, v := range t.Variables {
		names = append(names, v.Name)
		if value, isGiven := given[v.Name]; isGiven {
			values[v.Name] = value
		} else if v.Default != nil {
			values[v.Name] = Expand(*v.Default, values)
		} else {
			missing = append(missing, "--var "+v.Name+"=VALUE")
		}
	}
	for name := range given {
		if _, known := values[name]; !known {
			return "", fmt.Errorf("the template %s has no variable %q; it has %s", t.Name, name, strings.Join(names, ", "))
		}
	}
	if missing != nil {
		return "", fmt.Errorf("the template %s needs more values; add %s", t.Name, strings.Join(missing, " "))
	}
	return Expand(t.body, values), nil
}
