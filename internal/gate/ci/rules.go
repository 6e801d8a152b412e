package ci

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/text"
)

// pipelines are the variables of the two that GitLab may start for a proposed change.
var pipelines = []map[string]string{
	{
		"CI_PIPELINE_SOURCE": "merge_request_event", "CI_MERGE_REQUEST_IID": "1",
		"CI_MERGE_REQUEST_ID": "1", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
	},
	{"CI_PIPELINE_SOURCE": "push", "CI_COMMIT_BRANCH": "topic"},
}

// ruleFor reports whether a GitLab job runs for a proposed change, and by which of its rules, if it has any.
func ruleFor(rules []*node, definition *node, env map[string]string) (rule *node, runs bool) {
	if len(rules) == 0 {
		forChanges := func(key string) bool {
			refs := cmp.Or(definition.get(key, "refs"), definition.get(key)).texts()
			return slices.Contains(refs, "merge_requests") || slices.Contains(refs, "branches") ||
				slices.Contains(refs, "pushes")
		}
		only := definition.get("only")
		limited := only != nil && (!only.isMapping() || only.get("refs") != nil || only.get("variables") != nil)
		return nil, (!limited || forChanges("only")) && !forChanges("except") && definition.get("when").text() != "on_failure"
	}
	for _, predefined := range pipelines {
		variables := map[string]string{"CI_DEFAULT_BRANCH": "main", "CI_COMMIT_REF_NAME": "topic"}
		maps.Copy(variables, env)
		maps.Copy(variables, predefined)
		i := slices.IndexFunc(rules, func(r *node) bool { return holds(r.get("if").text(), variables) })
		if i >= 0 && rules[i].get("when").text() != "never" {
			return rules[i], true
		}
	}
	return nil, false
}

var (
	comparison = text.Pattern(`\$\{?(\w+)\}?(?:\s*([=!][=~])\s*("[^"]*"|'[^']*'|/(?:\\.|[^/])*/i?|\$\{?\w+\}?|null))?`)
	braces     = strings.NewReplacer("$", "", "{", "", "}", "")
)

// holds works out a rule's `if`. Once each comparison is replaced by its result, the rest reads as one
// of GitHub's expressions.
func holds(condition string, variables map[string]string) bool {
	return contexts{}.allows(comparison().ReplaceAllStringFunc(condition, func(written string) string {
		m := comparison().FindStringSubmatch(written)
		return asText(compareVariable(variables[m[1]], m[2], m[3], variables))
	}))
}

func compareVariable(value, operator, operand string, variables map[string]string) bool {
	switch {
	case operator == "":
		return value != ""
	case operand == "null":
		operand = ""
	case operand[0] == '$':
		operand = variables[braces.Replace(operand)]
	default:
		operand = strings.Trim(operand, `"'`)
	}
	matches := value == operand
	if operator[1] == '~' {
		pattern, ignoresCase := strings.CutSuffix(operand, "/i")
		pattern = strings.Trim(pattern, "/")
		if ignoresCase {
			pattern = "(?i)" + pattern
		}
		matches, _ = regexp.MatchString(pattern, value)
	}
	return matches == (operator[0] == '=')
}
