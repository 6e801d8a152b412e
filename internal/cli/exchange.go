package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"gatekeeper/internal/author"
	"gatekeeper/internal/cli/view"
	"gatekeeper/internal/control"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/text"
)

func (a *app) exportCommand() *cobra.Command {
	var output string
	var alone bool
	cmd := a.withJSON(&cobra.Command{
		Use: "export PLAN", Short: "Print a plan of any dialect as one file in the base format",
		Example: "  gatekeeper plan export specs/login/tasks.md > login.md", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			home, dir, err := whereabouts()
			if err != nil {
				return err
			}
			exported, err := author.Export(cmd.Context(), home, dir, args[0], !alone)
			switch {
			case err != nil:
			case output != "" && output != "-":
				err = author.WriteNew(filepath.Dir(output), filepath.Base(output), exported)
			case a.json:
				err = a.out.JSON(map[string]string{"text": exported})
			case a.out.Terminal:
				a.out.Line(strings.TrimSuffix(exported, "\n"))
			default: // A failed write must not pass for a whole plan.
				_, err = os.Stdout.WriteString(exported)
			}
			return err
		},
	})
	cmd.Flags().StringVarP(&output, "output", "o", "", "write a new `FILE` instead")
	cmd.Flags().BoolVar(&alone, "no-companions", false, "leave out the specs and designs that are kept with the plan")
	cmd.MarkFlagsMutuallyExclusive("output", "json")
	return cmd
}

// readDocument reads a text file, or for "-" standard input. It also returns what to call it.
func readDocument(path string) (source, name string, err error) {
	if path != "-" {
		if _, err := os.Stat(path); err != nil {
			return "", path, fmt.Errorf("there is no file at %s; check the path", path)
		}
		source, err = plan.ReadText(path, path)
		return source, filepath.ToSlash(path), err
	}
	const limit = 5 << 20
	data, err := io.ReadAll(io.LimitReader(os.Stdin, limit+1))
	if source = text.Decode(data); err == nil && (len(data) > limit || strings.ContainsRune(source, 0)) {
		err = fmt.Errorf("standard input is not text of at most %d MB", limit>>20)
	}
	return source, "standard input", err
}

func (a *app) importCommand() *cobra.Command {
	var name string
	var yes bool
	cmd := a.withJSON(&cobra.Command{
		Use: "import FILE", Short: "Add someone else's plan to this checkout, after showing its commands",
		Long: "Save a plan of any dialect in .gatekeeper/plans/, in the base format. FILE may be - for standard input.\n" +
			"A plan that would run commands is saved only once you accept them. It overwrites nothing.",
		Example: "  gatekeeper plan import ~/Downloads/login.md", Args: cobra.ExactArgs(1),
		RunE: inProject(func(ctx context.Context, p *control.Project, args []string) error {
			source, from, err := readDocument(args[0])
			if err != nil {
				return err
			}
			unsaved, err := author.NewWriter(p).Import(source, from, name)
			if err != nil {
				return err
			}
			if !a.showCommands(unsaved) || yes || a.canAsk() && a.accepts(ctx) {
				return a.saveNew(p, unsaved, nil)
			}
			if a.json {
				err = a.out.JSON(unsavedToJSON(unsaved, false, nil))
			}
			return cmp.Or(err, errors.New("the plan's commands were not accepted, so it was not imported; if you trust them, add --yes"))
		}),
	})
	cmd.Flags().StringVar(&name, "name", "", "the plan's `NAME` or path, if not the file's")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "accept its commands")
	return cmd
}

func (a *app) accepts(ctx context.Context) bool {
	answer, _ := view.AskWords(ctx, a.err, "Import it? [y/N]")
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(answer))
}
