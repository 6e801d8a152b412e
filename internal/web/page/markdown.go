package page

import (
	"context"
	"io"
	"net/url"
	"sync"

	"github.com/a-h/templ"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/util"

	"gatekeeper/internal/text"
)

var converter = sync.OnceValue(func() goldmark.Markdown {
	return goldmark.New(
		goldmark.WithExtensions(extension.Strikethrough, extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))),
		goldmark.WithRendererOptions(renderer.WithNodeRenderers(util.Prioritized(inert{}, 0))))
})

// markdown renders anyone's markdown. Its HTML is shown as text, it loads nothing, and it links
// only to the web.
func markdown(source string) templ.Component {
	const most = 100 << 10
	return templ.ComponentFunc(func(_ context.Context, w io.Writer) error {
		return converter().Convert([]byte(text.Ends(text.Clean(source), most)), w)
	})
}

// inert replaces the renderers of the nodes that could do more than be read.
type inert struct{}

func (inert) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	for kind, write := range map[ast.NodeKind]func(source []byte, node ast.Node) (before, after string){
		ast.KindRawHTML: rawHTML, ast.KindHTMLBlock: htmlBlock, ast.KindHeading: heading,
		ast.KindLink: link, ast.KindImage: link, ast.KindAutoLink: autoLink,
	} {
		r.Register(kind, func(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
			part, after := write(source, node)
			if !entering {
				part = after
			}
			_, err := w.WriteString(part)
			return ast.WalkContinue, err
		})
	}
}

func rawHTML(source []byte, node ast.Node) (before, after string) {
	raw, _ := node.(*ast.RawHTML)
	return templ.EscapeString(string(raw.Segments.Value(source))), ""
}

func htmlBlock(source []byte, node ast.Node) (before, after string) {
	body := string(node.Lines().Value(source))
	if block, _ := node.(*ast.HTMLBlock); block.HasClosure() {
		body += string(block.ClosureLine.Value(source))
	}
	return "<pre>" + templ.EscapeString(body), "</pre>"
}

// heading stays out of the page's own outline.
func heading([]byte, ast.Node) (before, after string) { return `<p class="heading">`, "</p>" }

func link(_ []byte, node ast.Node) (before, after string) {
	if image, ok := node.(*ast.Image); ok {
		return anchor(string(image.Destination))
	}
	target, _ := node.(*ast.Link)
	return anchor(string(target.Destination))
}

func autoLink(source []byte, node ast.Node) (before, after string) {
	target, _ := node.(*ast.AutoLink)
	before, after = anchor(string(target.URL(source)))
	return before + templ.EscapeString(string(target.Label(source))), after
}

func anchor(destination string) (before, after string) {
	if !isWebAddress(destination) {
		return "", ""
	}
	return `<a href="` + templ.EscapeString(destination) + `" target="_blank" rel="noopener noreferrer">`, "</a>"
}

func isWebAddress(destination string) bool {
	address, err := url.Parse(destination)
	return err == nil && (address.Scheme == "http" || address.Scheme == "https") && address.Host != ""
}
