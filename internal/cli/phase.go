package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"gatekeeper/internal/author"
	"gatekeeper/internal/checkpoint"
	"gatekeeper/internal/cli/view"
	"gatekeeper/internal/control"
)

type phaseAction func(ctx context.Context, p *control.Project, name string) ([]author.PhaseChange, error)

func (a *app) phaseCommand() *cobra.Command {
	var suspend bool
	var reason string
	start := a.phaseChanger("start NAME", "Start a phase, or resume a suspended one of that name", `"Phase 4 - Search"`,
		func(ctx context.Context, p *control.Project, name string) ([]author.PhaseChange, error) {
			if name == "" {
				return nil, usagef(`a phase needs a name, as in "Phase 4 - Search"`)
			}
			return a.offeringToSuspend(ctx, suspend, func(suspend bool) ([]author.PhaseChange, error) {
				return author.NewPhases(p).Start(ctx, name, suspend)
			})
		})
	resume := a.phaseChanger("resume [NAME]", "Bring back a suspended phase and its checkpoint; by default the last", "phase4",
		func(ctx context.Context, p *control.Project, name string) ([]author.PhaseChange, error) {
			return a.offeringToSuspend(ctx, suspend, func(suspend bool) ([]author.PhaseChange, error) {
				return author.NewPhases(p).Resume(ctx, name, suspend)
			})
		})
	for _, cmd := range []*cobra.Command{start, resume} {
		cmd.Flags().BoolVar(&suspend, "suspend", false, "first suspend the phase that is active")
	}
	setAside := a.phaseChanger("suspend [NAME]", "Set the active phase aside, with its checkpoint",
		`--reason "Urgent fix"`,
		func(ctx context.Context, p *control.Project, name string) ([]author.PhaseChange, error) {
			return author.NewPhases(p).Suspend(ctx, name, reason)
		})
	setAside.Flags().StringVar(&reason, "reason", "", "say why, in `TEXT`")
	end := a.phaseChanger("end [NAME]", "End the active phase, and archive its checkpoint", "",
		func(ctx context.Context, p *control.Project, name string) ([]author.PhaseChange, error) {
			return author.NewPhases(p).End(ctx, name)
		})
	return family("phase", "Set one stretch of work aside for another, with its checkpoint", start, setAside, resume, end,
		a.withJSON(&cobra.Command{
			Use: "list", Short: "List the active and suspended phases",
			Example: "  gatekeeper phase list", Args: cobra.NoArgs, RunE: inProject(a.listPhases),
		}))
}

func (a *app) phaseChanger(use, short, example string, action phaseAction) *cobra.Command {
	verb, _, _ := strings.Cut(use, " ")
	return a.withJSON(&cobra.Command{
		Use:     use,
		Short:   short,
		Example: strings.TrimRight("  gatekeeper phase "+verb+" "+example, " "),
		Args:    cobra.MaximumNArgs(1),
		RunE: inProject(func(ctx context.Context, p *control.Project, args []string) error {
			changes, err := action(ctx, p, strings.TrimSpace(optional(args)))
			if err != nil {
				return err
			}
			if a.json {
				return a.out.JSON(map[string]any{"changes": changes})
			}
			for _, change := range changes {
				a.showPhaseChange(change)
			}
			return nil
		}),
	})
}

func (a *app) offeringToSuspend(
	ctx context.Context, suspend bool, action func(suspend bool) ([]author.PhaseChange, error),
) ([]author.PhaseChange, error) {
	changes, err := action(suspend)
	if active, ok := errors.AsType[*author.ActivePhaseError](err); ok && a.canAsk() &&
		view.Confirm(ctx, a.err, fmt.Sprintf("%q is active. Suspend it?", active.Name)) {
		return action(true)
	}
	return changes, err
}

func (a *app) showPhaseChange(change author.PhaseChange) {
	verb := map[string]string{"started": "Started", "suspended": "Suspended", "resumed": "Resumed", "ended": "Ended", "active": "Already active:"}[change.Action]
	a.out.Heading(fmt.Sprintf("%s %s (%s done)", verb, oneLine(change.Phase.Name), oneLine(change.Phase.Progress)))
	for _, move := range change.Moves {
		a.out.Indented(move.From + " is now " + move.To)
	}
	switch change.Action {
	case "suspended":
		a.out.Indented("`gatekeeper phase resume " + checkpoint.Key(change.Phase.Name) + "` brings it back.")
	case "resumed":
		a.out.Indented("`gatekeeper checkpoint show` says where it stood.")
	}
}

func (a *app) listPhases(ctx context.Context, p *control.Project, _ []string) error {
	stack, err := author.NewPhases(p).Stack(ctx)
	if err != nil {
		return err
	}
	if a.json {
		return a.out.JSON(stack)
	}
	var rows [][]string
	for _, phase := range stack.Active {
		rows = append(rows, []string{
			"active", phase.Name, checkpoint.Key(phase.Name), phase.Progress, "since " + phase.StartedAt,
		})
	}
	for _, phase := range stack.Suspended {
		rows = append(rows, []string{
			"suspended", phase.Name, checkpoint.Key(phase.Name), phase.Progress, "since " + phase.SuspendedAt, phase.Reason,
		})
	}
	if a.out.Table(rows); len(rows) == 0 {
		a.err.Line("there are no phases; start one with `gatekeeper phase start NAME`")
	}
	return nil
}
