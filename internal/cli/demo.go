package cli

import (
	"errors"
	"fmt"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"gatekeeper/internal/control"
	"gatekeeper/internal/demo"
	"gatekeeper/internal/record"
)

func (a *app) demoCommand() *cobra.Command {
	agent, served, noSandbox := "", false, false
	var serving serveOptions
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run a small plan in a temporary repository, with no account",
		Long: `Make a small repository in a temporary folder and run a four-step plan in it, with real gates
and commits. The agent is a script, and one of its attempts fails a test on purpose. The project is
in Go, or in shell scripts if Go is not installed.`,
		Example: "  gatekeeper demo\n  gatekeeper demo --serve\n  gatekeeper demo --agent claude",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, scripted := cmd.Context(), agent == ""
			d, err := demo.Create(ctx, agent, noSandbox)
			if err != nil {
				return err
			}
			if served || serving.address != "" || len(serving.hosts) > 0 {
				return a.serveDemo(ctx, d, scripted, serving)
			}
			p, err := control.Open(ctx, d.Home, d.Repo)
			if err != nil {
				return err
			}
			defer p.Close()
			if scripted {
				a.out.Line("This demo's agent is a script, not a model. It makes a mistake in step 2 and cheats in step 3. The checks that catch it are real.\n")
			}
			err = a.watch(ctx, p, func() (*record.Run, error) {
				return p.Starter().Start(ctx, demo.Plan, control.StartOptions{})
			})
			if _, ran := errors.AsType[exitCode](err); err != nil && !ran {
				return err
			}
			a.out.Line(fmt.Sprintf("\nThe demo's repository is %s. To look around:\n  cd %s && git log --stat\n  GATEKEEPER_HOME=%s gatekeeper summary",
				d.Repo, shellquote.Join(d.Repo), shellquote.Join(d.Home.DataDir)))
			return err
		},
	}
	agentFlag(cmd, &agent, "a real AGENT in place of the script, on your account")
	cmd.Flags().BoolVar(&served, "serve", false, "show the run in the dashboard")
	noSandboxFlag(cmd, &noSandbox)
	serving.bind(cmd, listenUsage)
	return cmd
}
