package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/spf13/cobra"

	"gatekeeper/internal/control"
	"gatekeeper/internal/index"
	"gatekeeper/internal/index/syntax"
	"gatekeeper/internal/memory"
	"gatekeeper/internal/record"
)

func (a *app) searchCommand() *cobra.Command {
	q := index.Query{Limit: 10}
	var files bool
	var like index.Excerpt
	var languages []string
	cmd := &cobra.Command{
		Use: "search QUERY...", Short: "Find the code that bears on any text",
		Example: `  gatekeeper search where do we retry uploads
  gatekeeper search --files --limit 20 -- "$(cat step.md)"
  gatekeeper search --like src/db.ts:40-62`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if (like.Path != "") == (len(args) > 0) {
				return usagef("give either a QUERY or --like FILE:LINES")
			}
			q.Text = strings.Join(args, " ")
			if q.Languages, err = parseLanguages(languages); err != nil {
				return usageError{err}
			}
			for _, glob := range q.Globs {
				if !doublestar.ValidatePattern(glob) {
					return usagef(`--glob %q is not a valid pattern; write one such as "src/**" or "*.sql"`, glob)
				}
			}
			return a.withIndex(cmd.Context(), true, func(c codebase) error {
				if like.Path != "" {
					if like, err = c.Excerpt(c.fromRoot(like.Path), like.Line, like.EndLine); err != nil {
						return err
					}
					q.Like = &like
				}
				if files {
					return a.rankFiles(c, q)
				}
				return a.search(cmd.Context(), c, q, cmd.Flags().Changed("context"))
			})
		},
	}
	f := cmd.Flags()
	f.BoolVar(&files, "files", false, "print only the paths of the best files, one a line")
	f.Var(parsed[int]{&q.Limit, "N", parseCount}, "limit", "show at most N results (default 10)")
	f.Var(parsed[float64]{&q.Threshold, "SCORE", parseScore}, "threshold",
		"leave out results that score less, from 0 to 1")
	f.StringArrayVar(&q.Globs, "glob", nil, "look only in the files that match `PATTERN`; may be repeated")
	f.StringSliceVar(&languages, "lang", nil, "look only in files of `LANGUAGE`; may be repeated")
	f.VarP(parsed[int]{&q.Context, "N", parseLineCount}, "context", "C",
		"show each chunk whole, with N lines on either side")
	f.Var(parsed[index.Excerpt]{&like, "FILE:LINES", parsePlace}, "like",
		"find code like these lines, such as db.go:40-62")
	return a.withJSON(cmd)
}

func (a *app) rankFiles(c codebase, q index.Query) error {
	ranked, err := c.RankFiles(q)
	if err != nil {
		return err
	}
	if a.json {
		return a.out.JSON(map[string]any{"model": c.Model(), "files": ranked})
	}
	c.ShowPaths(ranked)
	a.searchNotes(c, len(ranked), a.err.Terminal)
	return nil
}

func (a *app) search(ctx context.Context, c codebase, q index.Query, whole bool) error {
	remembered := make(chan []*record.Memory, 1)
	go func() { remembered <- memoriesOn(ctx, c, q) }()
	matches, err := c.Search(q)
	memories := <-remembered
	if err != nil {
		return err
	}
	if a.json {
		return a.out.JSON(map[string]any{"model": c.Model(), "results": matches, "memories": orEmpty(memories)})
	}
	c.ShowMatches(matches, whole)
	c.ShowMemories(memories)
	a.searchNotes(c, len(matches)+len(memories), true)
	return nil
}

// memoriesOn returns the memories that match a query for any code. A folder that is no checkout has none.
func memoriesOn(ctx context.Context, c codebase, q index.Query) []*record.Memory {
	if _, err := os.Stat(c.home.StoreFile()); err != nil || q.Like != nil || len(q.Globs)+len(q.Languages) > 0 {
		return nil
	}
	p, err := control.Open(ctx, c.home, c.Root)
	if err != nil {
		return nil
	}
	defer p.Close()
	all, _ := p.Memory().List(ctx)
	return memory.Rank(c.Meaning(), all, q.Text, memory.BesideCode)
}

func (a *app) searchNotes(c codebase, results int, suggestModel bool) {
	if results == 0 {
		a.err.Line("Nothing matches.")
	}
	if suggestModel && c.WantsModel() {
		a.err.Line(addModel)
	}
}

func parseScore(value string) (float64, error) {
	score, err := strconv.ParseFloat(value, 64)
	if err != nil || !(score >= 0 && score <= 1) {
		return 0, errors.New("give a number from 0 to 1")
	}
	return score, nil
}

func parseLineCount(value string) (int, error) {
	n, err := strconv.ParseUint(value, 10, 31)
	if err != nil {
		return 0, errors.New("give a whole number, 0 or more")
	}
	return int(n), nil
}

// parsePlace reads FILE:FIRST-LAST, FILE:LINE, or FILE for all of it.
func parsePlace(value string) (index.Excerpt, error) {
	cut := strings.LastIndexByte(value, ':')
	if cut < 0 && value != "" {
		return index.Excerpt{Path: value, Line: 1}, nil
	}
	from, to, isRange := strings.Cut(value[cut+1:], "-")
	if !isRange {
		to = from
	}
	first, firstErr := parseCount(from)
	last, lastErr := parseCount(to)
	if cut <= 0 || firstErr != nil || lastErr != nil || last < first {
		return index.Excerpt{}, errors.New("give a file and its lines, such as src/db.go:40-62")
	}
	return index.Excerpt{Path: value[:cut], Line: first, EndLine: last}, nil
}

func parseLanguages(names []string) ([]syntax.Language, error) {
	var languages []syntax.Language
	for _, name := range names {
		language, ok := syntax.Named(name)
		if !ok {
			return nil, fmt.Errorf("--lang does not know %q; use one of %s, or select files with --glob",
				name, strings.Trim(fmt.Sprint(syntax.Languages()), "[]"))
		}
		languages = append(languages, language)
	}
	return languages, nil
}
