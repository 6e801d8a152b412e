package code

import (
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/index/syntax"
)

// Edit is what a change did to a file of tests.
type Edit struct {
	// Changed are the old tests that are no longer as they were, and Added the tests that took their place or are new.
	Changed, Added []Test
	// Support says that something else has changed that the old tests may depend on. When in doubt, it is true.
	Support bool
}

// OnlyAdds reports whether the old tests must run just as they did, so that running the old file would show nothing.
func (e Edit) OnlyAdds() bool { return len(e.Changed) == 0 && !e.Support }

// Since compares a file's tests with those of an older version.
func (f *File) Since(old *File) Edit {
	e := Edit{Changed: testsBeyond(old.Tests, f.Tests), Added: testsBeyond(f.Tests, old.Tests), Support: true}
	if !f.IsParsed() || !old.IsParsed() || f.redefinesTests(old) ||
		slices.ContainsFunc(e.Added, func(t Test) bool { return meddles(t.body) }) {
		return e
	}
	oldImports, oldRest := old.outline(nil, nil)
	used := setOf(slices.Concat(oldRest, testTokens(old.Tests)))
	imports, rest := f.outline(e.Added, used)
	extra, isSubsequence := beyond(imports, oldImports)
	shadows := slices.ContainsFunc(extra, func(word string) bool {
		return word == "*" || identifier.MatchString(word) && used[word] && !slices.Contains(importWords, word)
	})
	e.Support = !isSubsequence || shadows || !slices.Equal(rest, oldRest)
	return e
}

// redefinesTests reports whether a Python file has more tests of some old name, since the later replaces the earlier.
func (f *File) redefinesTests(old *File) bool {
	room := map[string]int{}
	for _, t := range old.Tests {
		room[t.Name]++
	}
	return f.Language == syntax.Python && slices.ContainsFunc(f.Tests, func(t Test) bool {
		left, isOld := room[t.Name]
		if isOld {
			room[t.Name]--
		}
		return isOld && left == 0
	})
}

var (
	identifier  = regexp.MustCompile(`^[\p{L}_$][\p{L}\d_$]*$`)
	importWords = strings.Fields("import from as use const let var require static type")
	// hookName matches the functions that a runner calls by their name alone.
	hookName = regexp.MustCompile(`(?i)^(?:init|TestMain|set_?up|tear_?down|before|after|pytest_|load_tests|run$|__)`)
)

func setOf(words []string) map[string]bool {
	set := map[string]bool{}
	for _, word := range words {
		set[word] = true
	}
	return set
}

func testTokens(tests []Test) (words []string) {
	for _, t := range tests {
		words = append(words, t.Tokens()...)
	}
	return words
}

// testsBeyond returns the tests that have no twin among some others.
func testsBeyond(tests, others []Test) (unmatched []Test) {
	key := func(t Test) string { return t.Name + "\x00" + strings.Join(t.Tokens(), " ") }
	twins := map[string]int{}
	for _, t := range others {
		twins[key(t)]++
	}
	for _, t := range tests {
		if k := key(t); twins[k] > 0 {
			twins[k]--
		} else {
			unmatched = append(unmatched, t)
		}
	}
	return unmatched
}

// outline returns the words of a file's imports, and those outside its imports and tests. If used has the words of
// an older version, the latter leave out what only the added tests can depend on.
func (f *File) outline(added []Test, used map[string]bool) (imports, rest []string) {
	inTest := map[*syntax.Node]bool{}
	for _, t := range f.Tests {
		for _, n := range t.nodes {
			inTest[n] = true
		}
	}
	isSource := RoleOf(f.Path) == Source
	rest = tokens(f.root, func(n *syntax.Node) bool {
		switch {
		case inTest[n], isSource && n.Parent == f.root && !f.isInline(n):
			return true
		case isImport(n):
			imports = append(imports, tokens(n, nil)...)
			return true
		}
		return used != nil && (f.groupsOnly(n, added, used) || isUnrelated(n, used))
	})
	return imports, rest
}

