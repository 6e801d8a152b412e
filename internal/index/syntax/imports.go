package syntax

import (
	"cmp"
	"strings"
)

func (f *file) readImports() {
	for _, s := range f.imports {
		at := f.position(s.start)
		statement := f.withoutComments(s)
		if f.isScript() && strings.HasPrefix(statement, "require") {
			statement = f.line(at.Line)[:at.Column-1] + statement // With what it is assigned to.
		}
		for _, i := range f.Grammar.imports(strings.TrimRight(strings.TrimSpace(statement), ";")) {
			i.Line = at.Line
			// A list may run over several lines.
			if offset := indexWord(f.text(s), cmp.Or(i.Name, i.As)); offset > 0 {
				i.Line = f.position(s.start + offset).Line
			}
			for above := at.Line - 1; i.Submodule && above > 0 && f.isAnnotation(f.line(above)); above-- {
				if before, path := quoted(f.line(above)); strings.HasSuffix(before, "#[path = ") {
					i.Module = "./" + path
				}
			}
			f.outline.Imports = append(f.outline.Imports, i)
		}
	}
}

func indexWord(s, word string) int {
	for from := 0; word != ""; from++ {
		i := strings.Index(s[from:], word)
		if i < 0 {
			break
		}
		if from += i; (from == 0 || !isWordByte(s[from-1])) && wordEnd(s, from) == from+len(word) {
			return from
		}
	}
	return -1
}

// quoted splits a statement into what comes before its first string, and that string.
func quoted(statement string) (before, inside string) {
	start := strings.IndexAny(statement, "\"'`")
	if start < 0 {
		return statement, ""
	}
	inside, _, _ = strings.Cut(statement[start+1:], statement[start:start+1])
	return statement[:start], inside
}

// renamed reads "name" or "name as other", after any keywords.
func renamed(item string) (name, as string) {
	words := strings.Fields(item)
	switch n := len(words); {
	case n == 0:
		return "", ""
	case n >= 3 && words[n-2] == "as":
		return words[n-3], words[n-1]
	default:
		return words[n-1], ""
	}
}

func goImport(spec string) []Import {
	alias, path := quoted(spec)
	if alias = strings.TrimSpace(alias); alias == "." {
		return []Import{{Module: path, Name: "*"}}
	}
	return []Import{{Module: path, As: alias}}
}

func scriptImports(statement string) []Import {
	clause, module := quoted(statement)
	if module == "" {
		return nil
	}
	var found []Import
	if target, _, assigned := strings.Cut(clause, "="); assigned {
		// const x = require("m") gives the module, and const {a, b: c} = require("m") its members.
		found = scriptBindings(strings.ReplaceAll(target, ":", " as "))
		if !strings.Contains(target, "{") && len(found) == 1 {
			found[0].Name = ""
		}
	} else if names, ok := strings.CutSuffix(strings.TrimSpace(clause), "from"); ok {
		found = scriptBindings(strings.TrimPrefix(strings.TrimPrefix(names, "import"), "export"))
	}
	if len(found) == 0 {
		return []Import{{Module: module}}
	}
	for i := range found {
		found[i].Module = module
	}
	return found
}

// scriptBindings reads a clause such as `first, * as all` or `{a, type b as c}`.
func scriptBindings(clause string) []Import {
	outside, inside, _ := strings.Cut(strings.TrimRight(clause, "; "), "{")
	inside, _, _ = strings.Cut(inside, "}")
	var found []Import
	for item := range strings.SplitSeq(outside, ",") {
		switch name, as := renamed(item); name {
		case "", "type", "const", "let", "var":
		case "*":
			if as == "" {
				found = append(found, Import{Name: "*"})
			} else {
				found = append(found, Import{As: as})
			}
		default:
			found = append(found, Import{Name: "default", As: name})
		}
	}
	for item := range strings.SplitSeq(inside, ",") {
		if name, as := renamed(item); name != "" {
			found = append(found, Import{Name: name, As: cmp.Or(as, name)})
		}
	}
	return found
}

func pythonImports(statement string) []Import {
	words := strings.Fields(strings.NewReplacer("(", " ", ")", " ", `\`, " ").Replace(statement))
	from, names, _ := strings.Cut(" "+strings.Join(words, " "), " import ")
	module := strings.ReplaceAll(strings.TrimPrefix(from, " from"), " ", "")
	var found []Import
	for item := range strings.SplitSeq(names, ",") {
		switch name, as := renamed(item); {
		case name == "":
		case module == "":
			found = append(found, Import{Module: name, As: cmp.Or(as, name)})
		default:
			found = append(found, member(module, name, as))
		}
	}
	return found
}

func member(module, name, as string) Import {
	if name == "*" {
		return Import{Module: module, Name: name}
	}
	return Import{Module: module, Name: name, As: cmp.Or(as, name)}
}

// pathImport splits a dotted path before its last part.
func pathImport(path, as string) Import {
	cut := strings.LastIndexByte(path, '.')
	if cut < 0 {
		return Import{Module: path, As: cmp.Or(as, path)}
	}
	return member(path[:cut], path[cut+1:], as)
}

func rustImports(statement string) []Import {
	if at := indexWord(statement, "use"); at >= 0 {
		return treeImports("", statement[at+len("use"):])
	}
	name, _ := renamed(statement)
	return []Import{{Module: "self." + name, As: name, Submodule: true}}
}

// treeImports flattens a list such as `a::{b, c::{self, d as e}}`.
func treeImports(prefix, list string) []Import {
	var found []Import
	depth, start := 0, 0
	for i, b := range []byte(list + ",") {
		switch {
		case b == '{':
			depth++
		case b == '}':
			depth--
		case b == ',' && depth == 0:
			head, inner, nested := strings.Cut(strings.TrimSpace(list[start:i]), "{")
			name, as := renamed(head)
			path := strings.Trim(prefix+"."+dotted(name), ".")
			if start = i + 1; nested {
				found = append(found, treeImports(path, strings.TrimSuffix(inner, "}"))...)
			} else if name != "" {
				found = append(found, pathImport(strings.TrimSuffix(path, ".self"), as))
			}
		}
	}
	return found
}

func javaImport(statement string) []Import {
	return []Import{pathImport(renamed(statement))}
}

func csharpImport(statement string) []Import {
	alias, target, aliased := strings.Cut(statement, "=")
	name, _ := renamed(alias)
	if aliased {
		return []Import{pathImport(typeName(target), name)}
	}
	return []Import{{Module: name, Name: "*"}}
}

func phpImports(statement string) []Import {
	if list, ok := strings.CutPrefix(statement, "use"); ok {
		return treeImports("", list)
	}
	return fileImport(statement)
}

// fileImport reads a statement that takes in a whole file. A path that is only looked for beside
// the importing file starts with "./".
func fileImport(statement string) []Import {
	before, path := quoted(statement)
	if _, system, ok := strings.Cut(before, "<"); ok {
		path, _, _ = strings.Cut(system, ">")
	}
	if path == "" {
		return nil
	}
	if strings.Contains(before, "require_relative") || strings.Contains(before, "__DIR__") {
		path = "./" + strings.TrimPrefix(path, "/")
	}
	return []Import{{Module: path, Name: "*"}}
}
