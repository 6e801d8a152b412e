package code

import (
	"regexp"
	"strings"

	"gatekeeper/internal/index/syntax"
)

// Blanked returns the file with some of its functions doing nothing. Each returns an empty value, since a
// test that only calls a function must not seem to check it. Where a compiler would complain of unused
// names or unreachable code, the old body stays behind a return that it cannot see through.
//
// Rust has types with no empty value. A function that returns one panics if force is set, and is otherwise left alone.
func (f *File) Blanked(functions []Function, force bool) string {
	var replacements []replacement
	for _, fn := range functions {
		switch f.Language {
		case syntax.Go:
			replacements = append(replacements, blankGo(fn)...)
		case syntax.Python:
			replacements = append(replacements, blankPython(fn))
		case syntax.JavaScript, syntax.TypeScript:
			replacements = append(replacements, blankScript(fn, f.Language == syntax.TypeScript)...)
		case syntax.Rust:
			replacements = append(replacements, blankRust(fn, force)...)
		case syntax.Java:
			replacements = append(replacements, blankJava(fn)...)
		}
	}
	return replaced(f.Text, replacements)
}

// atStart puts a statement first in a function's block.
func atStart(fn Function, statement string) []replacement {
	at := fn.body.Start + len("{")
	return []replacement{{syntax.Span{Start: at, End: at}, " " + statement + " "}}
}

// blankGo gives the results blank names, so that a bare return yields their zero values.
func blankGo(fn Function) []replacement {
	if fn.Owner == "" && fn.Name == "main" {
		return nil
	}
	replacements := atStart(fn, "if true { return };")
	result := fn.node.Child("result")
	if result == nil {
		return replacements
	}
	if !result.Is("parameter_list") {
		return append(replacements, replacement{result.Span, "(_ " + result.Text() + ")"})
	}
	for _, one := range result.Parts() {
		if one.Child("name") == nil {
			replacements = append(replacements, replacement{one.Span, "_ " + one.Text()})
		}
	}
	return replacements
}

func blankPython(fn Function) replacement {
	switch {
	case fn.node.Is("lambda"):
		return replacement{fn.body.Span, "None"}
	case fn.body.Has(func(n *syntax.Node) bool { return n.Is("yield") }):
		return replacement{fn.body.Span, "return; yield"}
	}
	return replacement{fn.body.Span, "return None"}
}

func blankScript(fn Function, typed bool) []replacement {
	nothing := "undefined"
	if typed {
		nothing = "(undefined as any)"
	}
	switch {
	case !fn.body.Is("statement_block"):
		return []replacement{{fn.body.Span, "(Date.now() ? " + nothing + " : (" + fn.body.Text() + "))"}}
	case fn.body.Has(func(n *syntax.Node) bool { return n.Is("super") }) && fn.Name == "constructor":
		return nil // Returning before super() throws, whatever the test checks.
	case fn.node.OfType("set") != nil:
		nothing = ""
	}
	return atStart(fn, "if (Date.now()) return "+nothing+";")
}

var (
	rustDefault = `(?:\(\)|bool|char|[iu](?:\d+|size)|f32|f64|String|&(?:'\w+ )?(?:str|\[.*\])|(?:Vec|VecDeque|Option|(?:Hash|BTree)(?:Map|Set))<.*>)`
	hasDefault  = regexp.MustCompile(`^(?:` + rustDefault + `|\((?:` + rustDefault + `,? ?)+\))$`)
	okDefault   = regexp.MustCompile(`^(?:\w+::)*Result(?:<` + rustDefault + `(?:,.*)?>)?$`)
)

func blankRust(fn Function, force bool) []replacement {
	result := fn.node.Child("return_type").Text()
	isConst := strings.Contains(fn.node.OfType("function_modifiers").Text(), "const")
	switch {
	case result == "":
		return atStart(fn, "if true { return; }")
	case hasDefault.MatchString(result) && !isConst:
		return atStart(fn, "if true { return Default::default(); }")
	case okDefault.MatchString(result) && !isConst:
		return atStart(fn, "if true { return Ok(Default::default()); }")
	case force:
		return atStart(fn, "if true { panic!(); }")
	}
	return nil
}

func blankJava(fn Function) []replacement {
	result := fn.node.Child("type")
	switch {
	case result == nil: // A constructor must set its final fields.
		return nil
	case result.Is("void_type"):
		return atStart(fn, "if (true) return;")
	case result.Is("boolean_type"):
		return atStart(fn, "if (true) return false;")
	case result.Is("integral_type", "floating_point_type"):
		return atStart(fn, "if (true) return 0;")
	}
	return atStart(fn, "if (true) return null;")
}
