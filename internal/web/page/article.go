package page

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	extensionast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/renderer"
	goldtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"gatekeeper/internal/codebase"
	"gatekeeper/internal/text"
)

// article renders a codebase document. It is as inert as markdown, but its headings join the page's
// outline below the document's title, and what it cites leads to the map.
func article(repositoryID string, document codebase.Document) templ.Component {
	const most = 1 << 20
	return templ.ComponentFunc(func(_ context.Context, w io.Writer) error {
		parts := &articleParts{repositoryID: repositoryID, written: document.Written, level: 2}
		converter := goldmark.New(
			goldmark.WithExtensions(extension.Strikethrough,
				extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))),
			goldmark.WithRendererOptions(renderer.WithNodeRenderers(util.Prioritized(inert{}, 1), util.Prioritized(parts, 0))))
		data := []byte(text.Ends(text.Clean(document.Markdown), most))
		root := converter.Parser().Parse(goldtext.NewReader(data))
		if first, is := root.FirstChild().(*ast.Heading); is &&
			strings.EqualFold(string(first.Lines().Value(data)), document.Title) {
			root.RemoveChild(root, first)
		}
		labelCells(root, data)
		return converter.Renderer().Render(w, data, root)
	})
}

// labelCells gives each cell of a table its column's name, for a screen too narrow for columns.
func labelCells(root ast.Node, source []byte) {
	_ = ast.Walk(root, func(row ast.Node, entering bool) (ast.WalkStatus, error) { // This walker never fails.
		if entering && row.Kind() == extensionast.KindTableRow {
			name := row.Parent().FirstChild().FirstChild()
			for cell := row.FirstChild(); cell != nil && name != nil; cell, name = cell.NextSibling(), name.NextSibling() {
				cell.SetAttributeString("data-label", name.Lines().Value(source))
			}
		}
		return ast.WalkContinue, nil
	})
}

type articleParts struct {
	repositoryID string
	written      time.Time
	// level is that of the latest heading.
	level int
}

func (a *articleParts) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindHeading, a.heading)
	r.Register(ast.KindCodeSpan, a.codeSpan)
	r.Register(ast.KindFencedCodeBlock, fencedBlock)
}

func (a *articleParts) heading(w util.BufWriter, _ []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	tag := "</h%d>"
	if h, is := node.(*ast.Heading); is && entering {
		a.level, tag = min(max(h.Level+1, 3), a.level+1, 6), "<h%d>"
	}
	_, err := fmt.Fprintf(w, tag, a.level)
	return ast.WalkContinue, err
}

func (a *articleParts) codeSpan(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	code := ""
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		if part, is := child.(*ast.Text); is {
			code += string(part.Segment.Value(source))
		}
	}
	markup := "<code>" + templ.EscapeString(code) + "</code>"
	if path, number, cited := citation(code); cited && node.Parent().Kind() != ast.KindLink {
		markup = `<a href="` + templ.EscapeString(citedURL(a.repositoryID, path, number, a.written)) + `">` + markup + "</a>"
	}
	_, err := w.WriteString(markup)
	return ast.WalkSkipChildren, err
}

// citation reads "path:line". A host and its port look the same, unless they are all digits or have no dot.
func citation(code string) (path string, line int, ok bool) {
	path, digits, _ := strings.Cut(code, ":")
	line, err := strconv.Atoi(digits)
	isPath := strings.ContainsAny(path, "./") && strings.Trim(path, "0123456789.") != ""
	// A path may have a space, and so has a command such as "vim ./a.go:3".
	isCommand := strings.Contains(path, " ./") || strings.Contains(path, " -") || strings.Contains(path, " /")
	return path, line, err == nil && line > 0 && isPath && !isCommand
}

func fencedBlock(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	code := string(node.Lines().Value(source))
	if block, is := node.(*ast.FencedCodeBlock); is && string(block.Language(source)) == "mermaid" {
		code = arrows(code)
	}
	_, err := w.WriteString("<pre>" + templ.EscapeString(code) + "</pre>")
	return ast.WalkContinue, err
}

// arrows words a Mermaid graph of labelled nodes and plain arrows. It returns any other as it is.
func arrows(graph string) string {
	statement := regexp.MustCompile(`^\s*(?:graph \w+|(\w+)\["([^"#]*)"\]|(\w+) --> (\w+))?\s*$`)
	labels, targets := map[string]string{}, map[string][]string{}
	var sources []string
	for l := range strings.Lines(graph) {
		switch m := statement.FindStringSubmatch(l); {
		case m == nil, m[3] != "" && (labels[m[3]] == "" || labels[m[4]] == ""):
			return graph
		case m[1] != "":
			labels[m[1]] = m[2]
		case m[3] != "":
			if targets[m[3]] = append(targets[m[3]], labels[m[4]]); !slices.Contains(sources, m[3]) {
				sources = append(sources, m[3])
			}
		}
	}
	if sources == nil {
		return graph
	}
	for i, from := range sources {
		sources[i] = labels[from] + " → " + strings.Join(targets[from], ", ")
	}
	return strings.Join(sources, "\n")
}
