package e2e

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark/ast"

	"gatekeeper/internal/cli"
)

var notInAnchors = regexp.MustCompile(`[^\pL\pN _-]`)

// anchors are the names that GitHub gives a page's headings.
func (page manualPage) anchors() (anchors []string) {
	for _, node := range page.nodes {
		if heading, ok := node.(*ast.Heading); ok {
			title := strings.ToLower(string(heading.Lines().Value(page.source)))
			anchors = append(anchors, strings.ReplaceAll(notInAnchors.ReplaceAllString(title, ""), " ", "-"))
		}
	}
	return anchors
}

func (page manualPage) links() (links []string) {
	for _, node := range page.nodes {
		switch node := node.(type) {
		case *ast.Link:
			links = append(links, string(node.Destination))
		case *ast.Image:
			links = append(links, string(node.Destination))
		}
	}
	return links
}

func TestManualLinksLeadSomewhere(t *testing.T) {
	pages, anchors := manualPages(t), map[string][]string{}
	for _, page := range pages {
		anchors[page.name] = page.anchors()
	}
	check := func(from, file, anchor string) {
		if _, err := os.Stat("../" + file); err != nil {
			t.Errorf("%s names %s, which does not exist", from, file)
		} else if anchor != "" && !slices.Contains(anchors[file], anchor) {
			t.Errorf("%s names %s#%s, and no heading there has that name", from, file, anchor)
		}
	}
	readme := pages[len(pages)-1]
	for _, page := range pages {
		if page.name != readme.name && !slices.Contains(readme.links(), page.name) {
			t.Errorf("the README does not link to %s", page.name)
		}
		for _, link := range page.links() {
			if file, anchor, _ := strings.Cut(link, "#"); file == "" {
				check(page.name, page.name, anchor)
			} else if !strings.Contains(link, "://") {
				check(page.name, path.Join(path.Dir(page.name), file), anchor)
			}
		}
	}
	mention := regexp.MustCompile(`(?:^|[\s("'])(docs/[a-z-]+\.md)(?:#([\w-]+))?`)
	for _, folder := range []string{"../internal", "../plugin", "../bench", "../.ci"} {
		err := filepath.WalkDir(folder, func(file string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || strings.Contains(file, "testdata") || strings.HasSuffix(file, "_test.go") {
				return err
			}
			source, err := os.ReadFile(file)
			for _, m := range mention.FindAllSubmatch(source, -1) {
				check(file, string(m[1]), string(m[2]))
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

// This reaches the commands in prose and in the blocks that are not run.
func TestManualNamesOnlyRealCommandsAndFlags(t *testing.T) {
	call := regexp.MustCompile(`(?:^|\s)gatekeeper ([a-z][^#|&>\n]*)`)
	root := cli.Commands()
	root.InitDefaultHelpCmd()
	for _, page := range manualPages(t) {
		var code []string
		for _, node := range page.nodes {
			if words, ok := node.(*ast.Text); ok && node.Parent().Kind() == ast.KindCodeSpan {
				code = append(code, string(words.Value(page.source)))
			}
		}
		for _, e := range page.examples(t) {
			if e.notRun != "" {
				code = append(code, regexp.MustCompile(`#.*`).ReplaceAllString(strings.ReplaceAll(e.body,
					"gatekeeper -- ", ""), ""))
			}
		}
		for _, m := range call.FindAllStringSubmatch(strings.Join(code, "\n"), -1) {
			cmd, rest, err := root.Find(strings.Fields(m[1]))
			if err != nil {
				t.Errorf("%s has `gatekeeper %s`: %v", page.name, m[1], err)
				continue
			}
			cmd.InitDefaultHelpFlag()
			for _, word := range rest {
				word, _, _ = strings.Cut(word, "=")
				if name, isFlag := strings.CutPrefix(word, "--"); isFlag && name != "" && cmd.Flags().Lookup(name) == nil {
					t.Errorf("%s has `gatekeeper %s`, which takes no %s", page.name, m[1], word)
				}
			}
		}
	}
}
