package plan

import (
	"cmp"
	"slices"
	"strings"

	"gatekeeper/internal/text"
)

// Authors quote markdown that has fences of its own without lengthening the outer fence. CommonMark
// would end the quotation at the first inner one and expose its headings, so fences are paired here,
// and hidden before goldmark sees the text.

// fence is a fence line, and for an opening one the block that it starts.
type fence struct {
	char           byte
	length, indent int
	info           string
	// end is the line after the block.
	end int
}

var (
	beforeFence = text.Pattern(`^\s*(?:(?:[-*+]|\d+[.)])\s+|<[\w-]+>)?`)
	afterFence  = text.Pattern(`(?:</[\w-]+>\s*)+$`)
)

func (d *document) fenceAt(i int) (fence, bool) {
	line := opening(d.lines[i])
	if !strings.Contains(line, "```") && !strings.Contains(line, "~~~") {
		return fence{}, false
	}
	lead := beforeFence().FindString(line)
	rest := line[len(lead):]
	f := fence{char: rest[0], indent: max(indentOf(lead), len(lead))}
	info := strings.TrimLeft(rest, rest[:1])
	f.length, f.info = len(rest)-len(info), strings.ToLower(strings.TrimSpace(afterFence().ReplaceAllString(info, "")))
	return f, (f.char == '`' || f.char == '~') && f.length >= 3 && !strings.Contains(f.info, rest[:1])
}

// pairsWith reports whether a fence line is of the sort that could close f.
func (f fence) pairsWith(other fence) bool {
	return other.char == f.char && other.length >= f.length && other.indent < f.indent+4
}

func (f fence) language() string {
	language, _, _ := strings.Cut(f.info, " ")
	return language
}

func (d *document) hideCodeAndComments() {
	// A search that finds no end reads the rest of the file, so only a few may.
	searches := 8
	for i := d.frontMatter; i < len(d.lines); {
		var end int
		if f, ok := d.fenceAt(i); ok {
			if searches > 0 {
				f.end = d.nestedEnd(i, f)
			}
			if f.end == 0 {
				f.end, searches = d.plainEnd(i, f), searches-1
			}
			d.fences[i], end = f, f.end
		} else if strings.HasPrefix(strings.TrimLeft(d.lines[i], " \t"), "<!--") {
			end = d.commentEnd(i)
		} else {
			i++
			continue
		}
		d.hide(i, end)
		i = end
	}
}

// nestedEnd finds the end of a block in which fences may nest, or returns 0.
func (d *document) nestedEnd(start int, outer fence) int {
	// exposed is where CommonMark would end the block, if that is sooner.
	depth, exposed := 1, 0
	quotesMarkdown := slices.Contains([]string{"markdown", "md", "mdx"}, outer.language())
	for i := start + 1; i < len(d.lines); i++ {
		f, ok := d.fenceAt(i)
		switch {
		case !ok || !outer.pairsWith(f):
		case f.info != "", depth == 1 && quotesMarkdown && d.introducesCode(i):
			depth++
		case depth > 1:
			depth, exposed = depth-1, cmp.Or(exposed, i)
		default:
			if exposed > 0 && slices.ContainsFunc(d.lines[exposed:i], numberedHeading) {
				d.remark(RemarkDoubt, start, "this code fence has others of its length inside it, and is read as lasting to line %d, with the headings in it as quotation; a longer outer fence would leave no doubt", i+1)
			}
			return i + 1
		}
	}
	return 0
}

func numberedHeading(line string) bool {
	title, ok := strings.CutPrefix(line, "##")
	return ok && parseLabel(strings.TrimLeft(title, "# ")).kind == unitLabel
}

// introducesCode reports whether a bare fence is set out as opening ones are: apart from the text
// above it, and against the text below.
func (d *document) introducesCode(i int) bool {
	above := strings.TrimRight(d.lines[i-1], "*")
	return (above == "" || strings.HasSuffix(above, ":")) && i+1 < len(d.lines) && d.lines[i+1] != ""
}

// plainEnd finds the end of a block as CommonMark does.
func (d *document) plainEnd(start int, outer fence) int {
	reopened, heading := 0, false
	for i := start + 1; i < len(d.lines); i++ {
		line := d.lines[i]
		f, ok := d.fenceAt(i)
		switch ok = ok && outer.pairsWith(f); {
		case ok && f.info == "":
			if reopened > 0 {
				d.remark(RemarkFence, start, "this code fence is not closed before the next one opens at line %d, so it hides the headings between them", reopened+1)
			}
			return i + 1
		case ok && heading && reopened == 0:
			reopened = i
		case outer.indent >= 2 && line != "" && indentOf(line) == 0:
			d.remark(RemarkFence, start, "this code fence is never closed, so it is read as ending with its list item")
			return i
		}
		heading = heading || strings.HasPrefix(line, "##")
	}
	d.remark(RemarkFence, start, "this code fence is never closed, so it hides every step after it")
	return len(d.lines)
}

func (d *document) commentEnd(start int) int {
	length := slices.IndexFunc(d.lines[start:], func(line string) bool { return strings.Contains(line, "-->") })
	if length < 0 {
		d.remark(RemarkFence, start, "this comment is never closed, so it hides every step after it")
		return len(d.lines)
	}
	return start + length + 1
}
