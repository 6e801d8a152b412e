package brief

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gatekeeper/internal/index"
	"gatekeeper/internal/index/tokens"
	"gatekeeper/internal/text"
)

// RequestTypes are the things that an agent can ask for.
var RequestTypes = []string{"file", "symbol", "search", "usages", "definition"}

// Request is an agent's request for more context.
type Request struct {
	Type         string   `json:"request_type" jsonschema:"file: a file's text. symbol: a declaration's signature, doc and implementations. definition: its source. usages: where it is used. search: the code that best matches some words."`
	Query        string   `json:"query" jsonschema:"A path, or path:FIRST-LAST for some lines; a name, such as Store.Get; or the words to search for."`
	Reason       string   `json:"reason,omitempty" jsonschema:"Why you need it, in a few words."`
	Files        []string `json:"files,omitempty" jsonschema:"With file: further paths to return in the same answer."`
	ContextLines int      `json:"context_lines,omitempty" jsonschema:"Lines to add on each side of each result."`
	Depth        int      `json:"depth,omitempty" jsonschema:"Up to 3. Each level above 1 adds a file's dependencies, what a definition uses, or the usages of the callers."`
	MaxTokens    int      `json:"max_tokens,omitempty" jsonschema:"The most that the answer may have. The default is 8000."`
}

// DefaultAnswerTokens caps an answer whose request gives no cap.
const DefaultAnswerTokens = 8000

// Answer returns what a request asks for, within a number of tokens.
func (c Code) Answer(r Request, limit int) (string, error) {
	r.Query, r.ContextLines, r.Depth = strings.TrimSpace(r.Query), min(max(r.ContextLines, 0), 200), min(max(r.Depth, 1), 3)
	var answer string
	var err error
	switch {
	case r.Query == "" && len(r.Files) == 0:
		err = errors.New("the query is empty; give a path, a name or some words")
	case r.Type == "file":
		answer, err = c.files(r)
	case r.Type == "search":
		answer, err = c.search(r)
	case slices.Contains(RequestTypes, r.Type):
		answer, err = c.aboutSymbol(r)
	default:
		err = fmt.Errorf("request_type is %q; use one of %s", text.Truncate(r.Type, 40), strings.Join(RequestTypes, ", "))
	}
	// Masked before the last cut, which could otherwise leave half a secret that no rule knows.
	whole := hideSecrets(firstLines(answer, 16*limit))
	const notice = "\n[Cut at the token limit. Ask for a range of lines, or for less.]"
	answer = whole
	for size, count := len(whole), tokens.Count(whole); count > limit; count = tokens.Count(answer) {
		if size = int(0.9 * float64(size) * float64(limit) / float64(count)); size < 10 {
			return "", cmp.Or(err, fmt.Errorf("%d tokens are too few for an answer; raise max_tokens", limit))
		}
		answer = firstLines(whole, size) + notice
	}
	return answer, err
}

var lineRange = regexp.MustCompile(`:(\d+)(?:-(\d+))?$`)

func (c Code) files(r Request) (string, error) {
	names := r.Files
	if _, err := c.File(lineRange.ReplaceAllString(r.Query, "")); err == nil {
		names = append([]string{r.Query}, names...)
	} else {
		names = append(strings.FieldsFunc(r.Query, func(c rune) bool { return c == ',' || c == '\n' }), names...)
	}
	var parts, shown []string
	var problems []error
	for _, name := range names[:min(len(names), 50)] {
		e, err := c.lines(strings.TrimSpace(name), r.ContextLines)
		if err != nil {
			parts, problems = append(parts, err.Error()), append(problems, err)
		} else if !slices.Contains(parts, numbered(e)) {
			parts, shown = append(parts, numbered(e)), append(shown, e.Path)
		}
	}
	if len(shown) == 0 {
		return "", errors.Join(problems...)
	}
	for level, from := 1, 0; level < r.Depth; level++ {
		reached := shown[from:]
		from = len(shown)
		for _, path := range reached {
			edges, _ := c.Dependencies(path)
			for _, e := range edges {
				if !slices.Contains(shown, e.To) && !c.Hidden(e.To) && len(shown) < 200 {
					parts, shown = append(parts, fmt.Sprintf("%s, which %s depends on:\n%s", e.To, path, c.outline(e.To, nil))), append(shown, e.To)
				}
			}
		}
	}
	return strings.Join(parts, "\n\n"), nil
}

func (c Code) lines(name string, around int) (index.Excerpt, error) {
	first, last := 1, 0
	if m := lineRange.FindStringSubmatch(name); m != nil {
		first, _ = strconv.Atoi(m[1])
		last, _ = strconv.Atoi(cmp.Or(m[2], m[1]))
		name, first, last = strings.TrimSuffix(name, m[0]), max(1, first-around), last+around
	}
	if relative, err := filepath.Rel(c.Root, name); err == nil {
		name = relative
	}
	if name = filepath.Clean(name); !filepath.IsLocal(name) {
		return index.Excerpt{}, fmt.Errorf("%s is outside the checkout; give a path from its root", name)
	}
	if c.Hidden(name) {
		return index.Excerpt{}, &index.NotIndexedError{Path: name}
	}
	return c.Excerpt(name, first, last)
}

func numbered(e index.Excerpt) string {
	return fmt.Sprintf("%s:%d-%d\n%s", e.Path, e.Line, e.EndLine, text.Fenced(e.Text))
}

