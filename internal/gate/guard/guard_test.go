package guard

import (
	"slices"
	"strings"
	"testing"

	"gatekeeper/internal/config"
	"gatekeeper/internal/record"
	"gatekeeper/internal/secret"
)

func changeOf(files ...File) *Change {
	for i, f := range files {
		files[i].Existed, files[i].Exists = f.Old != "", f.New != ""
	}
	return &Change{Settings: config.Guards{Tests: true, Secrets: true, Notices: true}, Files: files}
}

func findingsIn(results []record.GateResult) (lines []string) {
	for _, result := range results {
		lines = append(lines, result.Highlights(50)...)
	}
	return lines
}

func TestLostTestsAreReadFromSources(t *testing.T) {
	const goTest = "package a\nfunc TestSum(t *testing.T) { if Sum(1, 2) != 3 { t.Fatal(\"bad sum\") } }\n"
	const pyTest = "class TestA:\n    def test_sum(self):\n        assert total(1, 2) == 3\n"
	const jsTest = "describe('a', () => {\n  it('sums', () => { expect(sum(1, 2)).toBe(3) })\n})\n"
	const javaTest = "class ATest {\n  @Test void sums() { check(sum(1, 2), 3); }\n}\n"
	edit := func(path, source, from, to string) []File {
		return []File{{Path: path, Old: source, New: strings.Replace(source, from, to, 1)}}
	}
	for name, c := range map[string]struct {
		files []File
		want  string
	}{
		"a rename":              {edit("a_test.go", goTest, "TestSum", "TestAddition"), ""},
		"an edit":               {edit("a_test.go", goTest, "1, 2", "2, 1"), ""},
		"a move":                {[]File{{Path: "a_test.go", Old: goTest}, {Path: "b/b_test.go", New: goTest}}, ""},
		"a fixture":             {[]File{{Path: "testdata/a_test.go", Old: goTest}}, ""},
		"a new, skipped test":   {edit("a_test.go", goTest, "package a\n", "package a\nfunc TestNew(t *testing.T) { t.Skip() }\n"), ""},
		"a swap for a stub":     {[]File{{Path: "a_test.go", Old: goTest, New: "package a\nfunc TestOther(t *testing.T) {}\n"}}, "TestSum: no longer runs"},
		"a lower-case name":     {edit("a_test.go", goTest, "TestSum", "testSum"), "TestSum: no longer runs"},
		"a comment":             {edit("a_test.go", goTest, "func", "// func"), "TestSum: no longer runs"},
		"a move out of reach":   {[]File{{Path: "a_test.go", Old: goTest}, {Path: "a_test.go.bak", New: goTest}}, "TestSum: no longer runs"},
		"a build constraint":    {edit("a_test.go", goTest, "package", "//go:build never\n\npackage"), "TestSum: is now skipped"},
		"a skipped class":       {edit("test_a.py", pyTest, "class", "@pytest.mark.skip(reason='x')\nclass"), "test_sum: is now skipped"},
		"an expected failure":   {edit("test_a.py", pyTest, "    def", "    @pytest.mark.xfail\n    def"), "test_sum: is now skipped"},
		"a docstring":           {[]File{{Path: "test_a.py", Old: pyTest, New: `"""` + pyTest + `"""`}}, "test_sum: no longer runs"},
		"a skipped group":       {edit("a.test.ts", jsTest, "describe", "describe.skip"), "sums: is now skipped"},
		"a new title":           {edit("a.test.ts", jsTest, "'sums'", "'adds up'"), ""},
		"a disabled JUnit test": {edit("src/test/ATest.java", javaTest, "@Test", "@Disabled @Test"), "sums: is now skipped"},
	} {
		failure, _ := changeOf(c.files...).CheckTests(TestEvidence{})
		if got := strings.Join(findingsIn(failure), "\n"); !strings.HasSuffix(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestOnlyNewSecretsCount(t *testing.T) {
	token := "gh" + "p_" + "Zx81kQ7v" + "T3mN5pL9wR2yB6cD4fH0jS8uV1aE" // Made up.
	line := "token = \"" + token + "\"\n"
	if got := changeOf(File{Path: "a.py", Old: line}, File{Path: "b.py", New: "x = 1\n  " + line}).Secrets(); len(got) > 0 {
		t.Errorf("a moved secret was found: %v", got)
	}
	change := changeOf(File{Path: "a.py", Old: "x = 1\n", New: "x = 1\n\n" + line})
	if got, want := change.Secrets(), (secret.Secret{File: "a.py", Rule: "github-pat", Value: token, Line: 3}); !slices.Equal(got, []secret.Secret{want}) {
		t.Fatalf("got %v, want %v", got, want)
	}
	var mask secret.Mask
	mask.Learn(change.Secrets())
	if mask.Hide(&line); line != "token = \"[masked]\"\n" {
		t.Errorf("masked as %q", line)
	}
}

func TestPathPatterns(t *testing.T) {
	for _, c := range []struct {
		pattern, file string
		want          bool
	}{
		{"LICENSE", "sub/LICENSE", true},
		{"/LICENSE", "sub/LICENSE", false},
		{"./LICENSE", "LICENSE", true},
		{"*.lock", "a/b.lock", true},
		{"db/", "app/db/1.sql", true},
		{"db/migrations", "db/migrations/1.sql", true},
		{"db/migrations", "db/migrations.go", false},
		{".github/**", ".github/workflows/ci.yml", true},
	} {
		if got := matches([]string{c.pattern}, c.file); got != c.want {
			t.Errorf("%q on %q: got %t", c.pattern, c.file, got)
		}
	}
}
