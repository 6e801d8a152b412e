package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"gatekeeper/internal/control"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/text"
)

const noPlans = "no plans were found in .gatekeeper/plans/, docs/plans/ or other tools' usual folders; write one there, or name any markdown file with `gatekeeper run PLAN`"

func (a *app) plansCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use: "plans", Short: "List the plans in this checkout, with their progress",
		Example: "  gatekeeper plans", Args: cobra.NoArgs,
		RunE: inProject(func(ctx context.Context, p *control.Project, _ []string) error {
			plans, err := p.Plans().List(ctx)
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
	return family("plan", "Read, check, write, export or import a plan", a.withJSON(&cobra.Command{
		Use: "show PLAN", Short: "Show how a plan is read, and which steps are done",
		Example: "  gatekeeper plan show plan.md", Args: cobra.ExactArgs(1),
		RunE: withPlan(a.printPlan),
	}), a.withJSON(&cobra.Command{
		Use:     "check PLAN",
		Short:   "Report empty steps, unclosed fences and broken dependencies",
		Long:    "Report empty steps, unclosed fences and broken dependencies by line, and exit with 1 if there are any.\nPlaces that can be read in two ways are noted, and do not fail the check.",
		Example: "  gatekeeper plan check plan.md",
		Args:    cobra.ExactArgs(1),
		RunE:    withPlan(a.checkPlan),
	}), a.chooseCommand(), a.newCommand(), a.templatesCommand(), a.draftCommand(), a.exportCommand(), a.importCommand())
}

func (a *app) printPlan(pp control.PlanProgress) error {
	if a.json {
		return a.out.JSON(planToJSON(pp))
	}
	a.showPlan(pp)
	return nil
}

// withPlan makes a command's action out of one that needs a plan, in a checkout or not.
func withPlan(action func(control.PlanProgress) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		home, dir, err := whereabouts()
		if err != nil {
			return err
		}
		pp, err := control.ReadPlan(cmd.Context(), home, dir, args[0])
		if err != nil {
			return err
		}
		return action(pp)
	}
}

func (a *app) checkPlan(pp control.PlanProgress) error {
	problems, notes := pp.Plan.Problems(), pp.Plan.Doubts()
	doubt := pp.Plan.Doubt(pp.Name)
	if doubt != nil {
		notes = append(notes, plan.Remark{Kind: plan.RemarkDoubt, Line: pp.Plan.Readings[0].Line, Message: doubt.Error()})
	}
	if a.json {
		if err := a.out.JSON(map[string]any{"path": pp.Name, "ok": len(problems) == 0, "problems": orEmpty(problems), "notes": orEmpty(notes)}); err != nil {
			return err
		}
	} else {
		for _, remark := range pp.Plan.Remarks {
			if remark.Kind == plan.RemarkDoubt {
				remark.Message = "note: " + remark.Message
			}
			a.out.Line(remark.At(pp.Name))
		}
		if doubt != nil {
			a.out.Line("note: " + doubt.Error())
		}
		verdict := "no problems"
		if len(problems) > 0 {
			verdict = text.Count(len(problems), "problem")
		}
		a.out.Line(fmt.Sprintf("%s has %s and %s.", pp.Name, text.Count(len(pp.Steps), "step"), verdict))
	}
	if len(problems) > 0 {
		return exitCode(exitFailed)
	}
	return nil
}

func (a *app) preview(ctx context.Context, p *control.Project, path string, options control.StartOptions) error {
	preview, err := p.Plans().Preview(ctx, path, options)
	if err != nil {
		return err
	}
	if a.json {
		return a.out.JSON(struct {
			planJSON
			Agent string     `json:"agent"`
			Gates []gateJSON `json:"gates"`
			detectionJSON
		}{planToJSON(preview.PlanProgress), preview.Agent, gatesToJSON(preview.Gates), detectionOf(preview)})
	}
	a.showPlan(preview.PlanProgress)
	a.showGates(preview)
	a.out.Heading("\nAgent")
	a.out.Indented(preview.Agent)
	a.out.Line("\nThis was a dry run: nothing was started.")
	return nil
}
