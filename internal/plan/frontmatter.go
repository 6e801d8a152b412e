package plan

import (
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"go.yaml.in/yaml/v3"

	"gatekeeper/internal/text"
)

// Front matter is decoded one top-level key at a time. Other tools do not always quote a value as YAML needs,
// and one such line must not cost a plan its other settings.

// setting is a top-level key, which takes up the lines from line to just before end.
type setting struct {
	line, end int
	value     string
}

var frontMatterKey = text.Pattern(`^([\w-]+)\s*[:=]\s*(?:"(.*)"|'(.*)'|(.*?)(?:\s+#\s.*)?)$`)

func (d *document) readFrontMatter() {
	start := slices.IndexFunc(d.lines, func(line string) bool { return line != "" })
	if start < 0 || d.lines[start] != "---" && d.lines[start] != "+++" {
		return
	}
	inside := d.lines[start+1:]
	length := slices.IndexFunc(inside, func(line string) bool { return line == d.lines[start] || line == "..." })
	if length < 0 {
		return
	}
	// A plan may also open with a rule, and then what follows is markdown and not a key.
	first := slices.IndexFunc(inside[:length], func(line string) bool { return line != "" && line[0] != '#' })
	if first < 0 || !frontMatterKey().MatchString(narrow(inside[first])) ||
		slices.ContainsFunc(inside[:first], func(line string) bool { return strings.HasPrefix(line, "##") }) {
		return
	}
	d.frontMatter = start + length + 2
	d.hide(0, d.frontMatter)
	end := d.frontMatter - 1
	for line := end - 1; line > start; line-- {
		m := frontMatterKey().FindStringSubmatch(narrow(d.lines[line]))
		if m == nil {
			continue
		}
		name := strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(m[1]))
		if _, later := d.settings[name]; !later {
			d.settings[name] = d.decodeSetting(line, end, m[2]+m[3]+m[4])
		}
		end = line
	}
}

// decodeSetting reads the key that starts on a line. The text asIs stands for a value that cannot be decoded, and for
// one of plain words, in which YAML would take "Fix #12" for a comment.
func (d *document) decodeSetting(line, end int, asIs string) setting {
	for end > line+1 && (d.lines[end-1] == "" || strings.HasPrefix(d.lines[end-1], "#")) {
		end--
	}
	s, source := setting{line, end, asIs}, strings.Join(d.lines[line:end], "\n")
	if d.lines[d.frontMatter-1] == "+++" {
		var values map[string]string
		_, _ = toml.Decode(source, &values) // Any other value stays as it is.
		for _, value := range values {
			s.value = value
		}
		return s
	}
	var values map[string]yaml.Node
	_ = yaml.Unmarshal([]byte(source), &values) // Likewise.
	for _, node := range values {
		if node.Kind == yaml.ScalarNode && (node.Style != 0 || end > line+1) {
			s.value = strings.Join(strings.Fields(node.Value), " ")
		}
	}
	return s
}
