package source

import (
	"slices"
	"testing"

	"gatekeeper/internal/index/syntax"
)

func TestOnlyCodeIsSearched(t *testing.T) {
	for language, text := range map[syntax.Language]string{
		syntax.Go:         "a := `x\nx` + \"\\\"x\" // x\n/* x */ b('\"', x, xx)",
		syntax.TypeScript: "a = /['x]/.test(`x ${f({a: 'x'}, x)} x`) / 2 // x",
		syntax.Python:     "'''x\n'x'''\na = b // x # x",
		syntax.Rust:       "fn f<'a>(a: &'a str) { g(r#\"x\"x\"#, '\"', x, \"x\nx\") }",
		syntax.CSharp:     `a(@"x\", x)`,
	} {
		if f := Scan(language, text); len(slices.Collect(f.Find("x"))) != 1 {
			t.Errorf("%s: the code is %q", language, f.Code)
		}
	}
}

func TestBranches(t *testing.T) {
	for _, c := range []struct {
		language syntax.Language
		text     string
		want     int
	}{
		{syntax.Go, "if a && b { for range c {} } else { switch { case d: default: } } // if\ns := \"if\"", 4},
		{syntax.TypeScript, "try { a?.b ?? (c ? d : e) } catch { p.catch(f); while (g) {} }", 4},
		{syntax.Python, "if a or b:\n  case = [x for x in y]\nelif c:\n  pass", 4},
		{syntax.Rust, "match a { A => f(|| 1), B => g(move || 2), _ => b || c }", 3},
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
		for _, language := range syntax.Languages() {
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
