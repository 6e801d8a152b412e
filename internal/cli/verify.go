package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"gatekeeper/internal/text"
	"gatekeeper/internal/verify"
)

func (a *app) verifyCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use: "verify [RANGE]", Short: "Run each step's gates and proof again on its commit",
		Long: `Run the gates and the proof that each step's commit records, in a workspace, and exit 1 if any no
longer holds. The commands come from your config and the plan, never from a commit's message. RANGE is
a git revision range; without one, it checks the latest plan's commits on this branch.`,
		Example: "  gatekeeper verify\n  gatekeeper verify main..HEAD", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			home, dir, err := whereabouts()
			if err != nil {
				return err
			}
			var commits []verify.Commit
			different, ungated := 0, 0
			err = verify.Replay(cmd.Context(), home, dir, optional(args), func(c verify.Commit) {
				if commits = append(commits, c); c.Differs() {
					different++
				} else if len(c.Gates) == 0 {
					ungated++
				}
				if !a.json {
					a.out.Replayed(c)
				}
			})
			if err != nil {
				return err
			}
			if !a.json {
				a.out.Line(fmt.Sprintf("%s: %d confirmed, %d different, %d with no gate recorded.",
					text.Count(len(commits), "commit"), len(commits)-different-ungated, different, ungated))
			}
			return a.verdict(different > 0, map[string]any{"ok": different == 0, "commits": commits})
		},
	})
}
