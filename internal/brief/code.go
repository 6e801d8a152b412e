package brief

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/codebase"
	"gatekeeper/internal/index"
	"gatekeeper/internal/index/tree"
	"gatekeeper/internal/memory"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/secret"
	"gatekeeper/internal/text"
)

// namedShare is how much of what the fixed parts leave may go to the files that a step names.
const namedShare = 0.6

// Code is a checkout's index, and what may be shown of it.
type Code struct {
	*index.Index
	// Hidden reports the files that are not to be shown, although they are indexed.
	Hidden func(path string) bool

	// tracked says that a Tracker has the index, and closes it.
	tracked bool
}

// Close frees the index, unless it is a Tracker's.
func (c Code) Close() {
	if !c.tracked {
		c.Index.Close()
	}
}

// hideSecrets masks whatever looks like a credential, committed or not.
func hideSecrets(s string) string {
	secret.HideLikely(&s)
	return s
}

// fieldLabel matches the words of a step that say nothing about its subject.
var fieldLabel = regexp.MustCompile(`(?im)^\W*(?:files?|estimated?(?: time)?|depends on|dependencies|acceptance criteria|create|modify|test|run|expected)\W*:`)

// addContext fills what the more important parts have left.
func (b *budget) addContext(in Input, code Code, step plan.Step) (err error) {
	defer func() {
		// The index reads whatever is in the checkout, and a night's run must outlast a fault in it.
		if fault := recover(); fault != nil {
			err = fmt.Errorf("%v", fault)
		}
	}()
	query := text.Truncate(step.Title+"\n"+fieldLabel.ReplaceAllString(step.Body, ""), 8000)
	if code.Index != nil {
		err = b.addCode(in, code, step, query)
	}
	const heading = "# From earlier work in this repository\n\nThe user and earlier agents noted these. The step comes first."
	memories := newSection(heading, b.left)
	for _, m := range memory.Rank(code.Meaning(), in.Memories, query+"\n"+strings.Join(step.Files, " "), in.Settings.Memories) {
		memories.add(hideSecrets(fmt.Sprintf("- (%s) %s", m.Kind, m.Text)))
	}
	b.putSection(partMemories, memories)
	return err
}

func (b *budget) addCode(in Input, code Code, step plan.Step, query string) error {
	named := code.namedBy(step)
	ranked, err := code.RankFiles(index.Query{
		Text: query + "\n" + strings.Join(named.paths(), " "), Earlier: latestFirst(in),
		Limit: in.Settings.RelatedFiles + furtherPaths + len(named.paths()) + len(step.Files) + 2,
	})
	if err != nil {
		return err
	}
	b.addNamed(code, named, ranked, int(namedShare*float64(b.left)))
	related := code.related(ranked, named.paths(), in.Settings.RelatedFiles)
	b.addRelated(code, related, in.Settings, len(named.toEdit)+len(named.missing) == 0)

	var guessed []string
	for _, f := range related[:min(len(related), 3)] {
		guessed = append(guessed, f.Path)
	}
	b.addDocuments(code, query, slices.Concat(named.paths(), named.missing), guessed, min(in.Settings.DocsTokens, b.left/2))
	return nil
}

// latestFirst returns the files of the steps that a step builds on: those that it names, then those just before it.
func latestFirst(in Input) (changes [][]string) {
	isNeeded := map[int]bool{}
	for _, needed := range in.Needs {
		if len(needed.Changed) > 0 {
			changes, isNeeded[needed.Position] = append(changes, needed.Changed), true
		}
	}
	for position := in.Step.Position - 1; position > 0; position-- {
		if files := in.Changed[position]; len(files) > 0 && !isNeeded[position] {
			changes = append(changes, files)
		}
	}
	return changes
}

// isQuotable is false for what nobody edits by hand: lock files, licences and generated code.
func isQuotable(path string, role tree.Role) bool {
	return role != tree.Generated && !tree.IsLicence(path)
}

// outline lists a file's declarations by line.
func (c Code) outline(path string) string { return listed(c.Declarations(path), 200) }

func listed(symbols []index.Symbol, width int) string {
	var lines []string
	for _, s := range symbols {
		lines = append(lines, fmt.Sprintf("%d: %s", s.Line, text.Line(cmp.Or(s.Signature, s.Qualified()), width)))
	}
	return strings.Join(slices.Compact(lines), "\n")
}

// quote returns a chunk of a file, in up to a number of bytes.
func (c Code) quote(path string, at index.Place, limit int) string {
	e, err := c.Excerpt(path, at.First, at.Last)
	if err != nil || strings.TrimSpace(e.Text) == "" {
		return ""
	}
	return fmt.Sprintf("\n\nFrom line %d:\n\n%s", e.Line, text.Fenced(firstLines(hideSecrets(e.Text), limit)))
}

// firstLines returns the whole lines at the start of a text that fit in a number of bytes.
func firstLines(s string, limit int) string {
	if limit = max(limit, 0); len(s) <= limit {
		return s
	}
	if end := strings.LastIndexByte(s[:limit], '\n'); end > 0 {
		return s[:end] + "\n..."
	}
	return text.Truncate(s, limit)
}

func (b *budget) addDocuments(c Code, query string, named, guessed []string, limit int) {
	if limit <= 0 {
		return
	}
	s := newSection("# About this codebase", limit)
	for _, part := range codebase.Relevant(c.Index, query, named, guessed) {
		s.add(hideSecrets("## " + part.Heading + "\n\n" + part.Text))
	}
	b.putSection(partDocs, s)
}
