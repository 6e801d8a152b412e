package gate

import (
	"strings"
	"testing"

	"gatekeeper/internal/record"
)

func TestNarrow(t *testing.T) {
	root := folderWith(t, map[string]string{
		"tests/test_a.py": "", "src/a.py": "", "dist/a.js": "", "tools/go.mod": "",
		"package.json": `{"scripts": {"test": "eslint . && node gen.js && jest --ci", "built": "node --test dist"}}`,
	})
	for _, c := range []struct{ line, file, want string }{
		{"go test -race ./...", "pkg/a_test.go", `go test -race -vet=off -run '^(TestA)$' ./pkg`},
		{"go test ./cmd/...", "pkg/a_test.go", ""},
		{"go test ./...", "tools/a_test.go", ""},
		{"uv run python -m pytest --cov src tests", "tests/test_a.py", "uv run python -m pytest --cov src ./tests/test_a.py"},
		{"cd tests && pytest", "tests/test_a.py", "cd tests && pytest ./test_a.py"},
		{"npm test", "a.test.js", `export PATH="$PATH" && node gen.js) && (export PATH="$PATH" && jest --ci ./a.test.js`},
		{"npm run built", "src/a.test.ts", ""},
		{"cargo test", "tests/it.rs", "cargo test --test it -- TestA"},
		{"make test", "pkg/a_test.go", ""},
		{"pytest | tail", "tests/test_a.py", ""},
	} {
		narrowed, could := Narrow(record.Gate{Run: c.line}, root, Selection{
			Files: []string{c.file}, Tests: []string{"TestA"},
		})
		got := strings.Join(strings.Fields(strings.Trim(narrowed.Run, "()")), " ")
		unquoted := strings.NewReplacer(`\`, "", "'", "")
		if could != (c.want != "") || could && unquoted.Replace(got) != unquoted.Replace(c.want) {
			t.Errorf("%s for %s: got %t, %s", c.line, c.file, could, got)
		}
	}
}

func TestAConfiguredGateReadsOnlyItsToolsLanguages(t *testing.T) {
	root := folderWith(t, map[string]string{"Makefile": "test: vet\n\tgo test ./...\nvet:\n\t@go vet ./...\nall:\n\t./own-script\n"})
	for line, want := range map[string]string{
		"go test ./...": "b.py", "make test": "b.py",
		"go vet . && pytest": "", "make all": "", "./own-script": "", "true": "",
	} {
		if got := strings.Join(Unread([]record.Gate{{Run: line}}, root, []string{"README.md", "a.go", "b.py"}), " "); got != want {
			t.Errorf("%s leaves %q unread, want %q", line, got, want)
		}
	}
}
