package brief

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/codebase"
	"gatekeeper/internal/index"
	"gatekeeper/internal/memory"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/secret"
	"gatekeeper/internal/text"
)

// What is left after the fixed parts is shared out like this. A share that is not used passes to the next.
const namedShare, relatedShare = 0.60, 0.25

const (
	// An agent can open a file itself, so a related one gets only enough to recognise it by.
	excerptTokens = 450
	maxNamed      = 40
	// furtherPaths are named, with no excerpt, after the related files.
	furtherPaths = 20
)

// Code is a checkout's index, and what may be shown of it.
type Code struct {
	*index.Index
	// Hidden reports the files that are not to be shown, although they are indexed.
	Hidden func(path string) bool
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
	var named, missing []string
	var ranked []index.RankedFile
	if code.Index != nil {
		named, missing = code.namedBy(step)
		if ranked, err = code.related(query, named, in.Settings.RelatedFiles); err != nil {
			return err
		}
	}
	likely := slices.Concat(named, missing)
	for _, f := range ranked[:min(len(ranked), 3)] {
		likely = append(likely, f.Path)
	}
	// Under a tight budget the fixed shares give way too, to the files that the step names.
	mapTokens, docsTokens := min(in.Settings.MapTokens, b.left/8), min(in.Settings.DocsTokens, b.left/8)
	shared := float64(b.left - mapTokens - docsTokens)
	if code.Index != nil {
		b.addNamed(code, named, missing, int(namedShare*shared))
		if err := b.addMap(code, query, mapTokens); err != nil {
			return err
		}
		b.addDocuments(code, query, likely, docsTokens)
		b.addRelated(ranked, in.Settings.RelatedFiles, b.left-int((1-namedShare-relatedShare)*shared))
	}
	memories := newSection("# From earlier work in this repository\n\nThe user and earlier agents noted these. The step comes first.", b.left)
	for _, m := range memory.Rank(in.Memories, query+"\n"+strings.Join(step.Files, " "), in.Settings.Memories) {
		memories.add(hideSecrets(fmt.Sprintf("- (%s) %s", m.Kind, m.Text)))
	}
	b.putSection(partMemories, memories)
	return nil
}

var pathInText = regexp.MustCompile(`[\p{L}\d_@.][\p{L}\d_@./+-]*\.\w+|\b(?:Makefile|Dockerfile)\b`)

// namedBy returns the indexed files that a step names, in its Files field or its text, and those of
// the field that are not indexed.
func (c Code) namedBy(step plan.Step) (named, missing []string) {
	for i, name := range slices.Concat(step.Files, pathInText.FindAllString(step.Title+"\n"+step.Body, 400)) {
		f, err := c.File(name)
		if absent, ok := errors.AsType[*index.NotIndexedError](err); ok && len(absent.Similar) == 1 && strings.HasSuffix(absent.Similar[0], "/"+name) && i >= len(step.Files) {
			f, err = c.File(absent.Similar[0])
		}
		switch {
		case err != nil && i < len(step.Files):
			missing = append(missing, name)
		case err == nil && !c.Hidden(f.Path) && !slices.Contains(named, f.Path) && len(named) < maxNamed:
			named = append(named, f.Path)
		}
	}
	return named, missing
}

func (b *budget) addNamed(c Code, named, missing []string, limit int) {
	s := newSection("# The files that your step names\n\nThese are as they stand now.", limit)
	if len(missing) > 0 {
		s.add("Not shown, being new, ignored or not text: " + text.Line(strings.Join(missing, ", "), 2000))
	}
	size := func(path string) int {
		f, _ := c.File(path)
		return f.Size
	}
	var cut []string
	// The smallest first, so that one large file does not crowd out several.
	for _, path := range slices.SortedStableFunc(slices.Values(named), func(a, b string) int { return size(a) - size(b) }) {
		forms := []string{"## " + path + "\n\nToo long to show whole. It declares:\n\n" + text.Fenced(hideSecrets(firstLines(c.outline(path, nil), min(s.left, 16<<10)))), "## " + path + "\n\nToo long to show."}
		whole, err := c.Excerpt(path, 1, 0)
		if err == nil && len(whole.Text) <= 6*s.left {
			forms = append([]string{"## " + path + "\n\n" + text.Fenced(hideSecrets(whole.Text))}, forms...)
		}
		if s.add(forms...) != 0 || len(forms) == 2 {
			cut, s.cut = append(cut, path), true
		}
	}
	if b.putSection(partNamed, s); len(cut) > 0 {
		b.warn("The brief has no room for the whole of %s, which the step names; raise context.budget if the agent needs it.", text.Paths(cut))
	}
}

// outline lists a file's declarations by line: all of them, or those with the given names.
func (c Code) outline(path string, names []string) string {
	symbols, _ := c.Outline(path)
	var lines []string
	for _, s := range symbols {
		if names == nil || slices.Contains(names, s.Name) || slices.Contains(names, s.Qualified()) {
			lines = append(lines, fmt.Sprintf("%d: %s", s.Line, text.Line(cmp.Or(s.Signature, s.Qualified()), 200)))
		}
	}
	return strings.Join(slices.Compact(lines), "\n")
}

