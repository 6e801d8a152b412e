// Package code reads what matters for judging a source file: its tests, its functions, and what it
// says once comments and layout are left out. It knows Go, Python, JavaScript, TypeScript, Rust and Java,
// and Kotlin's tests.
package code

import (
	"regexp"
	"slices"
	"sort"
	"strings"

	"gatekeeper/internal/index/syntax"
)

// File is one version of a source file. One that is missing, or in another language, has nothing in it.
type File struct {
	Path, Text string
	Language   syntax.Language
	Tests      []Test
	// Functions are those with a name and a body, outside its tests.
	Functions []Function

	root *syntax.Node
	// inline are the parts of a Rust file that are compiled only for its tests.
	inline     []syntax.Span
	lineStarts []int
}

// Read parses a file's text.
func Read(path, text string) *File {
	grammar := syntax.For(path)
	f := &File{Path: path, Text: text, Language: grammar.Language, root: grammar.Tree(text)}
	if f.root == nil {
		return f
	}
	at := 0
	for line := range strings.Lines(text) {
		f.lineStarts = append(f.lineStarts, at)
		at += len(line)
	}
	if f.Language == syntax.Rust {
		f.inline = inlineTests(f.root)
	}
	f.Tests = f.findTests()
	f.Functions = f.findFunctions()
	return f
}

// Unparsed returns a file that is taken as plain text, whatever its language.
func Unparsed(path, text string) *File { return &File{Path: path, Text: text, Language: syntax.Text} }

// IsParsed reports whether the file has a syntax tree.
func (f *File) IsParsed() bool { return f.root != nil }

// Line returns the line, counted from 1, that holds a byte.
func (f *File) Line(offset int) int { return max(1, sort.SearchInts(f.lineStarts, offset+1)) }

func (f *File) isScript() bool {
	return f.Language == syntax.JavaScript || f.Language == syntax.TypeScript
}

func (f *File) isInline(n *syntax.Node) bool {
	return slices.ContainsFunc(f.inline, func(part syntax.Span) bool { return part.Holds(n.Span) })
}

// IsTestLine reports whether a line is in the part of a Rust file that is only for its tests.
func (f *File) IsTestLine(line int) bool {
	return slices.ContainsFunc(f.inline, func(part syntax.Span) bool {
		return f.Line(part.Start) <= line && line <= f.Line(part.End-1)
	})
}

// Split returns a Rust file without its inline tests, and those tests. Any other file has none.
func (f *File) Split() (code, tests string) {
	var kept, taken strings.Builder
	at := 0
	for _, part := range f.inline {
		kept.WriteString(f.Text[at:part.Start])
		taken.WriteString("\n" + f.Text[part.Start:part.End] + "\n")
		at = part.End
	}
	return kept.String() + f.Text[at:], taken.String()
}

// Tokens returns what the file says outside its inline tests. One that is not parsed is a single token.
func (f *File) Tokens() []string {
	if f.root == nil {
		return slices.DeleteFunc([]string{f.Text}, func(text string) bool { return text == "" })
	}
	return tokens(f.root, f.isInline)
}

// InlineTokens returns what its inline tests say.
func (f *File) InlineTokens() (all []string) {
	for _, item := range f.root.Parts() {
		if f.isInline(item) {
			all = append(all, tokens(item, nil)...)
		}
	}
	return all
}

// directive matches the comments that change what a Go file does.
var directive = regexp.MustCompile(`^//(?:go:|export | ?\+build| ?(?i:(?:unordered )?output:))`)

// tokens returns the words of a node, without comments, docstrings and optional punctuation. Skip may be nil.
func tokens(root *syntax.Node, skip func(*syntax.Node) bool) (words []string) {
	root.Walk(func(n *syntax.Node) bool {
		switch {
		case skip != nil && skip(n), isDocstring(n), n.Is(";", ",", "\n"):
		case n.IsComment():
			if directive.MatchString(n.Text()) {
				words = append(words, n.Text())
			}
		case n.IsString() && n.OfType("interpolation", "template_substitution") == nil:
			words = append(words, `"`+n.Unquoted()+`"`)
		case n.IsString(), len(n.Children) == 0 && n.Parent != nil:
			words = append(words, n.Text())
		case n.Is("block") && n.OfType("{") == nil && n.Parent.Is(indentedBlocks...):
			// In Python, moving a line out of a block changes no word.
			words = append(words, "{")
			for _, child := range n.Children {
				words = append(words, tokens(child, skip)...)
			}
			words = append(words, "}")
		default:
			return true
		}
		return false
	})
	return words
}

var indentedBlocks = strings.Fields(`if_statement elif_clause else_clause for_statement while_statement try_statement
	except_clause finally_clause with_statement function_definition class_definition case_clause`)

func isDocstring(n *syntax.Node) bool {
	return n.Is("expression_statement") && len(n.Children) == 1 && n.Children[0].IsString() &&
		n.Parent.Is("module", "block")
}

func isName(n *syntax.Node) bool {
	return n != nil && strings.HasSuffix(n.Type, "identifier") && len(n.Children) == 0
}

// Names returns every identifier in the file, outside its inline tests.
func (f *File) Names() map[string]bool {
	names := map[string]bool{}
	f.root.Walk(func(n *syntax.Node) bool {
		if isName(n) {
			names[n.Text()] = true
		}
		return !f.isInline(n)
	})
	return names
}

// Declared returns the names of what the file declares outside any function, its inline tests aside.
func (f *File) Declared() (names []string) {
	for _, function := range f.Functions {
		names = append(names, function.Name)
	}
	f.root.Walk(func(n *syntax.Node) bool {
		name := n.Child("name")
		if n.Is("assignment") {
			name = n.Child("left")
		}
		if isName(name) && n.Is(declarationTypes...) {
			names = append(names, name.Text())
		}
		return !f.isInline(n) && !n.Is(functionTypes...)
	})
	return names
}

var declarationTypes = strings.Fields(`type_spec type_alias const_spec var_spec field_declaration class_definition assignment
	class_declaration abstract_class_declaration variable_declarator interface_declaration enum_declaration record_declaration
	type_alias_declaration struct_item enum_item enum_variant enum_constant trait_item type_item const_item static_item mod_item`)
