package source

import (
	"slices"
	"strings"
	"testing"
)

func TestOnlyCodeIsSearched(t *testing.T) {
	for language, text := range map[string]string{
		"a.go": "func f() { a := `x\nx` + \"\\\"x\" // x\n/* x */ ; b('\"', x, xx) }",
		"a.ts": "a = /['x]/.test(`x ${f({a: 'x'}, x)} x`) / 2 // x",
		"a.py": "'''x\n'x'''\na = b // x # x",
		"a.rs": "fn f<'a>(a: &'a str) { g(r#\"x\"x\"#, '\"', x, \"x\nx\") }",
		"a.cs": `a(@"x\", x);`,
	} {
		if f := Scan(language, text); len(slices.Collect(f.Find("x"))) != 1 {
			t.Errorf("%s: the code is %q", language, f.Code)
		}
	}
}

func TestBranches(t *testing.T) {
	for _, c := range []struct {
		language string
		text     string
		want     int
	}{
		{"a.go", "func f() { if a && b { for range c {} } else { switch { case d: default: } } // if\ns := \"if\" }", 4},
		{"a.ts", "try { a?.b ?? (c ? d : e) } catch { p.catch(f); while (g) {} }", 4},
		{"a.py", "if a or b:\n  case = [x for x in y]\nelif c:\n  pass", 4},
		{"a.rs", "fn f() { match a { A => f(|| 1), B => g(move || 2), _ => b || c } }", 3},
	} {
		if got := Scan(c.language, c.text).Branches(1, 9); got != c.want {
			t.Errorf("%q has %d branches, want %d", c.text, got, c.want)
		}
	}
}

func FuzzScan(f *testing.F) {
	for _, seed := range []string{"`${", "/*", "r#\"", "'", "`a${b}", "\"\\", "/[", "//\n//\n/**/", "`"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, language := range strings.Fields("a.go a.ts a.js a.py a.rs a.java a.c a.cs a.rb a.php a.kt") {
			file := Scan(language, text)
			file.Branches(1, file.Lines())
			for _, s := range slices.Concat(file.Comments, file.Strings) {
				if s.Start > s.End || s.End > len(text) || len(file.Code) != len(text) {
					t.Fatalf("%s: the span %v of %q", language, s, text)
				}
			}
		}
	})
}