// related ranks the files that bear on a step. Up to half of the places go to those that the
// graph ties to the named ones.
func (c Code) related(query string, named []string, places int) ([]index.RankedFile, error) {
	if places == 0 {
		return nil, nil
	}
	ranked, err := c.RankFiles(index.Query{Text: query, Limit: places + furtherPaths + len(named) + 2, Excerpts: 2})
	ranked = slices.DeleteFunc(ranked, func(f index.RankedFile) bool { return c.Hidden(f.Path) || slices.Contains(named, f.Path) })
	tied := c.tiedTo(named)
	tied = tied[:min(len(tied), (places+1)/2)]
	found := min(len(ranked), places-len(tied))
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(ranked[:found], tied, ranked[found:]), func(f index.RankedFile) bool {
		repeated := seen[f.Path]
		seen[f.Path] = true
		return repeated
	}), err
}

// tiedTo returns the tests of some files, and then the files whose types and functions they use most.
func (c Code) tiedTo(named []string) []index.RankedFile {
	type tie struct {
		index.RankedFile
		weight int
	}
	var ties []tie
	add := func(path, reason string, weight int, shown string) {
		if !slices.Contains(named, path) && !c.Hidden(path) && !slices.ContainsFunc(ties, func(t tie) bool { return t.Path == path }) {
			ties = append(ties, tie{index.RankedFile{Path: path, Reasons: []string{reason}, Excerpts: []index.Excerpt{{Text: shown}}}, weight})
		}
	}
	byUse := func(a, b index.Edge) int { return len(b.Symbols) - len(a.Symbols) }
	for _, path := range named[:min(len(named), 10)] {
		if tests, _ := c.TestsOf(path); len(tests) > 0 {
			best := slices.MinFunc(tests, byUse).From
			add(best, "tests "+path, 1000, c.outline(best, nil))
		}
		dependencies, _ := c.Dependencies(path)
		slices.SortStableFunc(dependencies, byUse)
		for _, e := range dependencies[:min(len(dependencies), 8)] {
			reason := path + " imports it"
			if len(e.Symbols) > 0 {
				reason = fmt.Sprintf("%s depends on its %s", path, strings.Join(e.Symbols[:min(len(e.Symbols), 4)], ", "))
			}
			add(e.To, reason, len(e.Symbols), c.outline(e.To, e.Symbols))
		}
	}
	slices.SortStableFunc(ties, func(a, b tie) int { return b.weight - a.weight })
	var files []index.RankedFile
	for _, t := range ties {
		files = append(files, t.RankedFile)
	}
	return files
}

func (b *budget) addRelated(ranked []index.RankedFile, places, limit int) {
	s := newSection("# Related files\n\nA search for your step found these, and then those that its own files are tied to. It can be wrong.", limit)
	for _, f := range ranked[:min(len(ranked), places)] {
		heading := "## " + f.Path + "\n\nWhy: " + text.Line(strings.Join(f.Reasons[:min(len(f.Reasons), 3)], "; "), 300)
		var shown strings.Builder
		for _, e := range f.Excerpts {
			if e.Text == "" || shown.Len() > 2*excerptTokens {
				continue
			}
			if shown.WriteString("\n\n"); e.Line > 0 {
				fmt.Fprintf(&shown, "From line %d:\n\n", e.Line)
			}
			shown.WriteString(text.Fenced(firstLines(hideSecrets(e.Text), 4*excerptTokens-shown.Len())))
		}
		s.add(heading+shown.String(), heading)
	}
	var further []string
	for _, f := range ranked[min(len(ranked), places):min(len(ranked), places+furtherPaths)] {
		further = append(further, f.Path)
	}
	if len(further) > 0 {
		s.add("Less likely: " + strings.Join(further, ", "))
	}
	b.putSection(partRelated, s)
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

func (b *budget) addMap(c Code, query string, limit int) error {
	s := newSection("# A map of the code\n\nThese are the declarations that matter most to your step.", limit)
	const fences = 10
	if s.left < 10*fences {
		return nil
	}
	m, err := c.Map(index.MapOptions{Tokens: s.left - fences, Focus: query})
	files := slices.DeleteFunc(strings.Split(m.Text, "\n## ")[1:], func(file string) bool {
		path, _, _ := strings.Cut(file, "\n")
		return c.Hidden(path)
	})
	if len(files) > 0 {
		s.add(text.Fenced(hideSecrets("## " + strings.TrimSpace(strings.Join(files, "\n## ")))))
	}
	b.putSection(partMap, s)
	return err
}

func (b *budget) addDocuments(c Code, query string, files []string, limit int) {
	if limit <= 0 {
		return
	}
	s := newSection("# About this codebase", limit)
	for _, part := range codebase.Relevant(c.Index, query, files) {
		s.add(hideSecrets("## " + part.Heading + "\n\n" + part.Text))
	}
	b.putSection(partDocs, s)
}
