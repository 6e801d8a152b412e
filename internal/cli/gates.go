package cli

import (
	"context"

	"github.com/spf13/cobra"

	"gatekeeper/internal/control"
	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
)

type gateJSON struct {
	Name     string `json:"name"`
	Run      string `json:"run"`
	Dir      string `json:"dir"`
	Detected bool   `json:"detected"`
}

func gatesToJSON(gates []record.Gate) []gateJSON {
	list := []gateJSON{}
	for _, g := range gates {
		list = append(list, gateJSON{Name: g.Name, Run: g.Run, Dir: g.Dir, Detected: g.Detected()})
	}
	return list
}

func (a *app) gatesCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use: "gates [NAME...]", Short: "Run the gates on the files as they are",
		Long:    "Run the gates, or the named ones, as a run would. It exits 1 if any is red.",
		Example: "  gatekeeper gates\n  gatekeeper gates test",
		RunE: inProject(func(ctx context.Context, p *control.Project, names []string) error {
			outcome, err := p.RunGates(ctx, names, func(result record.GateResult) {
				if !a.json {
					a.out.Gate(result)
				}
			})
			if len(outcome.Leftovers) > 0 {
				a.err.Warning(outcome.DescribeLeftovers())
			}
			if err != nil {
				return err
			}
			if len(outcome.Results) == 0 {
				a.err.Warning("no gates are configured or detected; `gatekeeper init` writes a config to add them to")
			}
			red := len(record.RedGates(outcome.Results)) > 0
			return a.verdict(red, map[string]any{"passed": !red, "gates": summary.GatesOf(outcome.Results)})
		}),
	})
}
