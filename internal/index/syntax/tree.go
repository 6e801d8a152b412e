package syntax

import (
	"iter"
	"slices"
)

// MaxTreeBytes bounds the files that are given a tree, which takes about fifty times their size.
const MaxTreeBytes = 2 << 20

// Span is a range of bytes.
type Span struct{ Start, End int }

// Holds reports whether another span lies within this one.
func (s Span) Holds(other Span) bool { return s.Start <= other.Start && other.End <= s.End }

// Node is a piece of a file's syntax. Its methods accept nil, which stands for a piece that is not there.
type Node struct {
	// Type is the grammar's name for it, or the text of a keyword or operator. Field is its role in its parent.
	Type, Field string
	// Named is false for keywords and punctuation.
	Named bool
	Span
	Parent   *Node
	Children []*Node

	text string
}

// Tree returns the root of a source's syntax. It is nil for a file that is not parsed, or is too large.
func (g *Grammar) Tree(source string) (root *Node) {
	if g.parser == "" || source == "" || len(source) > MaxTreeBytes {
		return nil
	}
	g.namesOnce.Do(func() { g.types, g.fields = namesOf(g.parser) })
	prepared := []byte(source)
	if g.prepare != nil {
		g.prepare(prepared)
	}
	listNodes(g.parser, prepared, func(numbers []uint32) { root = g.link(source, numbers) })
	return root
}

func (g *Grammar) link(source string, numbers []uint32) *Node {
	const perNode = 6
	nodes := make([]Node, len(numbers)/perNode)
	if len(nodes) == 0 {
		return nil
	}
	var ancestors []*Node
	for i := range nodes {
		row, n := numbers[i*perNode:], &nodes[i]
		depth, symbol := int(row[0]), int(row[1])
		n.Type = "ERROR"
		if symbol < len(g.types) {
			n.Type = g.types[symbol]
		}
		n.Field, n.Named = g.fields[row[2]], row[3] != 0
		n.Span = Span{int(row[4]), int(row[5])}
		n.text = source[n.Start:n.End]
		if depth > 0 {
			n.Parent = ancestors[depth-1]
			n.Parent.Children = append(n.Parent.Children, n)
		}
		ancestors = append(ancestors[:depth], n)
	}
	return &nodes[0]
}

// Text returns the node's source.
func (n *Node) Text() string {
	if n == nil {
		return ""
	}
	return n.text
}

// Is reports whether the node has one of some types.
func (n *Node) Is(types ...string) bool { return n != nil && slices.Contains(types, n.Type) }

// Child returns the first child in a field.
func (n *Node) Child(field string) *Node {
	return n.firstChild(func(child *Node) bool { return child.Field == field })
}

// OfType returns the first child that has one of some types.
func (n *Node) OfType(types ...string) *Node {
	return n.firstChild(func(child *Node) bool { return child.Is(types...) })
}

func (n *Node) firstChild(matches func(*Node) bool) *Node {
	if n == nil {
		return nil
	}
	if i := slices.IndexFunc(n.Children, matches); i >= 0 {
		return n.Children[i]
	}
	return nil
}

// Parts returns the named children, without comments.
func (n *Node) Parts() (parts []*Node) {
	if n == nil {
		return nil
	}
	for _, child := range n.Children {
		if child.Named && !child.IsComment() {
			parts = append(parts, child)
		}
	}
	return parts
}

// Within returns the nearest ancestor that has one of some types.
func (n *Node) Within(types ...string) *Node {
	for n != nil {
		n = n.Parent
		if n.Is(types...) {
			return n
		}
	}
	return nil
}

// Walk visits the node and those below it, in the order of the source. It goes below a node if visit returns true.
func (n *Node) Walk(visit func(*Node) bool) {
	if n == nil || !visit(n) {
		return
	}
	for _, child := range n.Children {
		child.Walk(visit)
	}
}

// All yields the node and those below it, in the order of the source.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		more := true
		n.Walk(func(node *Node) bool {
			more = more && yield(node)
			return more
		})
	}
}

// Has reports whether the node, or one below it, matches.
func (n *Node) Has(matches func(*Node) bool) bool {
	for node := range n.All() {
		if matches(node) {
			return true
		}
	}
	return false
}
