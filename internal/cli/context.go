package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"gatekeeper/internal/control"
)

func (a *app) contextCommand() *cobra.Command {
	var step string
	cmd := a.withJSON(&cobra.Command{
		Use: "context PLAN", Short: "Print the brief that a step's next attempt would get",
		Long:    "Print the brief that a step's next attempt would get. Its token breakdown goes to standard error.",
		Example: "  gatekeeper context plan.md --step 2", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			preferTimeToMemory()
			home, dir, err := whereabouts()
			if err != nil {
				return err
			}
			b, err := control.NextBrief(cmd.Context(), home, dir, args[0], step)
			if err != nil {
				return err
			}
			if a.json {
				return a.out.JSON(b)
			}
			a.out.Verbatim(b.Text)
			rows := [][]string{{"Part", "Tokens", ""}}
			for _, part := range b.Parts {
				rows = append(rows, []string{part.Name, fmt.Sprint(part.Tokens), map[bool]string{true: "cut to fit"}[part.Cut]})
			}
			a.err.Table(append(rows, []string{"in all", fmt.Sprint(b.Tokens), fmt.Sprintf("of at most %d", b.Ceiling)}))
			for _, warning := range b.Warnings {
				a.err.Warning(warning)
			}
			return nil
		},
	})
	cmd.Flags().StringVar(&step, "step", "", "the `STEP`, if not the next one")
	return cmd
}
