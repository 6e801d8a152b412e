package ci

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"gatekeeper/internal/text"
)

// node is a YAML value with its place, and with its aliases and merge keys resolved. Its methods take
// nil for a value that is missing.
type node struct {
	place Place
	tag   string
	value string
	// comment is the one that ends its line.
	comment string
	items   []*node
	// keys are in the file's order. fields is nil unless the node is a mapping.
	keys   []string
	fields map[string]*node
}

var yamlProblem = text.Pattern(`^yaml: (?:line (\d+): )?`)

// readYAML returns a file's last document. It warns of a file that cannot be parsed, and returns nil.
func (p *project) readYAML(file string) *node {
	decoder := yaml.NewDecoder(strings.NewReader(p.read(file)))
	var last *node
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return last
		}
		if err != nil {
			place := Place{File: file, Line: 1} // The parser gives no number for the first line.
			if m := yamlProblem().FindStringSubmatch(err.Error()); m != nil && m[1] != "" {
				place.Line, _ = strconv.Atoi(m[1])
			}
			p.warn(place, "this is not valid YAML ("+yamlProblem().ReplaceAllString(err.Error(), "")+")")
			return nil
		}
		last = converter{file, map[*yaml.Node]*node{}}.convert(document.Content[0])
	}
}

type converter struct {
	file string
	// done lets aliases share a node. It holds nil for one that is being converted, which ends a cycle.
	done map[*yaml.Node]*node
}

func (c converter) convert(y *yaml.Node) *node {
	if y.Kind == yaml.AliasNode {
		y = y.Alias
	}
	if n, seen := c.done[y]; seen {
		return n
	}
	c.done[y] = nil
	n := &node{place: Place{c.file, y.Line}, tag: y.Tag, comment: y.LineComment}
	switch {
	case y.Kind == yaml.MappingNode:
		c.fill(n, y.Content)
	case y.Kind == yaml.SequenceNode:
		for _, item := range y.Content {
			n.items = append(n.items, c.convert(item))
		}
	case y.Tag != "!!null":
		n.value = y.Value
	}
	if y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		n.place.Line++ // The text starts below its | or >.
	}
	c.done[y] = n
	return n
}

func (c converter) fill(n *node, pairs []*yaml.Node) {
	n.fields = map[string]*node{}
	for i := 0; i+1 < len(pairs); i += 2 {
		key, value := pairs[i].Value, c.convert(pairs[i+1])
		if key != "<<" {
			n.set(key, value)
			continue
		}
		for _, base := range value.list() {
			for _, inherited := range base.names() {
				if n.get(inherited) == nil {
					n.set(inherited, base.get(inherited))
				}
			}
		}
	}
}

func (n *node) set(key string, value *node) {
	if _, known := n.fields[key]; !known {
		n.keys = append(n.keys, key)
	}
	n.fields[key] = value
}

func (n *node) get(keys ...string) *node {
	for _, key := range keys {
		if n == nil {
			return nil
		}
		n = n.fields[key]
	}
	return n
}

func (n *node) text() string {
	if n == nil {
		return ""
	}
	return n.value
}

func (n *node) at() Place {
	if n == nil {
		return Place{}
	}
	return n.place
}

func (n *node) isMapping() bool { return n != nil && n.fields != nil }

func (n *node) names() []string {
	if n == nil {
		return nil
	}
	return n.keys
}

// list returns a sequence's items, or any other value as a list of one.
func (n *node) list() []*node {
	switch {
	case n == nil:
		return nil
	case n.isMapping() || n.value != "":
		return []*node{n}
	}
	return slices.DeleteFunc(slices.Clone(n.items), func(item *node) bool { return item == nil })
}

func (n *node) texts() []string {
	var texts []string
	for _, item := range n.list() {
		texts = append(texts, item.text())
	}
	return texts
}

// maxDepth bounds every chain of files, aliases or wrappers, any of which may be a loop.
const maxDepth = 8

// over returns a mapping laid over another. Mappings within them are merged too.
func (n *node) over(base *node, depth int) *node {
	if n == nil {
		return base
	}
	if !n.isMapping() || !base.isMapping() || depth == 0 {
		return n
	}
	merged := &node{place: n.place, fields: map[string]*node{}}
	for _, key := range slices.Concat(base.keys, n.keys) {
		if merged.get(key) == nil {
			merged.set(key, n.get(key).over(base.get(key), depth-1))
		}
	}
	return merged
}
