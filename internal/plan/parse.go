package plan

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	mdtext "github.com/yuin/goldmark/text"
)

// Parse reads a plan's decoded text. The file's name stands in for a missing title.
func Parse(source, name string) (*Plan, error) {
	lines := strings.Split(source, "\n")
	blankFrontMatter(lines)
	doc := outlineOf(lines)
	steps := doc.stepHeadings()
	p := &Plan{Text: source}
	if doc.unclosedFence > 0 {
		p.Warnings = append(p.Warnings, fmt.Sprintf("%s:%d: this code fence is never closed, so it hides every heading after it", name, doc.unclosedFence))
	}
	if len(steps) == 0 {
		advice := append([]string{`start each step with a heading such as "## Step 1: Add the model"`}, p.Warnings...)
		return nil, fmt.Errorf("%s %w; %s", name, ErrNoSteps, strings.Join(advice, "; "))
	}
	if len(steps) > maxSteps {
		return nil, fmt.Errorf("%s has %d steps, and the limit is %d; split it into several plans", name, len(steps), maxSteps)
	}

	preamble := lines[:steps[0].first]
	if i := slices.IndexFunc(doc.headings, func(h heading) bool { return h.level == 1 && h.first < steps[0].first }); i >= 0 {
		title := doc.headings[i]
		p.Title = title.text
		preamble = slices.Concat(preamble[:title.first], preamble[title.last+1:])
	}
	p.Title = cmp.Or(p.Title, strings.TrimSuffix(path.Base(name), path.Ext(name)))
	p.Context = joinTrimmed(preamble)

	for i, h := range steps {
		end := len(lines)
		if i+1 < len(steps) {
			end = steps[i+1].first
		}
		p.Steps = append(p.Steps, Step{Title: stepTitle(h.text), Line: h.first + 1, Body: joinTrimmed(lines[h.last+1 : end])})
	}
	assignIDs(p.Steps)
	return p, nil
}

func joinTrimmed(lines []string) string {
	return strings.TrimLeft(strings.TrimRight(strings.Join(lines, "\n"), " \t\n"), "\n")
}

var frontMatterKey = regexp.MustCompile(`^[\w-]+\s*:`)

// blankFrontMatter empties the lines of a leading YAML block, keeping the line numbers of the rest.
func blankFrontMatter(lines []string) {
	if len(lines) < 3 || strings.TrimSpace(lines[0]) != "---" {
		return
	}
	end := 1 + slices.IndexFunc(lines[1:], func(line string) bool { return strings.TrimRight(line, " \t") == "---" })
	if end == 0 {
		return
	}
	// A plan may also open with a rule, and then what follows is markdown and not a key.
	for _, line := range lines[1:end] {
		if frontMatterKey.MatchString(line) {
			clear(lines[:end+1])
		}
		if strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "#") {
			return
		}
	}
}

// heading is a top-level heading, which spans lines first to last, counting from 0.
type heading struct {
	level, first, last int
	underlined         bool
	text               string
}

type outline struct {
	headings []heading
	// unclosedFence is the line, counting from 1, of a fence that runs to the end of the file.
	unclosedFence int
}

// stepHeadings prefers "##": beside those, text above "---" is a paragraph above a rule.
func (o outline) stepHeadings() []heading {
	var hashed, underlined []heading
	for _, h := range o.headings {
		switch {
		case h.level != 2:
		case h.underlined:
			underlined = append(underlined, h)
		default:
			hashed = append(hashed, h)
		}
	}
	if len(hashed) > 0 {
		return hashed
	}
	return underlined
}

var (
	hashHeading = regexp.MustCompile(`^ {0,3}#{1,6}\s`)
	// wideHeading is a heading typed with a space that markdown does not accept as one.
	wideHeading = regexp.MustCompile(`^( {0,3}#{1,6})[\x{00A0}\x{2000}-\x{200A}\x{202F}\x{3000}]`)
	// strayTag would open an HTML block that swallows a heading on the very next line.
	strayTag = regexp.MustCompile(`^( {0,3})<([^!])`)
)

func outlineOf(lines []string) outline {
	starts := make([]int, len(lines))
	var source []byte
	for i, line := range lines {
		starts[i] = len(source)
		line = strayTag.ReplaceAllString(wideHeading.ReplaceAllString(line, "$1 "), `$1\<$2`)
		source = append(append(source, line...), '\n')
	}
	lineOf := func(offset int) int {
		i, exact := slices.BinarySearch(starts, offset)
		if !exact {
			i--
		}
		return i
	}
	// A fence that is still open at the end swallows this heading.
	const sentinel = "\n# end\n"
	source = append(source, sentinel...)
	document := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...)).Parse(mdtext.NewReader(source))

	var o outline
	for node := document.FirstChild(); node != document.LastChild(); node = node.NextSibling() {
		h, ok := node.(*ast.Heading)
		if !ok {
			continue
		}
		first := lineOf(h.Pos())
		if h.Lines().Len() > 0 {
			first = lineOf(h.Lines().At(0).Start)
		}
		found := heading{level: h.Level, first: first, last: first, text: strings.Join(strings.Fields(string(h.Lines().Value(source))), " ")}
		if !hashHeading.Match(source[starts[first]:]) {
			found.underlined, found.last = true, first+h.Lines().Len()
		}
		o.headings = append(o.headings, found)
	}
	if fence, ok := document.LastChild().(*ast.FencedCodeBlock); ok {
		o.unclosedFence = lineOf(fence.Pos()) + 1
	}
	return o
}

const box = `\[[ xX]\]`

var (
	// numbering is "Step 3:", "Task 1b —", "2." and the like, with a tick box on either side.
	numbering = regexp.MustCompile(`(?i)^(?:` + box + `\s*)?(?:(?:step|task|phase)\s*\d+[a-z]?(?:\.\d+)*(?:\s*[:：.)–—-]\s*|\s+|$)|\d+(?:\.\d+)*[.):]\s+)?(?:` + box + `\s*)?`)
	finalBox  = regexp.MustCompile(`\s*` + box + `$`)
	emphasis  = regexp.MustCompile(`^\*\*([^*]+)\*\*`)
)

func stepTitle(headingText string) string {
	plain := emphasis.ReplaceAllString(headingText, "$1")
	title := finalBox.ReplaceAllString(numbering.ReplaceAllString(plain, ""), "")
	return cmp.Or(title, plain, "Untitled step")
}
