package plan

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	mdtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"gatekeeper/internal/text"
)

type blockKind uint8

const (
	headingBlock blockKind = iota
	itemBlock
	// elementBlock is a <task> element.
	elementBlock
)

// block is a heading with its section, a list item, or an element.
type block struct {
	label
	shape blockKind
	topic topic
	// level is a heading's. Its own text runs from body to end, and end is the line after it.
	level, line, body, end int
	// section is the heading that the block is under, and parent the box that it is part of.
	section, parent *block
	box             *box
	// criterion says that a box is listed as a condition, and not as work.
	criterion bool
	// human marks an element that is a stop for a person.
	human bool
}

// under reports whether any heading above the block, the plan's title aside, passes a test.
func (d *document) under(b *block, test func(*block) bool) bool {
	for h := b.section; h != nil && h != d.title; h = h.section {
		if test(h) {
			return true
		}
	}
	return false
}

var (
	hashHeading = text.Pattern(`^ {0,3}#{1,6}(?:\s+|$)`)
	listMarker  = text.Pattern(`^\s*(?:[-*+]|\d{1,9}[.)])(?:\s+|$)`)
)

func isUnderline(line string) bool {
	line = strings.TrimLeft(line, " ")
	return line != "" && (strings.Trim(line, "-") == "" || strings.Trim(line, "=") == "")
}

// outliner turns goldmark's tree into blocks.
type outliner struct {
	*document
	// starts and numbers give the offset and the line number of each line that goldmark was shown.
	starts, numbers []int
	openHeadings    []*block
	openItem        *block
	hasHashes       bool
}

// readOutline shows goldmark the start of each line, a part of the file at a time. That bounds the
// depth of nesting and the size of the tree, on which its time and memory depend.
func (d *document) readOutline() bool {
	const partLines = 500
	o := outliner{document: d}
	for i, line := range d.lines {
		o.hasHashes = o.hasHashes || !d.hidden[i] && strings.HasPrefix(opening(line), "## ")
	}
	markdown := parser.NewParser(parser.WithBlockParsers(
		util.Prioritized(parser.NewSetextHeadingParser(), 100), util.Prioritized(parser.NewThematicBreakParser(), 200),
		util.Prioritized(parser.NewListParser(), 300), util.Prioritized(parser.NewListItemParser(), 400),
		util.Prioritized(parser.NewCodeBlockParser(), 500), util.Prioritized(parser.NewATXHeadingParser(), 600),
		util.Prioritized(parser.NewBlockquoteParser(), 800), util.Prioritized(parser.NewParagraphParser(), 1000)))
	var part []byte
	flush := func() {
		o.walk(markdown.Parse(mdtext.NewReader(part)))
		part, o.starts, o.numbers = part[:0], o.starts[:0], o.numbers[:0]
	}
	previous := ""
	for i := range d.lines {
		line := o.shown(i)
		if line == "" && previous == "" {
			continue
		}
		if n := len(o.starts); n > 10*partLines ||
			n > partLines && line != "" && indentOf(line) == 0 && !isUnderline(line) &&
				(previous == "" || line[0] == '#' || line[0] == '-') {
			if flush(); len(d.headings)+len(d.boxes) > maxBlocks {
				return false
			}
		}
		o.starts, o.numbers = append(o.starts, len(part)), append(o.numbers, i)
		part, previous = append(append(part, line...), '\n'), line
	}
	flush()
	o.closeItem(len(d.lines))
	d.dropLoneCodes(d.headings)
	d.dropLoneCodes(d.boxes)
	d.findTitle()
	for _, h := range d.headings {
		if h.kind == noLabel || h.kind == bareLabel {
			h.topic = classify(h.title)
		}
	}
	return true
}

func (o *outliner) shown(i int) string {
	if o.hidden[i] {
		return ""
	}
	line := opening(o.lines[i])
	// Underlined, "1. Title" is meant as a heading, though to CommonMark it is a list above a rule.
	if line != "" && line[0] >= '0' && line[0] <= '9' && !o.hasHashes && (i == 0 || o.lines[i-1] == "") &&
		i+1 < len(o.lines) && isUnderline(o.lines[i+1]) {
		return "title"
	}
	// A tag starts a block of its own, where a paragraph would run on from the list above it.
	if strings.HasPrefix(line, "<") {
		return "***"
	}
	return line
}

func (o *outliner) lineOf(offset int) int {
	i, exact := slices.BinarySearch(o.starts, offset)
	if !exact {
		i--
	}
	return o.numbers[max(i, 0)]
}

func (o *outliner) section() *block {
	if len(o.openHeadings) == 0 {
		return nil
	}
	return o.openHeadings[len(o.openHeadings)-1]
}

// closeItem ends the last top-level list item.
func (o *outliner) closeItem(line int) {
	if o.openItem != nil {
		o.openItem.end, o.openItem = line, nil
	}
}

