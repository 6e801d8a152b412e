// Package help lays out what the commands say about themselves, for a terminal, the command
// reference and the man pages alike.
package help

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Width is the number of columns that help may fill.
const Width = 80

// Entry is a term, such as a flag or a command, and what it means.
type Entry struct{ Term, Meaning string }

// Commands lists every visible command below cmd, each parent before its children.
func Commands(cmd *cobra.Command) (all []*cobra.Command) {
	for _, child := range cmd.Commands() {
		if !child.Hidden {
			all = append(append(all, child), Commands(child)...)
		}
	}
	return all
}

// InGroup lists the root's commands in one of its groups.
func InGroup(root *cobra.Command, group *cobra.Group) []*cobra.Command {
	return slices.DeleteFunc(slices.Clone(root.Commands()), func(cmd *cobra.Command) bool {
		return cmd.GroupID != group.ID
	})
}

// Name is a command as it is typed after the program's name.
func Name(cmd *cobra.Command) string {
	return strings.TrimPrefix(cmd.CommandPath(), cmd.Root().Name()+" ")
}

// About is a command's description, as one line of prose.
func About(cmd *cobra.Command) string {
	return strings.Join(strings.Fields(cmp.Or(cmd.Long, cmd.Short+".")), " ")
}

// Synopsis is a command with its arguments.
func Synopsis(cmd *cobra.Command) string {
	synopsis := strings.TrimSuffix(cmd.CommandPath(), cmd.Name()) + cmd.Use
	if cmd.HasAvailableSubCommands() && !strings.Contains(cmd.Use, " ") {
		return synopsis + " COMMAND"
	}
	return synopsis
}

// Placeholder is the word that stands for a flag's value. A switch has none.
func Placeholder(flag *pflag.Flag) string {
	word, _ := pflag.UnquoteUsage(flag)
	switch {
	case flag.NoOptDefVal == "true":
		return ""
	case flag.NoOptDefVal != "":
		return "[" + word + "]"
	}
	return word
}

// Flags lists a command's flags, but for --help.
func Flags(cmd *cobra.Command) (flags []Entry) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || flag.Name == "help" {
			return
		}
		term := strings.TrimSpace("--" + flag.Name + " " + Placeholder(flag))
		if flag.Shorthand != "" {
			term = "-" + flag.Shorthand + ", " + term
		}
		_, meaning := pflag.UnquoteUsage(flag)
		flags = append(flags, Entry{term, meaning})
	})
	return flags
}

// Overview is the program's own help, which fits one screen: the commands to learn first, and then
// the others by name alone.
func Overview(root *cobra.Command) string {
	var groups []Entry
	for _, group := range root.Groups() {
		var names []string
		for _, cmd := range InGroup(root, group) {
			names = append(names, cmd.Name())
		}
		groups = append(groups, Entry{group.Title, strings.Join(names, ", ")})
	}
	return paragraphs(wrap(About(root), Width), "Start here:\n"+root.Example, "Commands:\n"+columns(groups), "More:\n"+columns([]Entry{
		{root.Name() + " COMMAND --help", "A command's flags and examples"},
		{root.Name() + " help --all", "Every command, with what it does"},
		{root.Name() + " --version", "The version"},
	}))
}

// Index gives every command a line, by group.
func Index(root *cobra.Command) string {
	var groups []string
	for _, group := range root.Groups() {
		groups = append(groups, group.Title+":\n"+columns(summaries(InGroup(root, group))))
	}
	return paragraphs(groups...)
}

// Page is one command's help.
func Page(cmd *cobra.Command) string {
	if !cmd.HasParent() {
		return Overview(cmd)
	}
	parts := []string{wrap(About(cmd), Width), "Usage:\n  " + Synopsis(cmd), "Examples:\n" + cmd.Example}
	if cmd.HasAvailableSubCommands() {
		parts = append(parts, "Commands:\n"+columns(summaries(cmd.Commands())))
	}
	if flags := Flags(cmd); len(flags) > 0 {
		parts = append(parts, "Flags:\n"+columns(flags))
	}
	return paragraphs(parts...)
}

func summaries(commands []*cobra.Command) (entries []Entry) {
	for _, cmd := range commands {
		entries = append(entries, Entry{cmd.Name(), cmd.Short})
	}
	return entries
}

func paragraphs(parts ...string) string { return strings.Join(parts, "\n\n") + "\n" }

// wrap breaks lines only at spaces. The library also breaks at hyphens, which would split a flag's name.
func wrap(prose string, width int) string {
	const unbreakable = "\u2011"
	return strings.ReplaceAll(ansi.Wordwrap(strings.ReplaceAll(prose, "-", unbreakable), width, ""), unbreakable, "-")
}

func columns(entries []Entry) string {
	longest := 0
	for _, e := range entries {
		longest = max(longest, len(e.Term))
	}
	margin := strings.Repeat(" ", longest+4)
	var lines []string
	for _, e := range entries {
		lines = append(lines, fmt.Sprintf("  %-*s  %s", longest, e.Term,
			strings.ReplaceAll(wrap(e.Meaning, Width-len(margin)), "\n", "\n"+margin)))
	}
	return strings.Join(lines, "\n")
}
