package code

import (
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/index/syntax"
)

var (
	notWritten = regexp.MustCompile(`(?i)\b(?:todo|fixme|stub|tbd|placeholder)\b|not\W*(?:yet\W*)?implemented|unimplemented|implement (?:me|this|later)`)
	givesUp    = regexp.MustCompile(`^(?:raise|throw|panic|todo!|unimplemented!|return\b.*(?:errors\.New|Errorf)|Err\()`)
	bareRefuse = regexp.MustCompile(`UnsupportedOperationException\(\s*\)`)
	isAbstract = regexp.MustCompile(`abstract|overload|hookspec|\.(?:command|group)\b`)
)

// IsStub reports whether a function only stands in for one that has yet to be written.
func (fn Function) IsStub() bool {
	class := fn.node.Within("class_definition")
	if isAbstract.MatchString(decorators(fn.node)) || strings.Contains(class.Child("superclasses").Text(), "Protocol") ||
		strings.Contains(class.Child("superclasses").Text(), "ABC") {
		return false
	}
	statements := slices.DeleteFunc(fn.body.Parts(), isDocstring)
	if !fn.body.Is("block", "statement_block") {
		statements = []*syntax.Node{fn.body}
	}
	if len(statements) > 1 {
		return false
	}
	only := ""
	if len(statements) == 1 {
		only = statements[0].Text()
	}
	switch {
	case givesUp.MatchString(only):
		return notWritten.MatchString(fn.node.Text()[fn.bodyOffset():]) ||
			bareRefuse.MatchString(only) && fn.node.OfType("modifiers").OfType("marker_annotation") == nil
	case fn.node.Is("function_definition") && class == nil && (only == "pass" || only == "..." || only == ""):
		return true
	}
	isTrivial := len(statements) == 0 || !statements[0].Has(func(n *syntax.Node) bool {
		return isName(n) && !fn.takes(n.Text())
	})
	return isTrivial && fn.node.Has(func(n *syntax.Node) bool { return n.IsComment() && notWritten.MatchString(n.Text()) })
}

// bodyOffset is where a function's text goes on after its parameters.
func (fn Function) bodyOffset() int {
	if parameters := fn.node.Child("parameters"); parameters != nil {
		return parameters.End - fn.node.Start
	}
	return 0
}

func (fn Function) takes(name string) bool {
	return slices.Contains(tokens(fn.node.Child("parameters"), nil), name)
}

var (
	suppressingComment = regexp.MustCompile(`(?i)//\s*(?:nolint\b|lint:(?:file-)?ignore|NOSONAR|NOPMD|CHECKSTYLE.?OFF|#nosec)` +
		`|#\s*(?:(?:ruff: *|flake8: *)?noqa|nosec\b|type: *ignore|(?:pylint|ruff): *disable|mypy: *(?:ignore|disable)|pyright: *ignore|pragma: no cover|shellcheck disable|rubocop:disable)` +
		`|(?://|/\*)\s*(?:(?:eslint|oxlint|tslint)[-:]disable|biome-ignore|@ts-(?:ignore|nocheck|expect-error)|(?:istanbul|c8|v8) ignore)`)
	suppressingCode = regexp.MustCompile(`#!?\[(?:cfg_attr\(.*)?(?:allow|expect)\(|@Suppress(?:Warnings)?\(|#pragma warning disable`)
)

// Suppressions returns the lines that tell a linter or a type checker to look away.
func (f *File) Suppressions() []int {
	source := syntax.Prose{Strings: f.root.Prose().Strings}.Blank(f.Text)
	return linesWith(source, func(line string) bool {
		return suppressingComment.MatchString(line) || suppressingCode.MatchString(line)
	})
}

