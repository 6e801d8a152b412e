package cli

import (
	"context"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"gatekeeper/internal/cli/view"
	"gatekeeper/internal/config"
	"gatekeeper/internal/index"
	"gatekeeper/internal/index/embed"
)

// codebase is an open index, seen from the user's folder.
type codebase struct {
	*index.Index
	view.Codebase
	home config.Home
}

// preferTimeToMemory is for a process that ends in a moment, so that memory is better spent than time, up to a point.
func preferTimeToMemory() {
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(600 << 20)
}

// withIndex brings the index of the current folder up to date, and hands it to an action.
func (a *app) withIndex(ctx context.Context, search bool, action func(codebase) error) error {
	preferTimeToMemory()
	home, dir, err := whereabouts()
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return err
	}
	bar := view.NewBar(a.err, "Indexing")
	show := func(p index.Progress) { bar.Files(p.Done, p.Total) }
	ix, err := index.Open(ctx, index.Options{Home: home, Dir: dir, NoSearch: !search, Progress: show})
	bar.Clear()
	if err != nil {
		return err
	}
	defer ix.Close()
	for _, warning := range ix.Warnings {
		a.err.Warning(warning)
	}
	return action(codebase{ix, view.Codebase{Out: a.out, Top: ix.Root, Dir: dir}, home})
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

const addModel = "Search is lexical. To add semantic search, run `gatekeeper index --semantic` once (a 34 MB download)."

func (a *app) indexCommand() *cobra.Command {
	const fetch = "default"
	var model string
	cmd := &cobra.Command{
		Use: "index", Short: "Bring the index up to date, and say what it holds",
		Long:    "Bring the index up to date, and say what it holds. Every command that reads it updates it too.",
		Example: "  gatekeeper index\n  gatekeeper index --semantic\n  gatekeeper index --semantic ~/models/potion-code",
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
	cmd.Flags().StringVar(&model, "semantic", "", "add semantic search: fetch "+embed.Default.Name+" from Hugging Face, or use the Model2Vec model in `FOLDER`")
	cmd.Flags().Lookup("semantic").NoOptDefVal = fetch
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
