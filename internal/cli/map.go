package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"gatekeeper/internal/index"
	"gatekeeper/internal/index/tokens"
)

func (a *app) mapCommand() *cobra.Command {
	o := index.MapOptions{Tokens: 2000}
	cmd := &cobra.Command{
		Use: "map", Short: "Show the most important symbols, within a budget of tokens",
		Example: "  gatekeeper map\n  gatekeeper map --tokens 500 --focus 'retry a failed upload'", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if o.Focus != "" {
				tokens.Prepare()
			}
			return a.withIndex(cmd.Context(), o.Focus != "", func(c codebase) error {
				m, err := c.Map(o)
				switch {
				case err != nil:
					return err
				case a.json:
					return a.out.JSON(struct {
						Root   string             `json:"root"`
						Map    string             `json:"map"`
						Tokens int                `json:"tokens"`
						Files  []index.MappedFile `json:"files"`
						Stats  index.Statistics   `json:"stats"`
					}{c.Root, m.Text, m.Tokens, c.Contents(m), c.Statistics()})
				case m.Text != "":
					a.out.Line(strings.TrimSuffix(m.Text, "\n"))
				case c.Summary().Files == 0:
					a.err.Line("There is nothing to map in " + c.Root + "; `gatekeeper index` says what was skipped.")
				default:
					a.err.Line("Nothing fits in so few tokens; raise --tokens.")
				}
				return nil
			})
		},
	}
	f := cmd.Flags()
	f.Var(parsed[int]{&o.Tokens, "N", parseCount}, "tokens", "use at most N tokens (default 2000)")
	f.StringVar(&o.Focus, "focus", "", "favour what bears on `TEXT`: a task, names or paths")
	f.BoolVar(&o.NamesOnly, "no-signatures", false, "show only names, and so more of them")
	f.BoolVar(&o.Docs, "comments", false, "add the first sentence of each doc comment")
	return a.withJSON(cmd)
}