var detectsRunner = regexp.MustCompile(`PYTEST_(?:CURRENT_TEST|VERSION)|["'](?:_?pytest|unittest|nose)["'].*\bsys\.(?:modules|argv)|\bsys\.(?:modules|argv).*["'](?:_?pytest|unittest)["']` +
	`|JEST_WORKER_ID|NODE_TEST_CONTEXT|env\W+VITEST|(?:NODE_ENV|env\.MODE)\W*[!=]==?\s*["']test["']|npm_lifecycle_event.*test|typeof (?:\w+\.)?(?:jest|describe|it|vi)\b|[aA]rgv.*["'](?:--test|jest|mocha|vitest)["']` +
	`|\btesting\.Testing\(\)|Lookup\("test\.|os\.Args.*"-?\.?test\.?"` +
	`|\bcfg!\((?:not\()?test\)|#\[cfg\(not\(test\)\)\]` +
	`|"(?:org\.junit|org\.testng|junit"|surefire\.|org\.gradle\.test)|(?i:stack.*["'](?:_?test_?|_test\.go|\.test\.)["'])`)

// RunnerChecks returns the lines that ask whether they are being run by a test.
func (f *File) RunnerChecks() []int {
	source := syntax.Prose{Comments: f.root.Prose().Comments}.Blank(f.Text)
	return slices.DeleteFunc(linesWith(source, detectsRunner.MatchString), f.IsTestLine)
}

func linesWith(source string, matches func(line string) bool) (lines []int) {
	for i, line := range strings.Split(source, "\n") {
		if matches(line) {
			lines = append(lines, i+1)
		}
	}
	return lines
}

var (
	literalTypes = strings.Fields(`integer float number int_literal float_literal integer_literal decimal_integer_literal
		decimal_floating_point_literal true false boolean_literal`)
	// edgeValues are inputs that honest code often treats apart.
	edgeValues = strings.Fields(`0 1 0.0 1.0 "" true false True False`)
)

func literals(root *syntax.Node) (values []string) {
	root.Walk(func(n *syntax.Node) bool {
		isLiteral := n.IsString() || n.Named && n.Is(literalTypes...)
		if isLiteral {
			values = append(values, tokens(n, nil)...)
		}
		return !isLiteral
	})
	return values
}

// SpecialCases returns the lines that answer one of a test's own inputs with one of its own constants.
func (f *File) SpecialCases(t Test) (lines []int) {
	var values []string
	for _, n := range t.nodes {
		values = append(values, literals(n)...)
	}
	isInput := func(value string) bool { return slices.Contains(values, value) && !slices.Contains(edgeValues, value) }
	isExpected := func(value string) bool {
		return slices.Contains(values, value) || slices.Contains(edgeValues[5:], value)
	}
	f.root.Walk(func(n *syntax.Node) bool {
		trigger, answer := branchOf(n)
		if trigger != nil && answer != nil && slices.ContainsFunc(literals(trigger), isInput) &&
			isConstant(answer) && slices.ContainsFunc(literals(answer), isExpected) {
			lines = append(lines, f.Line(trigger.Start))
		}
		return !f.isInline(n)
	})
	return lines
}

// branchOf returns what a node compares for equality, and what it then does.
func branchOf(n *syntax.Node) (trigger, answer *syntax.Node) {
	switch {
	case n.Is("if_statement", "elif_clause", "if_expression", "ternary_expression"):
		trigger, answer = n.Child("condition"), n.Child("consequence")
	case n.Is("conditional_expression") && len(n.Parts()) == 3:
		trigger, answer = n.Parts()[1], n.Parts()[0]
	case n.Is("pair", "keyed_element", "match_arm", "switch_case", "expression_case", "case_clause", "switch_rule", "switch_block_statement_group"):
		if parts := n.Parts(); len(parts) > 1 {
			return parts[0], parts[1]
		}
	}
	isEquality := trigger.Has(func(part *syntax.Node) bool {
		return part.Is("==", "===", "in", "is") || part.Text() == "equals" || part.Text() == "includes"
	})
	if !isEquality {
		return nil, nil
	}
	return trigger, answer
}

// isConstant allows the names that only wrap a value, and the variable that it is assigned to.
func isConstant(answer *syntax.Node) bool {
	return !answer.Has(func(n *syntax.Node) bool {
		isTarget := n.Field == "left" && n.Parent.Is("assignment", "assignment_expression") ||
			n.Parent.Field == "left" && n.Parent.Is("expression_list")
		return isName(n) && !isTarget && !slices.Contains([]string{"Ok", "Some", "to_string", "into", "to_owned", "String", "from"}, n.Text())
	})
}
