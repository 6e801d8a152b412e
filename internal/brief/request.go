package brief

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gatekeeper/internal/index"
	"gatekeeper/internal/index/tokens"
	"gatekeeper/internal/library"
	"gatekeeper/internal/memory"
	"gatekeeper/internal/symbol"
	"gatekeeper/internal/text"
)

// RequestTypes are the things that an agent can ask for.
var RequestTypes = []string{"file", "symbol", "search", "usages", "definition", "library"}

// Request is an agent's request for more context.
type Request struct {
	Type         string   `json:"request_type" jsonschema:"file: a file's text. symbol: a declaration's signature, doc and implementations. definition: its source. usages: where it is used. search: the code and the memories that best match some words. library: signatures and docs from the installed version of a dependency."`
	Query        string   `json:"query" jsonschema:"A path, or path:FIRST-LAST for some lines; a name, such as Store.Get, or PATH:NAME:LINE for what a name on some line refers to; the words to search for; or a library as it is imported, and then any name in it, such as net/http Client.Do."`
	Reason       string   `json:"reason,omitempty" jsonschema:"Why you need it, in a few words."`
	Files        []string `json:"files,omitempty" jsonschema:"With file: further paths to return in the same answer."`
	ContextLines int      `json:"context_lines,omitempty" jsonschema:"Lines to add on each side of each result."`
	Depth        int      `json:"depth,omitempty" jsonschema:"Up to 3. Each level above 1 adds a file's dependencies, what a definition uses, or the usages of the callers."`
	MaxTokens    int      `json:"max_tokens,omitempty" jsonschema:"The most that the answer may have. The default is 8000."`
}

// DefaultAnswerTokens caps an answer whose request gives no cap.
const DefaultAnswerTokens = 8000

// clerk answers one request.
type clerk struct {
	Code
	desk   Desk
	finder *symbol.Finder
}

// answer returns what a request asks for, within a number of tokens.
func (c clerk) answer(ctx context.Context, r Request, limit int) (string, error) {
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
	case r.Type == "library":
		answer, err = c.library(ctx, r)
	case slices.Contains(RequestTypes, r.Type):
		answer, err = c.aboutSymbol(ctx, r)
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
					parts, shown = append(parts, fmt.Sprintf("%s, which %s depends on:\n%s", e.To, path, c.outline(e.To))), append(shown, e.To)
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

func (c clerk) library(ctx context.Context, r Request) (string, error) {
	project := library.Project{Root: c.Root, Env: c.desk.Env}
	for _, f := range c.Files() {
		project.Files = append(project.Files, f.Path)
	}
	return project.Describe(ctx, r.Query)
}

func (c clerk) search(r Request) (string, error) {
	matches, err := c.Search(index.Query{Text: r.Query, Limit: 10})
	var parts []string
	for _, m := range memory.Rank(c.Meaning(), c.desk.Memories, r.Query, memory.BesideCode) {
		parts = append(parts, fmt.Sprintf("From earlier work (%s): %s", m.Kind, m.Text))
	}
	for _, m := range matches {
		if e, err := c.lines(fmt.Sprintf("%s:%d-%d", m.Path, m.Line, m.EndLine), r.ContextLines); err == nil {
			parts = append(parts, fmt.Sprintf("Score %.2f: %s", m.Score, numbered(e)))
		}
	}
	return cmp.Or(strings.Join(parts, "\n\n"), "Nothing matches."), err
}
