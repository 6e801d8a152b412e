package ci

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/rhysd/actionlint"

	"gatekeeper/internal/text"
)

// Text that only CI can supply is put between these marks. A command that has one cannot run here.
const (
	unknownOpen, unknownClose = "‹", "›"
	// rootMark stands for the root of the checkout, until a command's folder is known.
	rootMark = "@ROOT@"
)

// unknown is the value of an expression that only CI can work out. It holds the name of what is missing.
type unknown string

// object is one of GitHub's contexts, or a part of one. Its keys are in lower case.
type object struct {
	fields map[string]any
	// complete says that a missing field is null rather than unknown.
	complete bool
	name     string
}

// contexts are what a workflow's expressions can name. A value is nil, a bool, a string, an
// object or unknown. Numbers stay as they were written, so that 3.10 is not 3.1.
type contexts map[string]any

var placeholder = text.Pattern(`(?s)\$\{\{(.*?)\}\}`)

// expand replaces each ${{ }} in a text with its value.
func (c contexts) expand(written string) string {
	return placeholder().ReplaceAllStringFunc(written, func(match string) string {
		return asText(c.evaluate(match[3 : len(match)-2]))
	})
}

// allows reports whether an `if` may hold on a pull request. One that cannot be worked out may.
func (c contexts) allows(condition string) bool {
	if strings.TrimSpace(condition) == "" {
		return true
	}
	return isTruthy(c.evaluate(placeholder().ReplaceAllString(condition, "($1)")))
}

func (c contexts) evaluate(source string) any {
	tree, err := actionlint.NewExprParser().Parse(actionlint.NewExprLexer(source + "}}"))
	if err != nil {
		return unknown("expression")
	}
	return c.valueOf(tree)
}

func (c contexts) valueOf(tree actionlint.ExprNode) any {
	switch n := tree.(type) {
	case *actionlint.NullNode:
		return nil
	case *actionlint.BoolNode:
		return n.Value
	case *actionlint.StringNode:
		return n.Value
	case *actionlint.IntNode, *actionlint.FloatNode:
		return n.Token().Value
	case *actionlint.VariableNode:
		return field(object{fields: c}, n.Name)
	case *actionlint.ObjectDerefNode:
		return field(c.valueOf(n.Receiver), n.Property)
	case *actionlint.IndexAccessNode:
		return field(c.valueOf(n.Operand), asText(c.valueOf(n.Index)))
	case *actionlint.NotOpNode:
		operand := c.valueOf(n.Operand)
		if isUnknown(operand) {
			return operand
		}
		return !isTruthy(operand)
	case *actionlint.CompareOpNode:
		return compare(n.Kind, c.valueOf(n.Left), c.valueOf(n.Right))
	case *actionlint.LogicalOpNode:
		return combine(n.Kind == actionlint.LogicalOpNodeKindAnd, c.valueOf(n.Left), c.valueOf(n.Right))
	case *actionlint.FuncCallNode:
		var args []any
		for _, arg := range n.Args {
			args = append(args, c.valueOf(arg))
		}
		return apply(strings.ToLower(n.Callee), args)
	}
	return unknown("expression")
}

func field(of any, name string) any {
	name = strings.ToLower(name)
	switch o := of.(type) {
	case unknown:
		return o + "." + unknown(name)
	case object:
		if value, known := o.fields[name]; known || o.complete {
			return value
		}
		return unknown(strings.TrimPrefix(o.name+"."+name, "."))
	}
	return nil
}

func compare(kind actionlint.CompareOpNodeKind, left, right any) any {
	if isUnknown(left) || isUnknown(right) {
		return unknown("comparison")
	}
	equal := strings.EqualFold(asText(left), asText(right)) || !isTruthy(left) && !isTruthy(right)
	if kind.IsEqualityOp() {
		return equal == (kind == actionlint.CompareOpNodeKindEq)
	}
	a, errA := strconv.ParseFloat(asText(left), 64)
	b, errB := strconv.ParseFloat(asText(right), 64)
	holds := map[actionlint.CompareOpNodeKind]bool{
		actionlint.CompareOpNodeKindLess: a < b, actionlint.CompareOpNodeKindLessEq: a <= b,
		actionlint.CompareOpNodeKindGreater: a > b, actionlint.CompareOpNodeKindGreaterEq: a >= b,
	}
	return errA == nil && errB == nil && holds[kind]
}

// combine works out && and ||, which return one of their operands.
func combine(isAnd bool, left, right any) any {
	if isUnknown(left) {
		if isAnd && !isTruthy(right) {
			return right
		}
		return left
	}
	if isTruthy(left) == isAnd {
		return right
	}
	return left
}

func apply(function string, args []any) any {
	var texts []string
	for _, arg := range args {
		if isUnknown(arg) {
			return arg
		}
		texts = append(texts, strings.ToLower(asText(arg)))
	}
	switch {
	case function == "success", function == "always":
		return true
	case function == "failure", function == "cancelled":
		return false
	case function == "contains" && len(args) == 2:
		return strings.Contains(texts[0], texts[1])
	case function == "startswith" && len(args) == 2:
		return strings.HasPrefix(texts[0], texts[1])
	case function == "endswith" && len(args) == 2:
		return strings.HasSuffix(texts[0], texts[1])
	case function == "format" && len(args) > 0:
		formatted := asText(args[0])
		for i, arg := range args[1:] {
			formatted = strings.ReplaceAll(formatted, fmt.Sprintf("{%d}", i), asText(arg))
		}
		return formatted
	}
	return unknown(function)
}

func isUnknown(value any) bool {
	_, is := value.(unknown)
	return is
}

func isTruthy(value any) bool {
	switch v := value.(type) {
	case nil:
		return false
	case bool:
		return v
	case string:
		return v != "" && v != "0"
	}
	return true
}

func asText(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case unknown:
		return unknownOpen + string(v) + unknownClose
	case object:
		return unknownOpen + v.name + unknownClose
	}
	return fmt.Sprint(value)
}

// valueOfNode returns a YAML value as expressions see it.
func (c contexts) valueOfNode(n *node, depth int) any {
	switch {
	case n == nil || depth == 0:
		return nil
	case n.isMapping():
		o := object{fields: map[string]any{}, complete: true}
		for _, key := range n.keys {
			o.fields[strings.ToLower(key)] = c.valueOfNode(n.get(key), depth-1)
		}
		return o
	case n.items != nil:
		return strings.Join(n.texts(), " ")
	case n.tag == "!!bool":
		return strings.EqualFold(n.value, "true")
	}
	if whole := placeholder().FindStringSubmatch(n.value); whole != nil && whole[0] == n.value {
		return c.evaluate(whole[1])
	}
	return c.expand(n.value)
}
