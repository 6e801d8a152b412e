package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"gatekeeper/internal/cli/help"
	"gatekeeper/internal/plan"
)

// otherWords are what people type for a command from their habits with other tools. They are
// suggested and never run, so that each thing keeps one name.
var otherWords = map[string][]string{
	"start": {"run"}, "execute": {"run"}, "continue": {"resume"},
	"retry": {"resume"}, "stop": {"pause", "cancel"}, "abort": {"cancel"},
	"history": {"runs"}, "list": {"plans", "runs"}, "ls": {"plans", "runs"},
	"diff": {"attempts --diff"}, "undo": {"rollback"},
	"check": {"doctor", "gates"}, "test": {"gates"}, "config": {"init"},
	"dashboard": {"serve"}, "ui": {"serve"}, "version": {"--version"},
	"brief": {"context"}, "plan list": {"plans"}, "plan run": {"run"},
}

// explainArguments has every command below cmd say what it takes when it is given something else.
func explainArguments(cmd *cobra.Command) {
	if check := cmd.Args; check != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			err := check(cmd, args)
			switch {
			case err == nil:
				return nil
			case holdsOnlyCommands(cmd):
				return noSuchCommand(cmd, args[0])
			case len(args) == 0:
				return fmt.Errorf("an argument is missing; the usage is `%s`", help.Synopsis(cmd))
			case len(cmd.ValidArgs) > 0 && len(args) == 1:
				return fmt.Errorf("`%s` does not take %q; give one of %s",
					help.Name(cmd), args[0], strings.Join(cmd.ValidArgs, ", "))
			}
			return fmt.Errorf("there are too many arguments; the usage is `%s`", help.Synopsis(cmd))
		}
	}
	for _, child := range cmd.Commands() {
		explainArguments(child)
	}
}

func noSuchCommand(parent *cobra.Command, word string) error {
	prefix := strings.TrimPrefix(parent.CommandPath()+" ", parent.Root().Name()+" ")
	meant := slices.Clone(otherWords[prefix+word])
	switch {
	case plan.MayBePlan(word) && prefix == "":
		meant = []string{"run " + word}
	case plan.MayBePlan(word) && prefix == "plan ":
		meant = []string{"plan show " + word}
	case meant == nil:
		parent.SuggestionsMinimumDistance = min(2, len(word)/3+1)
		for _, name := range parent.SuggestionsFor(word) {
			meant = append(meant, prefix+name)
		}
	}
	if len(meant) == 0 {
		return fmt.Errorf("there is no command %q", prefix+word)
	}
	return fmt.Errorf("there is no command %q; did you mean `gatekeeper %s`?",
		prefix+word, strings.Join(meant, "` or `gatekeeper "))
}

// runAsFlag lets a command whose argument is a RUN take it as --run too, as those about a step do.
func runAsFlag(cmd *cobra.Command) {
	action := cmd.RunE
	id := cmd.Flags().String("run", "", runUsage)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *id == "" {
			return action(cmd, args)
		}
		if len(args) > 0 {
			return usagef("the run is named twice; give RUN or --run, but not both")
		}
		return action(cmd, []string{*id})
	}
}

// commandBeforeFlag blames a mistyped command, rather than the flags that the right one would have had.
func commandBeforeFlag(cmd *cobra.Command, err error) error {
	if args := cmd.Flags().Args(); len(args) > 0 && holdsOnlyCommands(cmd) {
		return noSuchCommand(cmd, args[0])
	}
	return err
}

func holdsOnlyCommands(cmd *cobra.Command) bool {
	return cmd.HasSubCommands() && !strings.Contains(cmd.Use, " ")
}
