package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"gatekeeper/internal/cli/view"
	"gatekeeper/internal/control"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
)

const noPlans = "no plans were found in .gatekeeper/plans/ or docs/plans/; write one there, or name any markdown file with `gatekeeper run PLAN`"

type planJSON struct {
	Path        string     `json:"path"`
	Title       string     `json:"title"`
	Description string     `json:"description"`
	Completed   int        `json:"completed"`
	Steps       []stepJSON `json:"steps"`
	Warnings    []string   `json:"warnings,omitempty"`
	Error       string     `json:"error,omitempty"`
}

type stepJSON struct {
	ID    string           `json:"id"`
	Line  int              `json:"line"`
	Title string           `json:"title"`
	Done  bool             `json:"done"`
	State record.StepState `json:"state"`
}

func planToJSON(pp control.PlanProgress) planJSON {
	out := planJSON{Path: pp.Name, Steps: []stepJSON{}}
	if pp.Err != nil {
		out.Error = pp.Err.Error()
		return out
	}
	out.Title, out.Description, out.Completed, out.Warnings = pp.Plan.Title, pp.Plan.Context, pp.Completed(), pp.Plan.Warnings
	for i, step := range pp.Plan.Steps {
		state := pp.Steps[i].State
		out.Steps = append(out.Steps, stepJSON{ID: step.ID, Line: step.Line, Title: step.Title, Done: state == record.StepCompleted, State: state})
	}
	return out
}

func (a *app) plansCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use: "plans", Short: "List the plans in this checkout, with their progress",
		Example: "  gatekeeper plans", Args: cobra.NoArgs,
		RunE: inProject(func(ctx context.Context, p *control.Project, _ []string) error {
			plans, err := p.Plans(ctx)
			if err != nil {
				return err
			}
			list := []planJSON{}
			var rows [][]string
			for _, pp := range plans {
				list = append(list, planToJSON(pp))
				if pp.Err == nil {
					rows = append(rows, []string{pp.Name, pp.Plan.Title, pp.Describe()})
				} else if !a.json {
					a.err.Warning(pp.Err.Error())
				}
			}
			if a.json {
				return a.out.JSON(map[string]any{"plans": list})
			}
			if a.out.Table(rows); len(plans) == 0 {
				a.err.Line(noPlans)
			}
			return nil
		}),
	})
}

func (a *app) planCommand() *cobra.Command {
	parent := &cobra.Command{
		Use: "plan", Short: "Work with one plan", Example: "  gatekeeper plan show plan.md", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usagef("`plan` needs a subcommand, as in `gatekeeper plan show plan.md`")
		},
	}
	parent.AddCommand(a.withJSON(&cobra.Command{
		Use: "show PLAN", Short: "Show how a plan is read, and which steps are done",
		Example: "  gatekeeper plan show plan.md", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			home, dir, err := whereabouts()
			if err != nil {
				return err
			}
			pp, err := control.ReadPlan(cmd.Context(), home, dir, args[0])
			if err != nil {
				return err
			}
			if a.json {
				return a.out.JSON(planToJSON(pp))
			}
			a.showPlan(pp)
			return nil
		},
	}))
	return parent
}

func (a *app) showPlan(pp control.PlanProgress) {
	a.out.Heading(fmt.Sprintf("%s (%s): %s", pp.Plan.Title, pp.Name, pp.Describe()))
	if pp.Plan.Context != "" {
		a.out.Line("\n" + pp.Plan.Context)
	}
	a.out.Line("")
	var rows [][]string
	for i, step := range pp.Plan.Steps {
		rows = append(rows, []string{fmt.Sprintf("%s %d.", view.Symbol(pp.Steps[i].State), i+1), step.Title, string(pp.Steps[i].State), fmt.Sprint("line ", step.Line), step.ID})
	}
	a.out.Table(rows)
	for _, warning := range pp.Plan.Warnings {
		a.err.Warning(warning)
	}
}

func (a *app) preview(ctx context.Context, p *control.Project, path string, options control.StartOptions) error {
	preview, err := p.Preview(ctx, path, options)
	if err != nil {
		return err
	}
	if a.json {
		return a.out.JSON(struct {
			planJSON
			Agent string     `json:"agent"`
			Gates []gateJSON `json:"gates"`
		}{planToJSON(preview.PlanProgress), preview.Agent, gatesToJSON(preview.Gates)})
	}
	a.showPlan(preview.PlanProgress)
	a.out.Heading("\nGates")
	a.out.Indented(run.DescribeGates(preview.Gates)...)
	a.out.Heading("\nAgent")
	a.out.Indented(preview.Agent)
	a.out.Line("\nThis was a dry run: nothing was started.")
	return nil
}