func isImport(n *syntax.Node) bool {
	if n.Is("lexical_declaration", "variable_declaration") && len(n.Parts()) == 1 {
		return strings.HasPrefix(n.Parts()[0].Child("value").Text(), "require(")
	}
	return n.Is("import_declaration", "import_statement", "import_from_statement", "use_declaration")
}

// groupsOnly reports whether a node is a class or a `describe` with no tests but added ones.
func (f *File) groupsOnly(n *syntax.Node, added []Test, used map[string]bool) bool {
	if call, _ := scriptCallOf(n); !call.isGroup && !n.Is("class_definition") {
		return false
	}
	count := func(tests []Test) (within int) {
		for _, t := range tests {
			if n.Holds(t.Span) {
				within++
			}
		}
		return within
	}
	// Its title must be new too, or it is an old group whose tests have all been edited.
	title := n.Child("name")
	if title == nil {
		title = n.Child("arguments").Parts()[0]
	}
	isNew := slices.ContainsFunc(tokens(title, nil), func(word string) bool { return !used[word] })
	return isNew && count(added) > 0 && count(added) == count(f.Tests) && !meddles(n)
}

// isUnrelated reports whether a node declares a function or type that nothing older names, and no runner calls.
func isUnrelated(n *syntax.Node, used map[string]bool) bool {
	name := n.Child("name")
	if n.Is("type_declaration") && len(n.Parts()) == 1 {
		name = n.Parts()[0].Child("name")
	}
	isPlain := !n.Parent.Is("decorated_definition") && !strings.Contains(n.OfType("modifiers").Text(), "@")
	return n.Is("function_declaration", "method_declaration", "function_definition", "function_item",
		"type_declaration") &&
		isPlain && name != nil && !used[name.Text()] && !hookName.MatchString(name.Text())
}

// meddles reports whether some code assigns to what it has not made itself, which other tests may then see.
func meddles(code *syntax.Node) bool {
	seen := setOf([]string{"self", "this", "_"})
	return code.Has(func(n *syntax.Node) bool {
		if isName(n) {
			seen[n.Text()] = true
		}
		if n.Is("global_statement") {
			return true
		}
		if n.Is("call") && n.Child("function").Text() == "setattr" {
			return true
		}
		target := n.Child("left")
		if !n.Is("assignment", "assignment_expression", "assignment_statement") ||
			n.Is("assignment") && !target.Is("attribute", "subscript") {
			return false
		}
		for first := range target.All() {
			if len(first.Children) == 0 {
				return !seen[first.Text()]
			}
		}
		return false
	})
}

// beyond returns the words of a list that remain once another's are taken out in order, and whether all could be.
func beyond(words, older []string) (extra []string, hasAll bool) {
	for _, word := range words {
		if len(older) > 0 && word == older[0] {
			older = older[1:]
		} else {
			extra = append(extra, word)
		}
	}
	return extra, len(older) == 0
}

// ReachesOtherTests reports whether merely having a test file could alter how those in other files run.
func (f *File) ReachesOtherTests() bool {
	if slices.ContainsFunc(f.Tests, func(t Test) bool { return !f.isScript() && meddles(t.body) }) {
		return true
	}
	return slices.ContainsFunc(f.root.Parts(), func(n *syntax.Node) bool {
		_, declaresTests := scriptCallOf(n.OfType("call_expression"))
		switch {
		case n.Is("function_declaration"):
			name := n.Child("name").Text()
			return f.Language == syntax.Go && (name == "init" || name == "TestMain")
		case n.Is("var_declaration"):
			return n.Has(func(part *syntax.Node) bool { return part.Is("func_literal") && part.Parent.Is("call_expression") })
		case n.Is("decorated_definition"):
			return strings.Contains(n.Text(), "autouse")
		case n.Is("expression_statement") && !isDocstring(n) && !declaresTests:
			return meddles(n) || f.Language == syntax.Python && n.OfType("call") != nil ||
				strings.HasPrefix(n.Text(), "pytest_plugins") || strings.HasPrefix(n.Text(), "process.")
		}
		return n.Is("try_statement", "with_statement", "for_statement", "if_statement") && f.Language == syntax.Python &&
			meddles(n)
	})
}
