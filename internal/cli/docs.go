package cli

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	documents "gatekeeper/internal/codebase"
	"gatekeeper/internal/control"
	"gatekeeper/internal/explore"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

func (a *app) docsCommand() *cobra.Command {
	var o documents.Options
	var explain, noAudit bool
	agents := &explore.Explainers{}
	cmd := &cobra.Command{
		Use: "docs", Short: "Write seven documents about the code, or bring them up to date",
		Long:    "Write seven documents about the code to " + documents.Folder + ", or bring them up to date.",
		Example: "  gatekeeper docs\n  gatekeeper docs --explain\n  gatekeeper docs --explain --force", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.Audit = !noAudit
			if !explain && agents.Agent+agents.Model != "" {
				return usagef("--agent and --model say who explains; add --explain")
			} else if !explain {
				return a.updateDocs(cmd.Context(), o, &agents.Usage)
			}
			return inProject(func(ctx context.Context, p *control.Project, _ []string) error {
				agents.Codebase = explore.Codebase{Home: p.Home, Repo: p.Repo}
				agents.Notify, agents.Warn, o.Explain = a.err.Line, a.err.Warning, agents.Explain
				return a.updateDocs(ctx, o, &agents.Usage)
			})(cmd, args)
		},
	}
	f := cmd.Flags()
	f.BoolVar(&explain, "explain", false, "have read-only agents add an explanation to each document that has no current one")
	f.BoolVar(&o.Force, "force", false, "redo every document, and not only those whose facts have changed")
	f.BoolVar(&noAudit, "no-audit", false, "do not have govulncheck, npm, cargo-audit or pip-audit look dependencies up over the network")
	agentFlag(cmd, &agents.Agent, "the AGENT that explains")
	f.StringVar(&agents.Model, "model", "", "the agent's `MODEL`")
	return a.withJSON(cmd)
}

func (a *app) updateDocs(ctx context.Context, o documents.Options, usage *record.Usage) error {
	return a.withIndex(ctx, false, func(c codebase) error {
		outcomes, err := documents.Update(ctx, c.Index, o)
		if outcomes == nil {
			return err
		}
		if a.json {
			return errors.Join(err, a.out.JSON(struct {
				Root      string              `json:"root"`
				Documents []documents.Outcome `json:"documents"`
				Usage     record.Usage        `json:"usage"`
			}{c.Root, outcomes, *usage}))
		}
		var rows [][]string
		for _, d := range outcomes {
			done := "unchanged"
			switch {
			case d.Explanation == documents.NewExplanation:
				done = "explained"
			case d.Written:
				done = "written"
			}
			if d.Explanation == documents.OutdatedExplanation {
				done += "; its explanation is out of date, and --explain renews it"
			}
			up, _ := filepath.Rel(c.Dir, c.Root)
			rows = append(rows, []string{filepath.Join(up, d.Path), done})
		}
		if a.out.Table(rows); usage.CostUSD != nil {
			a.out.Line("Cost: " + text.Cost(usage.CostUSD))
		}
		return err
	})
}