func (c Code) search(r Request) (string, error) {
	matches, err := c.Search(index.Query{Text: r.Query, Limit: 10})
	var parts []string
	for _, m := range matches {
		if e, err := c.lines(fmt.Sprintf("%s:%d-%d", m.Path, m.Line, m.EndLine), r.ContextLines); err == nil {
			parts = append(parts, fmt.Sprintf("Score %.2f: %s", m.Score, numbered(e)))
		}
	}
	return cmp.Or(strings.Join(parts, "\n\n"), "Nothing matches."), err
}

func (c Code) symbolsNamed(name string) []index.Symbol {
	return slices.DeleteFunc(c.Symbols(name), func(s index.Symbol) bool { return c.Hidden(s.Path) })
}

func (c Code) aboutSymbol(r Request) (string, error) {
	found := c.symbolsNamed(r.Query)
	if len(found) == 0 {
		if similar := c.SimilarNames(r.Query); len(similar) > 0 {
			return "", fmt.Errorf("nothing is declared as %s; did you mean %s?", r.Query, strings.Join(similar, ", "))
		}
		return "", fmt.Errorf("nothing is declared as %s; try a search", r.Query)
	}
	if len(found) > 1 {
		lines := []string{fmt.Sprintf("%d declarations have that name. Ask again with the id of one as the query:", len(found))}
		for _, s := range found[:min(len(found), 40)] {
			lines = append(lines, fmt.Sprintf("- %s (%s): %s", s.ID, s.Kind, text.Line(s.Signature, 160)))
		}
		return strings.Join(lines, "\n"), nil
	}
	switch s := found[0]; r.Type {
	case "symbol":
		return c.describe(s), nil
	case "definition":
		return follow(s, r, c.definition), nil
	default:
		return follow(s, r, c.usages), nil
	}
}

// follow answers for a symbol, and for those that the answer leads to, as deep as was asked.
func follow(start index.Symbol, r Request, answer func(index.Symbol, int) (string, []index.Symbol)) string {
	var parts []string
	seen, level := map[string]bool{}, []index.Symbol{start}
	for range r.Depth {
		var next []index.Symbol
		for _, s := range level {
			if !seen[s.ID] && len(seen) < 30 {
				part, leads := answer(s, r.ContextLines)
				seen[s.ID], parts, next = true, append(parts, part), append(next, leads...)
			}
		}
		level = next
	}
	return strings.Join(parts, "\n\n")
}

func (c Code) describe(s index.Symbol) string {
	lines := []string{fmt.Sprintf("%s (%s) at %s:%d-%d, with %s", s.Qualified(), s.Kind, s.Path, s.Line, s.EndLine, text.Count(s.References, "reference")), text.Fenced(s.Signature)}
	if s.Doc != "" {
		lines = append(lines, s.Doc)
	}
	siblings, _ := c.Outline(s.Path)
	for _, member := range siblings {
		if member.Parent == s.Name && s.Parent == "" {
			lines = append(lines, fmt.Sprintf("Member, line %d: %s", member.Line, text.Line(member.Signature, 200)))
		}
	}
	for _, implementation := range c.Implementations(s) {
		lines = append(lines, "Implemented by "+implementation.ID)
	}
	return strings.Join(lines, "\n")
}

var identifier = regexp.MustCompile(`[\p{L}_$][\p{L}\d_$]*`)

// definition also returns the declarations that it names, in its own file or in one that it depends on.
func (c Code) definition(s index.Symbol, around int) (string, []index.Symbol) {
	e, err := c.lines(fmt.Sprintf("%s:%d-%d", s.Path, s.FirstLine, s.EndLine), around)
	if err != nil {
		return err.Error(), nil
	}
	paths := []string{s.Path}
	edges, _ := c.Dependencies(s.Path)
	for _, edge := range edges {
		paths = append(paths, edge.To)
	}
	visible, _ := c.Outline(slices.Compact(paths)...)
	names := identifier.FindAllString(e.Text, -1)
	return numbered(e), slices.DeleteFunc(visible, func(other index.Symbol) bool {
		return !slices.Contains(names, other.Name) || other.Path == s.Path && s.FirstLine <= other.Line && other.Line <= s.EndLine
	})
}

// usages also returns the declarations that they are in.
func (c Code) usages(s index.Symbol, around int) (string, []index.Symbol) {
	found := slices.DeleteFunc(c.Usages(s), func(u index.Usage) bool { return c.Hidden(u.Path) })
	lines := []string{fmt.Sprintf("%s has %s.", s.ID, text.Count(len(found), "usage"))}
	var callers []index.Symbol
	for _, u := range found[:min(len(found), 500)] {
		line := fmt.Sprintf("%s:%d: %s", u.Path, u.Line, text.Line(u.Context, 300))
		if e, err := c.lines(fmt.Sprintf("%s:%d", u.Path, u.Line), around); err == nil && around > 0 {
			line = numbered(e)
		}
		if !u.Certain {
			line += " (by its name alone)"
		}
		lines = append(lines, line)
		outline, _ := c.Outline(u.Path)
		for _, outer := range slices.Backward(outline) {
			if outer.FirstLine <= u.Line && u.Line <= outer.EndLine {
				callers = append(callers, outer)
				break
			}
		}
	}
	return strings.Join(lines, "\n"), callers
}
