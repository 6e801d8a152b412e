package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"gatekeeper/internal/cli/view"
	"gatekeeper/internal/control"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/text"
)

func (a *app) writingCommands() []*cobra.Command {
	return []*cobra.Command{a.newCommand(), a.templatesCommand(), a.draftCommand(), a.exportCommand(), a.importCommand()}
}

func (a *app) newCommand() *cobra.Command {
	request := control.TemplateRequest{Values: map[string]string{}}
	var pairs []string
	cmd := a.withJSON(&cobra.Command{
		Use: "new NAME", Short: "Start a plan from a template",
		Long:    "Write .gatekeeper/plans/NAME.md from a template, or the file NAME if it is a path. In a terminal it\nasks for the template's variables. It overwrites nothing.",
		Example: `  gatekeeper plan new empty-cart --template bug-fix --var bug="Checkout crashes on an empty cart"`, Args: cobra.ExactArgs(1),
		RunE: inProject(func(ctx context.Context, p *control.Project, args []string) error {
			request.Name = args[0]
			for _, pair := range pairs {
				name, value, found := strings.Cut(pair, "=")
				if !found {
					return usagef("--var %s has no value; write --var %[1]s=VALUE", pair)
				}
				request.Values[name] = value
			}
			if a.canAsk() {
				if err := a.askForVariables(ctx, p, request); err != nil {
					return err
				}
			}
			unsaved, err := p.FromTemplate(request)
			if err != nil {
				return err
			}
			return a.saveNew(p, unsaved, nil)
		}),
	})
	cmd.Flags().StringVarP(&request.Template, "template", "t", "feature", "the template's `NAME`, from 'gatekeeper plan templates'")
	cmd.Flags().StringArrayVar(&pairs, "var", nil, "a variable's value, as `NAME=VALUE`; may be repeated")
	return cmd
}

var errNoAnswer = errors.New("no answer was given, so nothing was saved")

func (a *app) askForVariables(ctx context.Context, p *control.Project, request control.TemplateRequest) error {
	_, nameErr := p.NewPlanName(request.Name)
	template, err := p.Template(request.Template)
	if err = cmp.Or(nameErr, err); err != nil {
		return err
	}
	for _, v := range template.Variables {
		prompt := v.Ask
		if v.Default != nil {
			prompt += " [" + plan.Expand(*v.Default, request.StandardValues()) + "]"
		}
		for _, settled := request.Values[v.Name]; !settled; {
			answer, ok := view.AskWords(ctx, a.err, prompt)
			if !ok {
				return errNoAnswer
			}
			if settled = answer != "" || v.Default != nil; answer != "" {
				request.Values[v.Name] = answer
			}
		}
	}
	return nil
}

// saveNew saves a plan and says so. In JSON, more joins what it says.
func (a *app) saveNew(p *control.Project, unsaved control.Unsaved, more map[string]any) error {
	if err := p.SaveNew(unsaved); err != nil {
		return err
	}
	for _, problem := range unsaved.Plan.Problems() {
		a.err.Warning(problem.At(unsaved.Name))
	}
	if a.json {
		return a.out.JSON(unsavedToJSON(unsaved, true, more))
	}
	a.out.Line(fmt.Sprintf("Wrote %s, with %s. Read it over, then:", unsaved.Name, text.Count(len(unsaved.Plan.Steps), "step")))
	a.out.Indented(shellquote.Join("gatekeeper", "run", unsaved.Name))
	return nil
}

func unsavedToJSON(unsaved control.Unsaved, saved bool, more map[string]any) map[string]any {
	steps := []map[string]any{}
	for _, step := range unsaved.Plan.Steps {
		steps = append(steps, map[string]any{"id": step.ID, "line": step.Line, "title": step.Title, "done": step.Done})
	}
	out := map[string]any{"path": unsaved.Name, "saved": saved, "title": unsaved.Plan.Title, "steps": steps, "commands": unsaved.Commands()}
	maps.Copy(out, more)
	return out
}

func (a *app) templatesCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use: "templates", Short: "List the templates, with their variables",
		Example: "  gatekeeper plan templates", Args: cobra.NoArgs,
		RunE: inProject(func(_ context.Context, p *control.Project, _ []string) error {
			if a.json {
				return a.out.JSON(map[string]any{"templates": p.Templates()})
			}
			var rows [][]string
			for _, t := range p.Templates() {
				var names []string
				for _, v := range t.Variables {
					names = append(names, v.Name)
				}
				if t.Error != "" {
					a.err.Warning(t.Error)
				} else {
					rows = append(rows, []string{t.Name, t.Source, strings.Join(names, ", "), t.Description})
				}
			}
			a.out.Table(rows)
			return nil
		}),
	})
}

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
			exported, err := control.Export(cmd.Context(), home, dir, args[0], !alone)
			switch {
			case err != nil:
			case output != "" && output != "-":
				err = control.WriteNew(filepath.Dir(output), filepath.Base(output), exported)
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
			unsaved, err := p.Import(source, from, name)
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

// showCommands prints every command of a plan in full, and reports whether it has any.
func (a *app) showCommands(unsaved control.Unsaved) bool {
	commands := unsaved.Commands()
	if len(commands) > 0 && !a.json {
		a.out.Heading("A run of this plan would execute these commands, as you:")
		for _, command := range commands {
			if command.Step > 0 {
				a.out.Indented(fmt.Sprintf("after step %d:", command.Step))
			} else {
				a.out.Indented("after every step:")
			}
			a.out.Indented("  " + strings.ReplaceAll(command.Run, "\n", "\n  "))
		}
	}
	return len(commands) > 0
}
