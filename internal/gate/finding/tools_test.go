package finding

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"gatekeeper/internal/record"
)

var update = flag.Bool("update", false, "rewrite what each archive in testdata wants")

// Each archive holds the real output of a tool, any report that it wrote, the names of the
// project's files, and the tests and findings that are wanted from them.
func TestRealOutput(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			got := describe(parseArchive(t, archive))
			i := slices.IndexFunc(archive.Files, func(f txtar.File) bool { return f.Name == "want" })
			if *update {
				archive.Files = slices.DeleteFunc(archive.Files, func(f txtar.File) bool { return f.Name == "want" })
				archive.Files = slices.Insert(archive.Files, 0, txtar.File{Name: "want", Data: []byte(got)})
				write(t, path, txtar.Format(archive))
			} else if i < 0 || got != string(archive.Files[i].Data) {
				t.Errorf("got:\n%s", got)
			}
		})
	}
}

func parseArchive(t *testing.T, archive *txtar.Archive) *Parser {
	root := t.TempDir()
	parts := map[string]string{}
	for _, f := range archive.Files {
		parts[f.Name] = strings.ReplaceAll(string(f.Data), "$ROOT", root)
		write(t, filepath.Join(root, f.Name), nil)
	}
	p := NewParser(root, nil, record.GateKind(strings.TrimSpace(string(archive.Comment))))
	for line := range strings.SplitSeq(parts["output"], "\n") {
		p.Line([]byte(line))
	}
	p.Report([]byte(parts["report"]))
	p.Finish()
	for i, f := range p.Findings {
		p.Findings[i].Message = strings.ReplaceAll(f.Message, root, "$ROOT")
	}
	return p
}

func describe(p *Parser) string {
	var out strings.Builder
	for _, id := range slices.Sorted(maps.Keys(p.Tests)) {
		fmt.Fprintf(&out, "%s: %s\n", p.Tests[id], id)
	}
	for _, f := range p.Findings {
		fmt.Fprintf(&out, "%s finding: %q\n", f.Kind, f)
	}
	return out.String()
}

func write(t *testing.T, path string, data []byte) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
}
