package symbol

import (
	"strings"

	"gatekeeper/internal/index"
	"gatekeeper/internal/index/syntax"
	"gatekeeper/internal/index/tree"
	"gatekeeper/internal/text"
)

var (
	// arguments follow a called name, perhaps after its type arguments: f(, f<T>(, f[T](, f::<T>(, f!(, f?.(, f.call(.
	arguments = text.Pattern(`^(?:(?:::)?<[^()]*>|\[[^()]*\]|!|\?\.|\.call|\.apply)?\s*\(`)
	// bindingStart is what comes before a name that markup uses: @click="f", {{ f }}, {f}, use:f, x | f.
	bindingStart = text.Pattern(`(?:[@:#][\w.:-]+=["'][^"']*|\bv-[\w.:-]+=["'][^"']*|\{[^}]*|\b(?:use|transition|in|out|animate|bind):)$`)
	commentStart = text.Pattern(`^\s*(?://|#\s|/\*|<!--|--\s|\* (?:@|\w+ ))`)
)

// isCall also takes an element, as in <Name>, and a decorator for calls.
func isCall(m index.Mention) bool {
	isTag := strings.HasSuffix(m.Before, "<") && (m.After == "" || strings.ContainsAny(m.After[:1], " />"))
	isWordBefore := len(m.Before) > 1 && m.Before[len(m.Before)-2] >= 'A'
	return arguments().MatchString(m.After) || isTag && !isWordBefore || strings.TrimSpace(m.Before) == "@"
}

func isBinding(m index.Mention) bool { return bindingStart().MatchString(m.Before) }

func isComment(m index.Mention) bool { return commentStart().MatchString(m.Before) }

// isQuoted reports a name that ends a string, as reflection and settings have it: "name", "module:name".
func isQuoted(m index.Mention) bool {
	if m.Before == "" || m.After == "" {
		return false
	}
	return strings.ContainsAny(m.After[:1], `"'`) && strings.ContainsAny(m.Before[len(m.Before)-1:], `"':.`)
}

// inProse is the kind of a call that stands in a comment or a document.
const inProse syntax.Use = "prose"

func kindOf(m index.Mention) syntax.Use {
	if isComment(m) || m.Role == tree.Docs {
		return inProse
	}
	if isCall(m) {
		return syntax.Call
	}
	return syntax.Mention
}

// couldBeUsage takes a call anywhere. In code that no parser reads, it takes any mention.
func couldBeUsage(m index.Mention) bool {
	switch language := syntax.For(m.Path).Language; {
	case isCall(m):
		return true
	case m.Skip != "" || m.Role == tree.Docs || m.Role == tree.Fixture || isComment(m):
		return false
	case language.IsComponent(), language == syntax.Text && m.Role == tree.Source:
		return true
	}
	return isQuoted(m)
}
