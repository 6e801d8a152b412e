package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"gatekeeper/internal/cli/view"
	"gatekeeper/internal/control"
	"gatekeeper/internal/plan"
)

func (a *app) chooseCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use: "choose PLAN READING", Short: "Say how a doubtful plan is to be read",
		Long: "Write into a plan how it is to be read. READING is a number from the list that `plan show` prints.\n" +
			"It can also be a value of step_level, such as h3 or boxes, or a tag of Task Master's.",
		Example: "  gatekeeper plan choose design.md 2", Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			home, dir, err := whereabouts()
			if err != nil {
				return err
			}
			file, name, err := control.LocatePlan(cmd.Context(), home, dir, args[0])
			if err != nil {
				return err
			}
			if err := control.ChooseReading(file, name, args[1]); err != nil {
				return err
			}
			return withPlan(a.printPlan)(cmd, args)
		},
	})
}

// askingWhich does something with a plan. While that is refused for a doubt, it asks at a terminal and tries again.
func (a *app) askingWhich(ctx context.Context, p *control.Project, act func() error) error {
	for {
		err := act()
		doubt, doubtful := errors.AsType[*plan.DoubtError](err)
		if !doubtful || !a.canAsk() || p.Repo == nil {
			return err
		}
		var labels []string
		for _, choice := range doubt.Readings {
			labels = append(labels, choice.Description)
		}
		a.out.Line(fmt.Sprintf("%s can be read in %d ways. Your answer is written into the file.", doubt.Name, len(labels)))
		picked, err := view.Pick(ctx, a.out, "Which is meant?", labels)
		if err != nil {
			return err
		}
		if err := control.ChooseReading(plan.File(p.Repo.Root, doubt.Name), doubt.Name, strconv.Itoa(picked+1)); err != nil {
			return err
		}
	}
}
