package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"gatekeeper/internal/cli/help"
)

func everyCommand() []*cobra.Command {
	root := Commands()
	root.InitDefaultHelpCmd()
	return append(help.Commands(root), root)
}

func TestHelpFitsAScreen(t *testing.T) {
	root := Commands()
	overview := help.Overview(root)
	if lines := strings.Count(overview, "\n"); lines > 23 {
		t.Errorf("--help has %d lines, which leaves no room for a prompt on a screen of 24:\n%s", lines, overview)
	}
	for _, cmd := range root.Commands() {
		if !cmd.Hidden && cmd.GroupID == "" {
			t.Errorf("%s is in no group, so --help does not name it", cmd.Name())
		}
	}
	pages := help.Index(root)
	for _, cmd := range everyCommand() {
		pages += help.Page(cmd)
	}
	for line := range strings.SplitSeq(pages, "\n") {
		if len(line) > help.Width {
			t.Errorf("this line of help is over %d columns:\n%s", help.Width, line)
		}
	}
}

// callsIn returns the arguments of each call of gatekeeper in some shell.
func callsIn(t *testing.T, shell string) (calls [][]string) {
	t.Helper()
	file, err := syntax.NewParser().Parse(strings.NewReader(shell), "")
	if err != nil {
		t.Fatalf("%s: %v", shell, err)
	}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "gatekeeper" {
			var args []string
			for _, word := range call.Args[1:] {
				arg, err := expand.Literal(nil, word)
				if err != nil {
					arg = "the output of a command"
				}
				args = append(args, arg)
			}
			calls = append(calls, args)
		}
	}
	return calls
}

// parse checks a command line as a real one is checked, and returns the command that it would run.
func parse(args []string) (string, error) {
	root := Commands()
	root.InitDefaultHelpCmd()
	cmd, rest, err := root.Find(args)
	for _, check := range []func() error{
		func() error { return cmd.ParseFlags(rest) },
		func() error { return cmd.ValidateArgs(cmd.Flags().Args()) },
		cmd.ValidateRequiredFlags, cmd.ValidateFlagGroups,
	} {
		if err == nil {
			err = check()
		}
	}
	return cmd.CommandPath(), err
}

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	for _, cmd := range everyCommand() {
		shown := false
		for _, args := range callsIn(t, cmd.Example) {
			path, err := parse(args)
			if err != nil {
				t.Errorf("the example %q of %s: %v", args, cmd.CommandPath(), err)
			}
			shown = shown || strings.HasPrefix(path+" ", cmd.CommandPath()+" ")
		}
		if !shown {
			t.Errorf("%s has no example of itself", cmd.CommandPath())
		}
	}
}

func TestAFlagIsWrittenTheSameEverywhere(t *testing.T) {
	forms, shorthands := map[string]string{}, map[string]string{}
	for _, cmd := range everyCommand() {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			where, value := help.Name(cmd)+" --"+flag.Name, help.Placeholder(flag)
			if value != strings.ToUpper(value) {
				t.Errorf("%s calls its value %q; name it in capitals", where, value)
			}
			form := "shorthand " + flag.Shorthand + ", value " + value
			if earlier, seen := forms[flag.Name]; seen && earlier != form {
				t.Errorf("%s has (%s), but elsewhere it has (%s)", where, form, earlier)
			}
			if earlier, seen := shorthands[flag.Shorthand]; seen && flag.Shorthand != "" && earlier != flag.Name {
				t.Errorf("-%s is short for both --%s and --%s", flag.Shorthand, earlier, flag.Name)
			}
			forms[flag.Name], shorthands[flag.Shorthand] = form, flag.Name
		})
	}
}
