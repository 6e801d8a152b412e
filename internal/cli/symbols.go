package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"gatekeeper/internal/cli/view"
	"gatekeeper/internal/index"
	"gatekeeper/internal/symbol"
)

func (a *app) symbolCommand() *cobra.Command {
	var usages, implementations bool
	cmd := &cobra.Command{
		Use:   "symbol NAME",
		Short: "Show where a name is declared, used or implemented",
		Long: `Show where a name is declared, used or implemented. NAME is Save, Store.Save or store.go:Save, or
main.go:Save:12 for whichever Save that line uses. A call that cannot be tied to it is listed as a possible usage.`,
		Example: "  gatekeeper symbol Open\n  gatekeeper symbol Store.Save --usages\n  gatekeeper symbol agent.go:Agent --implementations",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withIndex(cmd.Context(), false, func(c codebase) error {
				found, err := c.symbols(cmd.Context(), args[0], usages, implementations)
				switch {
				case err != nil:
					return err
				case a.json:
					return a.out.JSON(found)
				}
				c.ShowSymbols(found)
				return nil
			})
		},
	}
	cmd.Flags().BoolVar(&usages, "usages", false, "list where each is used")
	cmd.Flags().BoolVar(&implementations, "implementations", false,
		"list the types that extend or implement it, or for a method their methods")
	return a.withJSON(cmd)
}

func (c codebase) symbols(ctx context.Context, given string, usages, implementations bool) (found view.Symbols, err error) {
	name := given
	if path, rest, ok := strings.Cut(name, ":"); ok && !strings.HasPrefix(rest, ":") {
		name = c.fromRoot(path) + ":" + rest
	}
	var checkouts symbol.Checkouts
	defer checkouts.Close()
	servers, err := checkouts.Of(c.home, c.Root)
	if err != nil {
		return found, err
	}
	finder := symbol.NewFinder(c.Index, servers, nil)
	named, err := finder.Named(ctx, name)
	if err != nil {
		return found, err
	}
	if len(named) == 0 {
		return found, noSymbol(given, c.SimilarNames(name))
	}
	described := finder.Describe(ctx, named, usages)
	for _, one := range described {
		d := view.Declaration{Found: one}
		if implementations {
			d.Implementations = c.Implementations(one.Symbol)
		}
		found.Declarations = append(found.Declarations, d)
	}
	if usages {
		found.Possible = finder.Possible(described)
	}
	return found, ctx.Err()
}

func noSymbol(name string, similar []string) error {
	if len(similar) > 0 {
		return fmt.Errorf("no symbol is named %q; did you mean %s?", name, strings.Join(similar, ", "))
	}
	return fmt.Errorf("no symbol is named %q; `gatekeeper search` finds any text", name)
}

func (a *app) depsCommand() *cobra.Command {
	var reverse, cycles bool
	cmd := &cobra.Command{
		Use:     "deps FILE",
		Short:   "Show what a file depends on, or what depends on it",
		Long:    "Show what a file imports, extends, implements and calls, or what depends on it.",
		Example: "  gatekeeper deps src/app.ts\n  gatekeeper deps src/db.ts --reverse\n  gatekeeper deps --cycles",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cycles == (len(args) == 1) {
				return usagef("give either a FILE or --cycles")
			}
			return a.withIndex(cmd.Context(), false, func(c codebase) error {
				if cycles {
					all := c.Cycles("")
					if a.json {
						return a.out.JSON(map[string]any{"cycles": all})
					}
					c.ShowCycles(all)
					return nil
				}
				d, err := c.deps(args[0], reverse)
				switch {
				case err != nil:
					return err
				case a.json:
					return a.out.JSON(d)
				}
				c.ShowDeps(d)
				return nil
			})
		},
	}
	cmd.Flags().BoolVar(&reverse, "reverse", false, "show what depends on the file")
	cmd.Flags().BoolVar(&cycles, "cycles", false, "list every import cycle instead")
	cmd.MarkFlagsMutuallyExclusive("reverse", "cycles")
	return a.withJSON(cmd)
}

func (c codebase) deps(given string, reverse bool) (view.Deps, error) {
	file, err := c.File(c.fromRoot(given))
	if err != nil {
		return view.Deps{}, err
	}
	d := view.Deps{Path: file.Path, Reverse: reverse, External: []index.External{}, Cycles: c.Cycles(file.Path)}
	if reverse {
		d.Edges, err = c.Dependents(d.Path)
	} else if d.Edges, err = c.Dependencies(d.Path); err == nil {
		d.External, err = c.Externals(d.Path)
	}
	return d, err
}
