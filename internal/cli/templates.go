package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"gatekeeper/internal/author"
	"gatekeeper/internal/cli/view"
	"gatekeeper/internal/control"
	"gatekeeper/internal/plan"
)

func (a *app) newCommand() *cobra.Command {
	request := author.TemplateRequest{Values: map[string]string{}}
	var pairs []string
	cmd := a.withJSON(&cobra.Command{
		Use:   "new NAME",
		Short: "Start a plan from a template",
		Long:  "Write .gatekeeper/plans/NAME.md from a template, or the file NAME if it is a path. In a terminal it\nasks for the template's variables. It overwrites nothing.",
		Example: `  gatekeeper plan new login
  gatekeeper plan new cart --template bug-fix --var bug="An empty cart crashes"`,
		Args: cobra.ExactArgs(1),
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
			unsaved, err := author.NewWriter(p).FromTemplate(request)
			if err != nil {
				return err
			}
			return a.saveNew(p, unsaved, nil)
		}),
	})
	cmd.Flags().StringVarP(&request.Template, "template", "t", "feature",
		"the `TEMPLATE`, of those that 'plan templates' lists (default feature)")
	cmd.Flags().StringArrayVar(&pairs, "var", nil, "a variable's value, as `NAME=VALUE`; may be repeated")
	return cmd
}

func (a *app) askForVariables(ctx context.Context, p *control.Project, request author.TemplateRequest) error {
	writer := author.NewWriter(p)
	if _, err := writer.NewPlanName(request.Name); err != nil {
		return err
	}
	template, err := writer.Template(request.Template)
	if err != nil {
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

func (a *app) templatesCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use: "templates", Short: "List the templates, with their variables",
		Example: "  gatekeeper plan templates", Args: cobra.NoArgs,
		RunE: inProject(func(_ context.Context, p *control.Project, _ []string) error {
			if a.json {
				return a.out.JSON(map[string]any{"templates": author.NewWriter(p).Templates()})
			}
			var rows [][]string
			for _, t := range author.NewWriter(p).Templates() {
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
