package index

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"gatekeeper/internal/index/cache"
	"gatekeeper/internal/index/graph"
)

func TestNamesLeadToTheirOwnDeclarations(t *testing.T) {
	files := languages(t)
	ix := newProject(t, files).open()
	for file, f := range ix.files {
		found := map[string]string{}
		for _, use := range ix.graph().Uses(file) {
			for _, site := range use.Sites {
				if use.Certainty == graph.Certain {
					found[fmt.Sprint(site.Line, use.Name)] = ix.files[use.Target.File].Path + ":" +
						qualified(ix.graph().Symbol(use.Target))
				} else {
					found[fmt.Sprint(site.Line, use.Name)] = "a guess"
				}
			}
		}
		for i, line := range strings.Split(files[f.Path], "\n") {
			_, expected, _ := strings.Cut(strings.Replace(line, "# => ", "// => ", 1), "// => ")
			for pair := range strings.FieldsSeq(expected) {
				name, want, _ := strings.Cut(pair, "=")
				if got := found[fmt.Sprint(i+1, name)]; want == "-" && got != "" ||
					want != "-" && !strings.HasSuffix(got, "/"+want) {
					t.Errorf("%s:%d: %s leads to %q, want %s", f.Path, i+1, name, got, want)
				}
			}
		}
	}
}

func TestSymbolsAndEdges(t *testing.T) {
	ix := newProject(t, languages(t)).open()
	var out strings.Builder
	for _, f := range ix.Files() {
		fmt.Fprintf(&out, "%s (%s)\n", f.Path, f.Role)
		for _, s := range must(ix.Outline(f.Path))(t) {
			fmt.Fprintf(&out, "  %d-%d %s %s, exported %t, used %d: %s",
				s.Line, s.EndLine, s.Kind, s.Qualified(), s.Exported, s.References, s.Signature)
			if s.Doc != "" {
				fmt.Fprintf(&out, " %q", s.Doc)
			}
			for _, other := range ix.Implementations(s) {
				fmt.Fprintf(&out, " <- %s", other.Qualified())
			}
			if out.WriteString("\n"); len(ix.Usages(s)) != s.References || len(ix.Symbols(s.ID)) != 1 {
				t.Errorf("%s has %d references, %d usages and %d symbols of its id",
					s.ID, s.References, len(ix.Usages(s)), len(ix.Symbols(s.ID)))
			}
		}
		for _, e := range must(ix.Dependencies(f.Path))(t) {
			fmt.Fprintf(&out, "  -> %s %s %s\n", e.To, e.Kind, e.Symbols)
			if !slices.ContainsFunc(must(ix.Dependents(e.To))(t), func(back Edge) bool { return back.From == e.From && back.Kind == e.Kind }) {
				t.Errorf("the dependents of %s lack %v", e.To, e)
			}
		}
		for _, e := range must(ix.Externals(f.Path))(t) {
			fmt.Fprintf(&out, "  -> outside: %s\n", e.Module)
		}
	}
	for _, c := range ix.Cycles("") {
		fmt.Fprintln(&out, "cycle", c.Loop)
	}
	golden(t, "languages.golden", out.String())
}

// A change here must come with a new format, or users would keep what the old code stored.
func TestFormat(t *testing.T) {
	ix := newProject(t, languages(t)).open()
	var stored [][]byte
	for _, f := range ix.files {
		stored = append(stored, f.record, f.table)
	}
	golden(t, "format.golden", fmt.Sprintf("format %d stores %x\n", format, cache.KeyOf(stored...)))
}

func TestSyntaxErrorsKeepDeclarations(t *testing.T) {
	files := map[string]string{
		"a.go":   "package a\n\nfunc before() {}\n\nfunc broken( {\n\tif {\n\nfunc after() {}\n\ntype Last struct{}\n",
		"a.ts":   "export function before() {}\nexport function broken( {\n  if (\nexport function after() {}\nexport class Last {}\n",
		"a.js":   "function before() {}\nfunction broken( {\n  if (\nfunction after() {}\nclass Last {}\n",
		"a.py":   "def before():\n    pass\n\ndef broken(:\n    x = (1,\n\ndef after():\n    pass\n\nclass Last:\n    pass\n",
		"a.rs":   "fn before() {}\nfn broken( {\n    let = ;\nfn after() {}\nstruct Last;\n",
		"A.java": "class A {\n  void before() {}\n  void broken( {\n    if (\n  void after() {}\n}\nclass Last {}\n",
		"a.c":    "void before(void) {}\nvoid broken( {\n  if (\nvoid after(void) {}\nstruct Last { int a; };\n",
		"a.cpp":  "void before() {}\nvoid broken( {\n  if (\nvoid after() {}\nclass Last {};\n",
		"A.cs":   "class A {\n  void before() {}\n  void broken( {\n    if (\n  void after() {}\n}\nclass Last {}\n",
		"a.rb":   "def before\nend\n\ndef broken(\n  if [\n\ndef after\nend\n\nclass Last\nend\n",
		"a.php":  "<?php\nfunction before() {}\nfunction broken( {\n  if (\nfunction after() {}\nclass Last {}\n",
		"a.kt":   "fun before() {}\nfun broken( {\n  if (\nfun after() {}\nclass Last\n",
	}
	files["b.rs"] = "struct Last;\nimpl<T: Into<u8>> Last {\n    fn before() {}\n    fn broken( {\n        let = ;\n    fn after() {}\n"
	ix := newProject(t, files).open()
	if len(ix.Symbols("Last.after")) != 1 {
		t.Error("a method has lost its impl block")
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		symbols := must(ix.Outline(path))(t)
		for _, name := range []string{"before", "broken", "after", "Last"} {
			if !slices.ContainsFunc(symbols, func(s Symbol) bool { return s.Name == name && s.Parent != "broken" }) {
				t.Errorf("%s lacks %s, or has it inside the broken function", path, name)
			}
		}
	}
}

// Half-written files are what an index sees while an agent works.
func TestCutAndSplicedFiles(t *testing.T) {
	files := map[string]string{}
	for name, body := range languages(t) {
		files[name] = body
		for cut := 0; cut < len(body); cut += 23 {
			files[fmt.Sprint("cut", cut, "/", name)] = body[:cut]
			files[fmt.Sprint("gap", cut, "/", name)] = body[:cut] + body[min(cut+9, len(body)):]
		}
	}
	ix := newProject(t, files).open()
	for _, f := range ix.files {
		lines := len(strings.Split(files[f.Path], "\n"))
		for _, s := range f.names() {
			if s.Name == "" || s.FirstLine < 1 || s.FirstLine > s.Line || s.Line > s.EndLine || s.EndLine > lines {
				t.Errorf("%s has %d lines and the symbol %+v", f.Path, lines, s)
			}
		}
	}
	if m := must(ix.Map(MapOptions{Tokens: 20_000, Docs: true}))(t); m.Text == "" || len(ix.Edges()) == 0 ||
		ix.Statistics().Symbols == 0 {
		t.Error("nothing was found")
	}
}
