package library

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"gatekeeper/internal/text"
)

func expect(t *testing.T, p Project, answers map[string]string) {
	for query, want := range answers {
		got, err := p.Describe(t.Context(), query)
		if err != nil {
			got = "error: " + err.Error()
		}
		if !regexp.MustCompile("(?s)"+want).MatchString(got) || strings.Contains(got, "NEWER") ||
			strings.Contains(got, "BODY") {
			t.Errorf("%s: want %s in:\n%s", query, want, got)
		}
	}
}

func TestAnswersComeFromTheVersionThatTheProjectUses(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/project.txtar")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for _, f := range archive.Files {
		if err := text.WriteFile(filepath.Join(dir, f.Name), f.Data); err != nil {
			t.Fatal(err)
		}
	}
	expect(t, Project{
		Root: dir + "/repo", Files: []string{"go.mod", "main.go", "web/package.json", "app.py", "Cargo.toml"},
		Env: []string{"GOMODCACHE=" + dir + "/modules", "CARGO_HOME=" + dir + "/cargo", "VIRTUAL_ENV=" + dir + "/elsewhere"},
	}, map[string]string{
		"example.com/Money/v2/rate":       `v2\.1\.0.*Package rate converts money.*- func Convert.*- type Table`,
		"rate.Convert":                    `func Convert\(\n\tcents int,\n\) int\n.*It rounds half to even`,
		"example.com/Money/v2/rate Table": `- func \(t \*Table\) Lookup\(code string\) int\z`,
		"local.Patched":                   `replaced by \.\./local.*func Patched`,

		"chart.js draw":      `chart\.js 3\.0\.0.*draw\(size: number\).*@param size in pixels.*draw\(size: string\)`,
		"chart.js.Axis.tick": `comes from @chart\.js/core 3\.0\.1.*tick\(every: number\)`,
		"pad":                `pad 1\.0\.0 \(types from @types/pad 1\.0\.5\).*left\(text: string\)`,

		"py-ledger":        `ledger 1\.4.*Keeps books.*- class Book`,
		"ledger.Book.post": `def post\(self, amount: int,\n +memo: str = ""\) -> None:\n.*Raises ValueError`,
		"os.path.join":     `posixpath Python 3\..*def join`,
		"ledger.book":      `ledger\.book 1\.4.*- class Book`,

		"tiny_map":              `tiny-map 0\.3\.0.*A small map.*- pub struct Map`,
		"tiny_map::Map::insert": `pub fn insert\(&mut self, key: u8\) -> bool\n.*Adds a key`,

		"ledger.Missing":   `error: ledger 1\.4 declares no Missing`,
		"never-installed":  `error: no installed .* install the project's dependencies`,
		"pad/../../../app": `error: .* is not a library's name`,
		"/etc":             `error: .* is not a library's name`,
	})
}

func TestThisProjectsOwnLibraries(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	expect(t, Project{Root: root, Files: []string{"go.mod"}}, map[string]string{
		"toml.Decode":        `github\.com/BurntSushi/toml v1\.\d+\.\d+.*func Decode\(data string, v any\)`,
		"net/http Client.Do": `net/http go1\..*func \(c \*Client\) Do\(req \*Request\).*sends an HTTP request`,
	})
}