func (o *outliner) walk(document ast.Node) {
	for node := document.FirstChild(); node != nil; node = node.NextSibling() {
		line := o.lineOf(node.Pos())
		switch n := node.(type) {
		case *ast.Heading:
			if !o.addHeading(n, line) {
				o.closeItem(line)
			}
		case *ast.List:
			for item := n.FirstChild(); item != nil; item = item.NextSibling() {
				start := o.lineOf(item.Pos())
				o.closeItem(start)
				o.openItem = o.addItem(item, start, nil)
			}
		default:
			o.closeItem(line)
		}
	}
}

func (o *outliner) addHeading(n *ast.Heading, line int) bool {
	if n.Lines().Len() > 0 {
		line = o.lineOf(n.Lines().At(n.Lines().Len() - 1).Start)
	}
	h := &block{shape: headingBlock, level: n.Level, line: line, body: line + 1, end: len(o.lines)}
	title := o.lines[line]
	hashes := hashHeading().FindString(opening(title))
	if hashes != "" {
		title = after(title, hashes)
		if open := strings.TrimRight(title, "#＃"); open == "" || strings.HasSuffix(open, " ") {
			title = open
		}
	}
	h.label, h.box = parseHeading(strings.TrimSpace(title), line)
	if hashes == "" {
		if h.body++; n.Level == 2 && !o.meantAsHeading(h, n.Lines().Len()) {
			return false
		}
	}
	o.closeItem(line)
	for o.section() != nil && o.section().level >= h.level {
		o.section().end = line
		o.openHeadings = o.openHeadings[:len(o.openHeadings)-1]
	}
	h.section = o.section()
	o.openHeadings, o.headings = append(o.openHeadings, h), append(o.headings, h)
	return true
}

// meantAsHeading tells an underlined title from a paragraph that happens to stand above a rule.
func (o *outliner) meantAsHeading(h *block, paragraphLines int) bool {
	sentence := strings.HasSuffix(h.whole, ".") || strings.HasPrefix(o.lines[h.line], "**") ||
		strings.HasPrefix(h.whole, "|")
	ruleLike := len(o.lines[h.line+1]) <= 3
	switch {
	case !sentence && h.separated && (h.kind == unitLabel || h.kind == groupLabel):
		return true
	case o.hasHashes:
		return !ruleLike && !sentence && paragraphLines == 1
	}
	return !ruleLike || !sentence && paragraphLines == 1
}

// addItem records a list item that has a box or a number, and the boxes inside it. It returns the
// item, which is left for the caller to end.
func (o *outliner) addItem(node ast.Node, line int, parent *block) *block {
	marker := listMarker().FindString(opening(o.lines[line]))
	item := &block{shape: itemBlock, line: line, body: line + 1, section: o.section(), parent: parent}
	text := after(o.lines[line], marker)
	if item.box, text = cutBox(text, line); item.box != nil {
		item.label, parent = parseLabel(text), item
		o.boxes = append(o.boxes, item)
	} else if digits := strings.Trim(marker, " .)"); node.Parent().Parent().Kind() == ast.KindDocument &&
		node.Parent().(*ast.List).IsOrdered() {
		item.label = parseLabel(digits + ". " + text)
		o.numbered = append(o.numbered, item)
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		if child.Kind() != ast.KindList {
			continue
		}
		for inner := child.FirstChild(); inner != nil; inner = inner.NextSibling() {
			if start := o.lineOf(inner.Pos()); start > line {
				o.addItem(inner, start, parent).end = o.nestedItemEnd(start)
			}
		}
	}
	return item
}

// nestedItemEnd finds the first line that is indented no further than the item.
func (o *outliner) nestedItemEnd(start int) int {
	indent, end := indentOf(o.lines[start]), start+1
	for end < len(o.lines) && (o.hidden[end] || o.lines[end] == "" || indentOf(o.lines[end]) > indent) {
		end++
	}
	return end
}

// dropLoneCodes puts "S3:" or "3.5" back into a title, unless others are numbered in the same way.
func (d *document) dropLoneCodes(blocks []*block) {
	family := map[string]int{}
	for _, b := range blocks {
		if b.kind != noLabel {
			family[b.word]++
		}
	}
	for _, b := range blocks {
		doubtful := b.kind == codeLabel && !strings.HasPrefix(b.name[1:], "0") || b.kind == bareLabel && !b.separated ||
			b.kind != noLabel && b.number == ""
		if doubtful && family[b.word] < 2 {
			b.label = unlabelled(b.whole)
		}
	}
}

// findTitle takes the first heading if it is a level-1 one, unless it is the first of several steps.
func (d *document) findTitle() {
	i := slices.IndexFunc(d.headings, func(h *block) bool { return h.level == 1 })
	if i < 0 || slices.ContainsFunc(d.headings[:i], func(h *block) bool { return h.level == 2 }) {
		return
	}
	first := d.headings[i]
	if first.kind == noLabel || !slices.ContainsFunc(d.headings[i+1:], func(h *block) bool {
		return h.level == 1 && h.kind == first.kind && h.word == first.word && h.separated
	}) {
		d.title = first
	}
}
