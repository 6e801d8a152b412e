package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"go.yaml.in/yaml/v3"

	"gatekeeper/internal/text"
)

// The YAML library says where the keys of front matter are. But other tools do not always quote a value as YAML
// needs, and one such line must not cost a plan its other settings. So where the library refuses the whole, and in
// TOML, the keys are found by their look. Either way, each value is decoded apart from the others.

// setting is a top-level key, which takes up the lines from line to just before end.
type setting struct {
	key       string
	line, end int
	value     string
}

// keyAndValue matches a line that looks like a key, with its value in double quotes, single quotes or none.
var keyAndValue = text.Pattern(`^["']?([\w-]+)["']?\s*[:=]\s*(?:"(.*)"|'(.*)'|(.*?)(?:\s+#\s.*)?)$`)

// maxFrontMatter is lower than a plan's limit, since YAML can take a hundred times its size in memory.
const maxFrontMatter = 1 << 20

func (d *document) readFrontMatter() error {
	start := slices.IndexFunc(d.lines, func(line string) bool { return line != "" })
	if start < 0 || d.lines[start] != "---" && d.lines[start] != "+++" {
		return nil
	}
	inside := d.lines[start+1:]
	length := slices.IndexFunc(inside, func(line string) bool { return line == d.lines[start] || line == "..." })
	if length < 0 {
		return nil
	}
	// A plan may also open with a rule, and then what follows is markdown and not a key.
	first := slices.IndexFunc(inside[:length], func(line string) bool { return line != "" && line[0] != '#' })
	if first < 0 || !keyAndValue().MatchString(narrow(inside[first])) ||
		slices.ContainsFunc(inside[:first], func(line string) bool { return strings.HasPrefix(line, "##") }) {
		return nil
	}
	if len(strings.Join(inside[:length], "\n")) > maxFrontMatter {
		return fmt.Errorf("has over %d MB of front matter; move some of it below the closing line", maxFrontMatter>>20)
	}
	d.frontMatter = start + length + 2
	d.hide(0, d.frontMatter)

	keys, isYAML := yamlKeys(inside[:length])
	if !isYAML {
		keys = likelyKeys(inside[:length])
	}
	plainName := strings.NewReplacer("_", "", "-", "")
	for i, s := range keys {
		s.line, s.end = start+1+s.line, start+1+length
		if i+1 < len(keys) {
			s.end = start + 1 + keys[i+1].line
		}
		d.settings[plainName.Replace(strings.ToLower(s.key))] = d.decodeSetting(s)
	}
	return nil
}

// yamlKeys returns the top-level keys of some lines, if those are a YAML mapping.
func yamlKeys(lines []string) (keys []setting, isYAML bool) {
	source := strings.Join(lines, "\n")
	// The library would count these as line breaks.
	if strings.ContainsAny(source, "\r\u0085\u2028\u2029") {
		return nil, false
	}
	var root yaml.Node
	if yaml.Unmarshal([]byte(source), &root) != nil || len(root.Content) == 0 || root.Content[0].Kind != yaml.MappingNode {
		return nil, false
	}
	for pair := range slices.Chunk(root.Content[0].Content, 2) {
		keys = append(keys, setting{key: pair[0].Value, line: pair[0].Line - 1})
	}
	return keys, true
}

// likelyKeys returns the lines that look like top-level keys.
func likelyKeys(lines []string) (keys []setting) {
	for i, line := range lines {
		if m := keyAndValue().FindStringSubmatch(narrow(line)); m != nil {
			keys = append(keys, setting{key: m[1], line: i})
		}
	}
	return keys
}

// decodeSetting gives a key its value. The rest of its line stands for a value that cannot be decoded, and for
// one of plain words, in which YAML would take "Fix #12" for a comment.
func (d *document) decodeSetting(s setting) setting {
	for s.end > s.line+1 && (d.lines[s.end-1] == "" || strings.HasPrefix(d.lines[s.end-1], "#")) {
		s.end--
	}
	if m := keyAndValue().FindStringSubmatch(narrow(d.lines[s.line])); m != nil {
		s.value = m[2] + m[3] + m[4]
	}
	source := strings.Join(d.lines[s.line:s.end], "\n")
	if d.lines[d.frontMatter-1] == "+++" {
		var values map[string]string
		_, _ = toml.Decode(source, &values) // Any other value stays as it is.
		if value, found := values[s.key]; found {
			s.value = value
		}
		return s
	}
	var values map[string]yaml.Node
	_ = yaml.Unmarshal([]byte(source), &values) // Likewise.
	if node := values[s.key]; node.Kind == yaml.ScalarNode && (node.Style != 0 || s.end > s.line+1) {
		s.value = strings.Join(strings.Fields(node.Value), " ")
	}
	return s
}
