package gate

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
)

func TestAStepNamesATest(t *testing.T) {
	for _, c := range []struct {
		text, test string
		want       bool
	}{
		{"Make TestParse pass.", "TestParse/empty", true},
		{"Make TestParser pass.", "TestParse", false},
		{"Fix test_load, then stop.", "test_load[utf-8]", true},
		{"It adds a flag.", "math > adds", false},
		{"Fix `adds`.", "math > adds", true},
		{"The test rejects an empty name must pass.", "user > rejects an empty name", true},
	} {
		if got := names(c.text, c.test); got != c.want {
			t.Errorf("%q and %q: got %t", c.text, c.test, got)
		}
	}
}

func TestAnOldErrorHoldsBackOnlyItsOwnPackage(t *testing.T) {
	root := tree{"packages/a/package.json": "", "packages/b/package.json": ""}.write(t)
	for _, c := range []struct {
		broken, changed string
		want            bool
	}{
		{"packages/a/src/x.ts", "packages/b/y.ts", true},
		{"packages/a/src/x.ts", "packages/a/y.ts", false},
		{"src/x.ts", "packages/b/y.ts", false},
	} {
		found := []record.Finding{{Kind: record.FindingBuild, File: c.broken, Message: "wrong"}}
		result := record.GateResult{Status: record.GateFailed, Findings: slices.Clone(found)}
		in := Inheritance{Before: record.GateMemory{Failed: true, Findings: found}, Root: root, Changed: []string{c.changed}}
		in.Mark(record.Gate{Ecosystem: "node"}, &result)
		if result.Findings[0].Tolerated != c.want {
			t.Errorf("%+v: got the opposite", c)
		}
	}
}

func TestMisplaced(t *testing.T) {
	files := tree{
		"package.json":     `{"scripts": {"lint": "x"}}`,
		"web/package.json": `{"scripts": {"test": "x", "lint": "x"}}`,
		"api/go.mod":       "",
	}
	root := files.write(t)
	for _, c := range []struct{ line, plan, want string }{
		{"npm test -- --ci", "Edit web/package.json.", "web"},
		{"go test ./...", "", "api"},
		{"npm test", "Add a script to package.json.", ""},
		{"npm run lint", "", ""},
		{"npm run new", "", ""},
		{"cd web && npm test", "", ""},
		{"npm test --prefix web", "", ""},
		{"go version", "", ""},
		{"cargo test", "", ""},
	} {
		got := Misplaced(c.line, c.plan, root, slices.Collect(maps.Keys(files)))
		if append(got, "")[0] != c.want {
			t.Errorf("%s: got %q", c.line, got)
		}
	}
}

func TestGradlesUpToDateTestsAreStillListed(t *testing.T) {
	const report = "app/build/test-results/test/TEST-A.xml"
	root := tree{report: `<testcase classname="A" name="adds"/>`}.write(t)
	if err := os.Chtimes(filepath.Join(root, report), time.Time{}, time.Now().Add(-time.Hour)); err != nil {
		t.Fatal(err)
	}
	scope := proc.NewScope()
	defer proc.Sweep(scope.ID())
	for line, want := range map[string]int{"echo '> Task :app:test UP-TO-DATE'": 1, "echo '> Task :app:test NO-SOURCE'": 0} {
		result, err := NewRunner(root, scope).Run(t.Context(), record.Gate{Run: line}, io.Discard)
		if err != nil || len(result.Tests) != want {
			t.Errorf("%s: got %v, %v", line, result.Tests, err)
		}
	}
}

func TestATypeCheckPreparesNothing(t *testing.T) {
	root := tree{
		"base.json": `{"compilerOptions": {"noEmit": true}}`, "check.json": `{"extends": "./base.json"}`,
		"tsconfig.json": "{\n// \"noEmit\": true\n}",
	}.write(t)
	for line, want := range map[string]bool{"tsc": true, "tsc --noEmit": false, "tsc -p check.json": false} {
		if got := Prepares(record.Gate{Run: line, Kind: record.GateBuild}, root); got != want {
			t.Errorf("%s: got %t", line, got)
		}
	}
}

func TestNarrowReachesAToolBehindALauncher(t *testing.T) {
	root := tree{"tests/test_a.py": ""}.write(t)
	got, _ := Narrow(record.Gate{Run: "uv run --group dev pytest tests"}, root, Selection{Files: []string{"tests/test_a.py"}})
	if want := "(uv run --group dev pytest  ./tests/test_a.py)"; got.Run != want {
		t.Errorf("got %s, want %s", got.Run, want)
	}
}
