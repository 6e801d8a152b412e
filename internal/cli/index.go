package cli

import (
	"context"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"gatekeeper/internal/cli/view"
	"gatekeeper/internal/index"
	"gatekeeper/internal/index/embed"
	"gatekeeper/internal/index/tokens"
)

func (a *app) indexCommands() []*cobra.Command {
	return []*cobra.Command{a.mapCommand(), a.searchCommand(), a.symbolCommand(), a.depsCommand(), a.indexCommand()}
}

// codebase is an open index, seen from the user's folder.
type codebase struct {
	*index.Index
	view.Codebase
}

// withIndex brings the index of the current folder up to date, and hands it to an action.
func (a *app) withIndex(ctx context.Context, search bool, action func(codebase) error) error {
	// The process ends in a moment, so memory is better spent than time, up to a point.
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(600 << 20)
	home, dir, err := whereabouts()
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return err
	}
	bar := view.NewBar(a.err, "Indexing")
	ix, err := index.Open(ctx, index.Options{Home: home, Dir: dir, NoSearch: !search, Progress: bar.Files})
	bar.Clear()
	if err != nil {
		return err
	}
	defer ix.Close()
	for _, warning := range ix.Warnings {
		a.err.Warning(warning)
	}
	return action(codebase{ix, view.Codebase{Out: a.out, Top: ix.Root, Dir: dir}})
}

// fromRoot reads a path as one from the user's folder, or failing that from the root.
func (c codebase) fromRoot(given string) string {
	full := given
	if !filepath.IsAbs(given) {
		full = filepath.Join(c.Dir, given)
	} else if dir, err := filepath.EvalSymlinks(filepath.Dir(given)); err == nil {
		full = filepath.Join(dir, filepath.Base(given))
	}
	relative, err := filepath.Rel(c.Root, full)
	if _, missing := os.Lstat(full); err != nil || missing != nil && !filepath.IsAbs(given) {
		return given
	}
	return relative
}

const addModel = "Search is lexical. To add semantic search, run `gatekeeper index --model` once (a 34 MB download)."

func (a *app) indexCommand() *cobra.Command {
	const fetch = "default"
	var model string
	cmd := &cobra.Command{
		Use: "index [--model [FOLDER]]", Short: "Bring the index up to date and say what it holds; the other commands update it too",
		Example: "  gatekeeper index\n  gatekeeper index --model\n  gatekeeper index --model ~/models/potion-code",
		Args: func(cmd *cobra.Command, args []string) error {
			if model == fetch {
				return cobra.MaximumNArgs(1)(cmd, args)
			}
			return cobra.NoArgs(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			var err error
			switch {
			case len(args) > 0:
				err = a.installModel(cmd.Context(), args[0])
			case model == fetch:
				err = a.installModel(cmd.Context(), "")
			case model != "":
				err = a.installModel(cmd.Context(), model)
			}
			if err != nil {
				return err
			}
			began := time.Now()
			return a.withIndex(cmd.Context(), true, func(c codebase) error {
				if a.json {
					return a.out.JSON(struct {
						index.Summary
						Seconds float64 `json:"seconds"`
					}{c.Summary(), time.Since(began).Round(time.Millisecond).Seconds()})
				}
				if c.ShowSummary(c.Summary(), time.Since(began)); c.WantsModel() {
					a.err.Line(addModel)
				}
				return nil
			})
		},
	}
	cmd.Flags().StringVar(&model, "model", "", "add semantic search: fetch "+embed.Default.Name+" from Hugging Face, or use the Model2Vec model in `FOLDER`")
	cmd.Flags().Lookup("model").NoOptDefVal = fetch
	return a.withJSON(cmd)
}

// installModel fetches the default model when it is given no folder.
func (a *app) installModel(ctx context.Context, folder string) error {
	home, _, err := whereabouts()
	if err != nil {
		return err
	}
	if folder == "" || folder == embed.Default.Name {
		bar := view.NewBar(a.err, "Fetching "+embed.Default.Name)
		defer bar.Clear()
		return embed.Default.Fetch(ctx, home.ModelFile(), bar.Bytes)
	}
	if folder, err = filepath.Abs(folder); err != nil {
		return err
	}
	return embed.Install(home.ModelFile(), folder, filepath.Base(folder))
}

func (a *app) mapCommand() *cobra.Command {
	o := index.MapOptions{Tokens: 2000}
	signatures := true
	cmd := &cobra.Command{
		Use: "map", Short: "Show the most important symbols, by file, within a budget of tokens",
		Example: "  gatekeeper map\n  gatekeeper map --tokens 500 --focus 'retry a failed upload'", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if o.NamesOnly = o.NamesOnly || !signatures; o.Focus != "" {
				tokens.Prepare()
			}
			return a.withIndex(cmd.Context(), o.Focus != "", func(c codebase) error {
				m, err := c.Map(o)
				switch {
				case err != nil:
					return err
				case a.json:
					return a.out.JSON(struct {
						Root   string             `json:"root"`
						Map    string             `json:"map"`
						Tokens int                `json:"tokens"`
						Files  []index.MappedFile `json:"files"`
						Stats  index.Statistics   `json:"stats"`
					}{c.Root, m.Text, m.Tokens, c.Contents(m), c.Statistics()})
				case m.Text != "":
					a.out.Line(strings.TrimSuffix(m.Text, "\n"))
				case c.Summary().Files == 0:
					a.err.Line("There is nothing to map in " + c.Root + "; `gatekeeper index` says what was skipped.")
				default:
					a.err.Line("Nothing fits in so few tokens; raise --tokens.")
				}
				return nil
			})
		},
	}
	f := cmd.Flags()
	f.Var(parsed[int]{&o.Tokens, "N", parseCount}, "tokens", "use at most N tokens (default 2000)")
	f.StringVar(&o.Focus, "focus", "", "favour what bears on `TEXT`: a task, names or paths")
	f.BoolVar(&signatures, "signatures", true, "show signatures")
	f.BoolVar(&o.NamesOnly, "no-signatures", false, "show only names, and so more of them")
	f.BoolVar(&o.Docs, "docs", false, "add the first sentence of each doc comment")
	cmd.MarkFlagsMutuallyExclusive("signatures", "no-signatures")
	return a.withJSON(cmd)
}
