package cli

import (
	"io"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
)

// skillCommand serves the plugin's skills. Claude Code pastes what the user typed into a skill's
// shell line unquoted, so it comes on standard input, where no shell reads it. A failure is printed
// and is not an exit code, which would keep the skill from the model that could act on it.
func (a *app) skillCommand() *cobra.Command {
	return &cobra.Command{
		Use: "skill NAME", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			typed, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), 1<<16))
			if err != nil {
				return err
			}
			lines := skillLines(args[0], typedWords(string(typed)))
			if lines == nil {
				return usagef("there is no skill %q; install the plugin and gatekeeper from the same version", args[0])
			}
			for _, line := range lines {
				a.out.Line("$ gatekeeper " + shellquote.Join(line...))
				root := (&app{out: a.out, err: a.out}).root()
				root.SetArgs(line)
				if err := root.ExecuteContext(cmd.Context()); err != nil {
					a.out.Line("failed: " + err.Error())
				}
			}
			return nil
		},
	}
}

// typedWords honours quotes where they open words, and leaves an apostrophe alone.
func typedWords(typed string) []string {
	words := strings.Fields(typed)
	quoted := slices.ContainsFunc(words, func(word string) bool {
		return word[0] == '"' || word[0] == '\'' || strings.Contains(word, `="`)
	})
	if split, err := shellquote.Split(typed); quoted && err == nil {
		return split
	}
	return words
}

// skillLines returns the command lines that a skill stands for.
func skillLines(skill string, words []string) [][]string {
	resume := slices.Contains(words, "--resume")
	if skill == "start-phase" {
		words = slices.DeleteFunc(words, func(word string) bool { return word == "--resume" })
	}
	args := withOneName(words)
	with := func(command ...string) [][]string { return [][]string{append(command, args...)} }
	switch {
	case skill == "checkpoint-plan":
		return with("checkpoint")
	case skill == "resume-plan":
		return [][]string{{"checkpoint", "show"}}
	case skill == "start-phase" && resume:
		return with("phase", "resume")
	case skill == "start-phase" && len(args) == 0:
		return [][]string{{"phase", "list"}}
	case skill == "start-phase":
		return with("phase", "start")
	case skill == "end-phase":
		return append(with("phase", "end"), []string{"phase", "list"})
	case skill == "list-plan" && len(args) > 0:
		return with("plan", "show")
	case skill == "list-plan", skill == "run-plan" && len(args) == 0:
		return [][]string{{"plans"}, {"phase", "list"}, {"checkpoint", "show", "--if-any"}}
	case skill == "run-plan":
		return [][]string{slices.Concat([]string{"run", "--dry-run"}, slices.DeleteFunc(args, func(arg string) bool {
			return strings.HasPrefix(arg, "--dry-run")
		}))}
	}
	return nil
}

// withOneName joins the words before the first flag, since people leave a name with spaces unquoted.
func withOneName(words []string) []string {
	var switches []string
	if len(words) > 0 && words[0] == "--suspend" {
		switches, words = words[:1], words[1:]
	}
	end := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "--") && len(word) > 2 })
	if end < 0 {
		end = len(words)
	}
	if end > 0 {
		words = append([]string{strings.Join(words[:end], " ")}, words[end:]...)
	}
	return slices.Concat(words, switches)
}
