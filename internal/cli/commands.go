package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"gatekeeper/internal/cli/help"
)

// Commands returns the tree of commands, for generating their reference.
func Commands() *cobra.Command { return (&app{}).root() }

func (a *app) root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "gatekeeper",
		Short: "Run a markdown plan with a coding agent, and commit only what passes your checks",
		Long:  "gatekeeper runs a markdown plan step by step with a coding agent, and commits only what passes your checks.",
		Example: `  gatekeeper demo           # see it work, with no account
  gatekeeper run plan.md    # run a plan in this repository
  gatekeeper summary        # read what needs you, and what each step did`,
		Version: version(), SilenceErrors: true, SilenceUsage: true,
		Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := cmd.ValidateFlagGroups()
			a.started = err == nil
			return err
		},
	}
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
			if strings.HasSuffix(cmd.Use, " [RUN]") {
				runAsFlag(cmd)
			}
		}
	}
	group("Run a plan", a.runCommand(), a.resumeCommand(), a.followCommand(), a.demoCommand())
	group("See what happened", a.statusCommand(), a.summaryCommand(), a.logCommand(), a.runsCommand(), a.verifyCommand(),
		a.insightsCommand())
	group("Steer a run", append(a.steerCommands(), a.approvalCommands()...)...)
	group("Help a stuck step", a.attemptsCommand(), a.assessCommand(), a.noteCommand(), a.rollbackCommand(), a.replanCommand())
	group("Keep plans", a.plansCommand(), a.planCommand(), a.checkpointCommand(), a.phaseCommand())
	group("Explore the code", a.mapCommand(), a.searchCommand(), a.symbolCommand(), a.depsCommand(), a.indexCommand(),
		a.docsCommand(), a.contextCommand(), a.memoryCommand())
	group("Queue and serve", a.serveCommand(), a.workerCommand(), a.queueCommand(), a.scheduleCommand(), mcpCommand())
	group("Set up and tidy", a.initCommand(), a.doctorCommand(), a.gatesCommand(), a.cleanCommand(), completionCommand())
	root.AddCommand(watchdogCommand(), a.skillCommand())
	root.SetHelpFunc(func(cmd *cobra.Command, _ []string) { _, _ = fmt.Fprint(cmd.OutOrStdout(), help.Page(cmd)) })
	root.SetHelpCommand(helpCommand())
	root.SetFlagErrorFunc(commandBeforeFlag)
	explainArguments(root)
	return root
}

// family is a command that only holds others. Its examples are the first of each of theirs.
func family(name, short string, members ...*cobra.Command) *cobra.Command {
	var names, examples []string
	for _, member := range members {
		first, _, _ := strings.Cut(member.Example, "\n  gatekeeper")
		names, examples = append(names, member.Name()), append(examples, first)
	}
	cmd := &cobra.Command{
		Use: name, Short: short, Example: strings.Join(examples, "\n"), Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usagef("`%s` needs a subcommand: %s", name, strings.Join(names, ", "))
		},
	}
	cmd.AddCommand(members...)
	return cmd
}

func helpCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use: "help [COMMAND]", Short: "Show a command's flags and examples",
		Example: "  gatekeeper help plan new\n  gatekeeper help --all",
		RunE: func(cmd *cobra.Command, args []string) error {
			topic, unknown, err := cmd.Root().Find(args)
			switch {
			case err != nil || len(unknown) > 0:
				return usagef("there is no command %q; `gatekeeper help --all` lists them", strings.Join(args, " "))
			case all:
				_, err = fmt.Fprint(cmd.OutOrStdout(), help.Index(cmd.Root()))
				return err
			}
			return topic.Help()
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "list every command, with what it does")
	return cmd
}

func completionCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "completion SHELL",
		Short:     "Print the script that completes commands in bash, zsh or fish",
		Example:   "  source <(gatekeeper completion bash)\n  gatekeeper completion fish > ~/.config/fish/completions/gatekeeper.fish",
		ValidArgs: []string{"bash", "zsh", "fish"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch root, out := cmd.Root(), cmd.OutOrStdout(); args[0] {
			case "bash":
				return root.GenBashCompletionV2(out, true)
			case "zsh":
				return root.GenZshCompletion(out)
			default:
				return root.GenFishCompletion(out, true)
			}
		},
	}
}
