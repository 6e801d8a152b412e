package code

import (
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/index/syntax"
)

const standardAssertion = `assert(?:_eq|_ne|True|False|Equals?|NotEquals?|NotNull|Null|Same|That|Is|IsNone|IsNotNone)?`

// These match the names that belong to a test framework or to printing, and not to what is tested: those that
// stand alone, and those that follow a dot.
var (
	frameworkName   = regexp.MustCompile(`^(?:` + standardAssertion + `|_|t|self|Assert|Assertions|require|expect|done|print|println|fmt|console|System|len)$`)
	frameworkMember = regexp.MustCompile(`^(?:` + standardAssertion + `|to|not|be|is|ok|to[A-Z]\w*|\w*[eE]qual|True|Log|Logf|Error|Errorf|Fatal|Fatalf` +
		`|Fail|FailNow|Parallel|Helper|pass|end|print\w*|Print\w*|log|out)$`)
)

func isFrameworks(name *syntax.Node) bool {
	if siblings := name.Parent.Children; siblings[0] != name && name.Parent.OfType(".") != nil &&
		!name.Parent.Is("token_tree") {
		return frameworkMember.MatchString(name.Text())
	}
	return frameworkName.MatchString(name.Text())
}

// CannotFail reports whether a test looks at nothing but its own constants, or swallows every failure.
// One that only calls the code can still fail, by throwing.
func (t Test) CannotFail() bool {
	body := t.body
	if body.Is(functionTypes...) {
		body = body.Child("body")
	}
	if t.Skipped || body == nil || strings.HasPrefix(t.Name, "Example") {
		return false
	}
	own := map[string]bool{}
	looksAtSomething := false
	body.Walk(func(n *syntax.Node) bool {
		if swallowsFailures(n) || isAlwaysTrue(n) {
			return false
		}
		loadsOwnCode := n.Is("call_expression") && ownModule.MatchString(n.Text())
		if loadsOwnCode || n.Is("raise_statement", "throw_statement") && n.Parent == body {
			looksAtSomething = true
		}
		if isName(n) && isBeingBound(n) {
			own[n.Text()] = true
		} else if isName(n) && !own[n.Text()] && !isFrameworks(n) {
			looksAtSomething = true
		}
		return true
	})
	return !looksAtSomething
}

var ownModule = regexp.MustCompile(`^(?:require|import)\(['"]\.`)

func isBeingBound(name *syntax.Node) bool {
	if name.Parent.Is("expression_list") {
		name = name.Parent
	}
	return name.Parent.Is("assignment", "short_var_declaration", "variable_declarator", "let_declaration") &&
		slices.Contains([]string{"left", "name", "pattern"}, name.Field)
}

var catchesAll = regexp.MustCompile(`^(?:except\s*(?:(?:Base)?Exception\b[^:]*)?:|catch\s*(?:\(\s*\w+\s*\)|\(\s*Throwable \w+\))?\s*\{)`)

// swallowsFailures reports whether a node is a `try` whose handler takes everything and does nothing.
func swallowsFailures(n *syntax.Node) bool {
	handler := n.OfType("except_clause", "catch_clause")
	if !n.Is("try_statement") || !catchesAll.MatchString(handler.Text()) {
		return false
	}
	statements := handler.OfType("block", "statement_block").Parts()
	return len(statements) == 0 || len(statements) == 1 && statements[0].Is("pass_statement")
}

// isAlwaysTrue matches `assert x or True`, and a name that is compared with itself.
func isAlwaysTrue(n *syntax.Node) bool {
	parts := n.Parts()
	if !n.Is("boolean_operator", "comparison_operator", "binary_expression") || len(parts) != 2 {
		return false
	}
	isOr := n.OfType("or", "||") != nil
	return isOr && (parts[0].Is("true") || parts[1].Is("true")) ||
		n.OfType("==", "===", "is") != nil && isName(parts[0]) && parts[0].Text() == parts[1].Text()
}
