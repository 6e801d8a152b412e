package cli

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"gatekeeper/internal/control"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/summary"
)

type gateJSON struct {
	Name     string `json:"name"`
	Run      string `json:"run"`
	Dir      string `json:"dir"`
	Detected bool   `json:"detected"`
	Source   string `json:"source,omitempty"`
	Autofix  string `json:"autofix,omitempty"`
}

// detectionJSON is what was read from a project's CI beside its gates.
type detectionJSON struct {
	Setup    []ciCommandJSON `json:"setup,omitempty"`
	LeftOut  []ciCommandJSON `json:"left_out,omitempty"`
	Problems []string        `json:"detection_warnings,omitempty"`
}

type ciCommandJSON struct {
	Run    string `json:"run"`
	Dir    string `json:"dir,omitempty"`
	Source string `json:"source"`
	Reason string `json:"reason,omitempty"`
}

func detectionOf(preview control.Preview) detectionJSON {
	d := detectionJSON{Problems: preview.Choice.Warnings}
	for _, install := range preview.Choice.Installs {
		d.Setup = append(d.Setup, ciCommandJSON{Run: install.Run, Dir: install.Dir, Source: install.Place.String()})
	}
	for _, omitted := range preview.Choice.Omitted {
		d.LeftOut = append(d.LeftOut, ciCommandJSON{
			Run: omitted.What, Source: omitted.Place.String(), Reason: omitted.Reason,
		})
	}
	return d
}

// showGates prints each gate with where it came from, and what else the project's CI runs.
func (a *app) showGates(preview control.Preview) {
	lines := run.DescribeGates(preview.Gates)
	for i, g := range preview.Gates {
		if g.Source != "" {
			lines[i] += "  (" + strconv.Quote(g.Name) + ", from " + g.Source + ")"
		}
	}
	section := func(heading string, lines []string) {
		if len(lines) > 0 {
			a.out.Heading("\n" + heading)
			a.out.Indented(lines...)
		}
	}
	section("Gates", lines)
	section("Set-up", preview.Choice.DescribeInstalls())
	section("CI also runs, and gatekeeper does not", preview.Choice.DescribeOmitted())
	for _, warning := range preview.Choice.Warnings {
		a.err.Warning(warning)
	}
}

func gatesToJSON(gates []record.Gate) []gateJSON {
	list := []gateJSON{}
	for _, g := range gates {
		list = append(list, gateJSON{
			Name: g.Name, Run: g.Run, Dir: g.Dir, Detected: g.Detected(), Source: g.Source, Autofix: g.Autofix,
		})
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
