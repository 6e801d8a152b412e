package code

import (
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/index/syntax"
)

// Function is a named function or method with a body.
type Function struct {
	// Owner is the type that it belongs to, if any.
	Name, Owner string
	Line        int

	node, body *syntax.Node
}

var (
	functionTypes = strings.Fields(`function_declaration method_declaration func_literal function_definition lambda
		generator_function_declaration generator_function function_expression function arrow_function method_definition
		function_item closure_expression constructor_declaration lambda_expression`)
	ownerTypes = strings.Fields(`class_definition class_declaration abstract_class_declaration class enum_declaration
		record_declaration interface_declaration impl_item trait_item`)
	lastWord = regexp.MustCompile(`([\w$]+)(?:[\[<].*)?\W*$`)
)

// ID is the same for a function before and after a change.
func (fn Function) ID() string { return fn.Owner + "." + fn.Name }

// Tokens returns what its body says.
func (fn Function) Tokens() []string { return tokens(fn.body, nil) }

func (f *File) findFunctions() (functions []Function) {
	f.root.Walk(func(n *syntax.Node) bool {
		if f.isInline(n) {
			return false
		}
		if !n.Is(functionTypes...) || !n.Named {
			return true
		}
		fn := Function{Name: nameOf(n), Owner: ownerOf(n), Line: f.Line(n.Start), node: n, body: n.Child("body")}
		if fn.Name == "" || fn.body == nil {
			return true // A module may be wrapped in a function with no name.
		}
		functions = append(functions, fn)
		return false
	})
	return functions
}

// nameOf also names a function by what it is assigned to.
func nameOf(function *syntax.Node) string {
	for _, name := range []*syntax.Node{function.Child("name"), assignedTo(function)} {
		if m := lastWord.FindStringSubmatch(name.Text()); m != nil {
			return m[1]
		}
	}
	if function.Parent.Is("export_statement") {
		return "default"
	}
	return ""
}

func assignedTo(value *syntax.Node) *syntax.Node {
	switch parent := value.Parent; {
	case parent.Is("variable_declarator", "public_field_definition"):
		return parent.Child("name")
	case parent.Is("assignment_expression", "assignment"):
		return parent.Child("left")
	case parent.Is("pair"):
		return parent.Child("key")
	case parent.Is("field_definition"):
		return parent.Child("property")
	}
	return nil
}

func ownerOf(function *syntax.Node) string {
	owner := function.Within(ownerTypes...)
	for _, name := range []*syntax.Node{function.Child("receiver"), owner.Child("name"), owner.Child("type")} {
		if m := lastWord.FindStringSubmatch(name.Text()); m != nil {
			return m[1]
		}
	}
	return ""
}

// Signature returns its parameters' text, which tells Java's overloads apart.
func (fn Function) Signature() string {
	return strings.Join(tokens(fn.node.Child("parameters"), nil), " ")
}

// replacement puts new text in place of a span.
type replacement struct {
	syntax.Span
	text string
}

func replaced(source string, replacements []replacement) string {
	slices.SortStableFunc(replacements, func(a, b replacement) int { return a.Start - b.Start })
	var out strings.Builder
	at := 0
	for _, r := range replacements {
		out.WriteString(source[at:r.Start] + r.text)
		at = r.End
	}
	return out.String() + source[at:]
}
