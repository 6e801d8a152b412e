package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"gatekeeper/internal/config"
	"gatekeeper/internal/control"
	"gatekeeper/internal/doctor"
	"gatekeeper/internal/run"
)

func (a *app) initCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use: "init", Short: "Write a commented config, with the gates that were detected",
		Example: "  gatekeeper init", Args: cobra.NoArgs,
		RunE: inProject(func(ctx context.Context, p *control.Project, _ []string) error {
			gates, err := p.Init(ctx)
			switch {
			case err != nil:
				return err
			case a.json:
				return a.out.JSON(map[string]any{"path": config.ProjectFile, "gates": gatesToJSON(gates)})
			case len(gates) == 0:
				a.out.Line("Wrote " + config.ProjectFile + ". No gates were detected; it shows how to add one.")
			default:
				a.out.Line("Wrote " + config.ProjectFile + ", with these gates:")
				a.out.Indented(run.DescribeGates(gates)...)
			}
			return nil
		}),
	})
}

func (a *app) doctorCommand() *cobra.Command {
	var agent string
	cmd := &cobra.Command{
		Use:     "doctor [PLAN]",
		Short:   "Check that a run would get through the night",
		Long:    "Check git, your identity and signing, the agent and who pays for it, the sandbox, the disk, the\nplan and the gates, which it runs. It calls no model, and exits 1 if anything would stop a run.",
		Example: "  gatekeeper doctor plan.md",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			home, dir, err := whereabouts()
			if err != nil {
				return err
			}
			var checks []doctor.Check
			doctor.Examine(cmd.Context(), home, dir, optional(args), agent, func(c doctor.Check) {
				if checks = append(checks, c); !a.json {
					a.out.Check(c)
				}
			})
			failed := slices.ContainsFunc(checks, func(c doctor.Check) bool { return c.Level == doctor.Fail })
			return a.verdict(failed, map[string]any{"ok": !failed, "checks": checks})
		},
	}
	agentFlag(cmd, &agent, "the AGENT to check")
	return a.withJSON(cmd)
}
