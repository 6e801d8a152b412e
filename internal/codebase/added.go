package codebase

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"gatekeeper/internal/codebase/source"
	"gatekeeper/internal/index"
	"gatekeeper/internal/index/lexical"
	"gatekeeper/internal/index/syntax"
	"gatekeeper/internal/text"
)

// These bound what a step is told of the text that was added to the documents.
const (
	peoplesPassages    = 6
	explainersPassages = 3
	passageLength      = 1200
	// fewNotes is the length up to which all of a person's text costs less than a rule that is missed.
	fewNotes = 1500
)

// passage is a paragraph or a list's item, with any code that follows it.
type passage struct {
	Section
	score int
}

// addedText returns the passages by people, and those by an explainer, that bear on a step.
func addedText(ix *index.Index, query string, files []string) (byPeople, byExplainer []Section) {
	var people, explainer []passage
	for _, s := range subjects {
		stored, _ := s.load(ix.Root) // A step goes ahead without a document that cannot be read.
		p, _ := parsePage(stored)
		heading := s.title
		for _, b := range p {
			switch b.name {
			case "":
				people = append(people, passages(s.name, heading, b.text)...)
			case explanationBlock:
				if !strings.Contains(b.text, outdated) {
					explainer = append(explainer, passages(s.name, "", strings.Replace(b.text, byAgent, "", 1))...)
				}
			default:
				heading, _, _ = strings.Cut(strings.TrimLeft(b.text, "# "), "\n")
			}
		}
	}
	length := 0
	for _, p := range people {
		length += len(p.Text)
	}
	least, limit := 2, peoplesPassages
	if length <= fewNotes {
		least, limit = 0, len(people)
	}
	// The code may have left an explanation behind since the last update.
	return best(people, query, files, least, limit),
		only(best(explainer, query, files, 4, explainersPassages), func(s Section) bool {
			return checkCitations(ix, s.Text) == nil
		})
}

func passages(document, heading, markdown string) []passage {
	var found []passage
	fence, open := "", false
	for line := range strings.SplitSeq(markdown, "\n") {
		wasFenced := fence != ""
		fence = fenceAfter(fence, line)
		switch isCode := wasFenced || fence != ""; {
		case !isCode && strings.HasPrefix(line, "#") && strings.HasPrefix(strings.TrimLeft(line, "#"), " "):
			heading, open = strings.TrimLeft(line, "# "), false
		case !isCode && isBlank(line):
			open = false
		case len(found) > 0 && (isCode || open && !strings.HasPrefix(line, "- ") && !strings.HasPrefix(line, "* ")):
			found[len(found)-1].Text += "\n" + line
		default:
			found, open = append(found, passage{Section: Section{document, heading, line}}), true
		}
	}
	return found
}

// best scores passages by the files, folders and words that they share with a step, and joins those
// that are under one heading.
func best(all []passage, query string, files []string, least, limit int) []Section {
	wanted := terms(query)
	for i, p := range all {
		all[i].score = shared(wanted, p.Heading+" "+p.Text)
		for _, file := range first(files, filesRead) {
			if source.HasWord(p.Text, file) {
				all[i].score += 4
			} else if folder := path.Dir(file); folder != "." &&
				(strings.Contains(p.Text, "`"+folder+"`") || strings.Contains(p.Text+" ", folder+"/ ") ||
					strings.Contains(folder, "/") && source.HasWord(p.Text, folder)) {
				all[i].score += 2
			}
		}
	}
	all = only(all, func(p passage) bool { return p.score >= least })
	slices.SortStableFunc(all, func(a, b passage) int { return b.score - a.score })
	var sections []Section
	for _, p := range first(all, limit) {
		p.Heading, p.Text = text.Line(p.Heading, 100), text.Truncate(text.Clean(p.Text), passageLength)
		fence := ""
		for line := range strings.Lines(p.Text) {
			fence = fenceAfter(fence, line)
		}
		p.Text = joinLines([]string{p.Text, fence})
		if at := slices.IndexFunc(sections, func(s Section) bool { return s.Document == p.Document && s.Heading == p.Heading }); at >= 0 {
			sections[at].Text += "\n\n" + p.Text
		} else {
			sections = append(sections, p.Section)
		}
	}
	return sections
}

var citation = text.Pattern("`([^`\\s:]+\\.\\w+):(\\d+)")

// checkCitations finds a path:line that leads nowhere. It passes over what may be a host and a port.
func checkCitations(ix *index.Index, words string) error {
	for _, groups := range citation().FindAllStringSubmatch(words, -1) {
		line, _ := strconv.Atoi(groups[2])
		_, err := ix.Excerpt(groups[1], line, line)
		if missing, ok := errors.AsType[*index.NotIndexedError](err); ok &&
			(missing.Skip != "" || syntax.For(groups[1]).Language == syntax.Text && !strings.Contains(groups[1], "/")) {
			continue
		}
		if err != nil {
			return fmt.Errorf("it cites %s:%d, but %w", text.Line(groups[1], 200), line, err)
		}
	}
	return nil
}

const commonWords = ` add all and any are but can code does each file files for from has have into its make more must new not now one only
	our should some step than that the their them then there these they this use used uses was were what when where which will with would you `

// terms are a text's words as search sees them, less the shortest and the commonest.
func terms(s string) map[lexical.Term]bool {
	found, analyzer := map[lexical.Term]bool{}, lexical.NewAnalyzer()
	for _, word := range lexical.Words(s) {
		if len(word) < 3 || source.HasWord(commonWords, strings.ToLower(word)) {
			continue
		}
		for _, term := range analyzer.Terms(word) {
			found[term] = true
		}
	}
	return found
}

func shared(wanted map[lexical.Term]bool, s string) int {
	count := 0
	for term := range terms(s) {
		if wanted[term] {
			count++
		}
	}
	return count
}
