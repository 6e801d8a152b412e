package codebase

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gatekeeper/internal/index"
	"gatekeeper/internal/index/parallel"
	"gatekeeper/internal/index/tree"
	"gatekeeper/internal/text"
)

const (
	titleBlock       = "title"
	explanationBlock = "explanation"

	explanationHeading = "## Explanation"
	byAgent            = "An agent wrote this section from the code."
	outdated           = "An agent wrote this section for an earlier state of the code; `gatekeeper docs --explain` renews it."
)

// Question asks for a document's explanation. Its markdown leaves out any earlier one.
type Question struct {
	Document
	// Focus says what a newcomer wants of this document.
	Focus string
	// Check says why an answer is not to be believed, if it cites code that is not there.
	Check func(explanation string) error
}

// Explainer answers questions with markdown, by the documents' names. With an error, it may still
// answer some.
type Explainer func(ctx context.Context, questions []Question) (map[string]string, error)

// How a document's explanation stands after an update.
const (
	NoExplanation       = "none"
	CurrentExplanation  = "current"
	OutdatedExplanation = "outdated"
	NewExplanation      = "new"
)

// Options says how to update the documents.
type Options struct {
	// Force redoes every document, and not only those whose facts have changed.
	Force bool
	// Audit has the installed audit tools look for vulnerable dependencies, which they do over the network.
	Audit bool
	// Explain, if set, is asked about the documents that have no current explanation.
	Explain Explainer
}

// Outcome is what an update did to one document.
type Outcome struct {
	Name        string `json:"name"`
	Path        string `json:"path"`
	Written     bool   `json:"written"`
	Explanation string `json:"explanation"`
}

// draft is a document as the tree now makes it.
type draft struct {
	subject
	facts []block
	empty bool
}

func (d draft) basis() string { return digest(page(d.facts).markdown()) }

// Update brings the documents in line with the tree. One that cannot be written or explained does
// not hold up the others, so there may be outcomes as well as an error.
func Update(ctx context.Context, ix *index.Index, o Options) ([]Outcome, error) {
	drafts, err := newDrafts(ctx, ix)
	if err != nil {
		return nil, err
	}
	drafts = withAudit(ctx, ix, drafts, o.Audit)
	outcomes, failures := []Outcome{}, []error{}
	var unexplained []Question
	check := func(explanation string) error { return checkCitations(ix, explanation) }
	for _, d := range drafts {
		p, outcome, err := d.save(ix.Root, "", o.Force)
		if err != nil {
			failures = append(failures, err)
			continue
		}
		outcomes = append(outcomes, outcome)
		if outcome.Explanation == OutdatedExplanation || !d.empty && (o.Force || outcome.Explanation == NoExplanation) {
			p = slices.DeleteFunc(p, func(b block) bool { return b.name == explanationBlock })
			unexplained = append(unexplained, Question{
				Document{Name: d.name, Title: d.title, Markdown: p.markdown()}, d.focus, check,
			})
		}
	}
	if o.Explain == nil || unexplained == nil {
		return outcomes, errors.Join(failures...)
	}
	explanations, err := o.Explain(ctx, unexplained)
	failures = append(failures, err)
	for i, before := range outcomes {
		if words := explanations[before.Name]; words != "" {
			d := drafts[slices.IndexFunc(drafts, func(d draft) bool { return d.name == before.Name })]
			_, after, err := d.save(ix.Root, words, true)
			if failures = append(failures, err); err == nil {
				outcomes[i] = after
			}
		}
	}
	return outcomes, errors.Join(failures...)
}

func newDrafts(ctx context.Context, ix *index.Index) ([]draft, error) {
	t, err := tree.Find(ctx, ix.Root)
	if err != nil {
		return nil, err
	}
	s := newSurvey(ix, ix.Files())
	if s.churn, err = readChurn(ctx, t.Repo); err != nil {
		return nil, fmt.Errorf("read the history: %w", err)
	}
	s.countReferences()
	s.edges = ix.Edges()
	s.layout = s.newLayout()
	drafts := make([]draft, len(subjects))
	parallel.Each(len(drafts), func(i int) {
		parts := only(subjects[i].facts(s), func(p part) bool { return p.body != "" })
		title := block{name: titleBlock, text: "# " + subjects[i].title}
		if len(parts) == 0 {
			title.text = paragraphs(title.text, subjects[i].nothing)
		}
		drafts[i] = draft{subjects[i], append([]block{title}, each(parts, part.block)...), len(parts) == 0}
	})
	return drafts, context.Cause(ctx)
}

// save reads the file again each time, since a person may edit it while an explainer works.
func (d draft) save(root, explanation string, force bool) (page, Outcome, error) {
	outcome := Outcome{Name: d.name, Path: d.path(), Explanation: NoExplanation}
	stored, err := d.load(root)
	if err != nil {
		return nil, outcome, err
	}
	old, err := parsePage(stored)
	if err != nil {
		return nil, outcome, fmt.Errorf("%s was left as it is: %w; restore that part's pair of comments, or move your own text out and delete the file", d.path(), err)
	}
	explained := old.find(explanationBlock)
	switch {
	case explanation != "":
		explained = block{explanationBlock, d.basis(), paragraphs(explanationHeading, byAgent, contained(explanation))}
		outcome.Explanation = NewExplanation
	case explained.name == "":
	case explained.basis == d.basis():
		explained.text, outcome.Explanation = strings.Replace(explained.text, outdated, byAgent, 1), CurrentExplanation
	default:
		explained.text, outcome.Explanation = strings.Replace(explained.text, byAgent, outdated, 1), OutdatedExplanation
	}
	generated := slices.Clone(d.facts)
	if explained.name != "" {
		generated = slices.Insert(generated, 1, explained)
	}
	next := old.with(generated)
	// The stored text is compared as it was read, so that a person's spacing is no reason to write.
	if outcome.Written = force || !slices.Equal(next, old); outcome.Written {
		err = text.WriteFile(filepath.Join(root, d.path()), []byte(next.file()))
	}
	return next, outcome, err
}

// contained keeps an explainer's text inside its section: it forges no marker, outranks no heading
// and leaves no code fence open.
func contained(explanation string) string {
	lines, fence := strings.Split(strings.TrimSpace(text.Clean(explanation)), "\n"), ""
	for i, line := range lines {
		if fence = fenceAfter(fence, line); fence == "" && (strings.HasPrefix(line, "# ") || strings.HasPrefix(line, "## ")) {
			line = "### " + strings.TrimLeft(line, "# ")
		}
		lines[i] = strings.ReplaceAll(line, "<!--", `<\!--`)
	}
	return joinLines(append(lines, fence))
}

// fenceAfter returns the code fence that is open after a line, given the one that was before it.
func fenceAfter(open, line string) string {
	line = strings.TrimSpace(line)
	rest := strings.TrimLeft(line, "`~")
	switch run := line[:len(line)-len(rest)]; {
	case open == "" && len(run) >= 3 && !strings.Contains(rest, "`"):
		return run
	case open != "" && rest == "" && strings.HasPrefix(run, open):
		return ""
	}
	return open
}
