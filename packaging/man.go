package main

import (
	"fmt"
	"strings"

	"github.com/cpuguy83/go-md2man/v2/md2man"
	"github.com/spf13/cobra"

	"gatekeeper/internal/cli"
	"gatekeeper/internal/cli/help"
)

// manPages returns a page for the program and for each command, by its path in the archive.
func manPages(version string) map[string][]byte {
	root := cli.Commands()
	pages := map[string][]byte{}
	for _, cmd := range append(help.Commands(root), root) {
		pages["share/man/man1/"+manName(cmd)+".1"] = md2man.Render([]byte(manPage(cmd, version)))
	}
	return pages
}

func manName(cmd *cobra.Command) string { return strings.ReplaceAll(cmd.CommandPath(), " ", "-") }

// manPage is in the markdown that md2man reads.
func manPage(cmd *cobra.Command, version string) string {
	var page strings.Builder
	fmt.Fprintf(&page, "%% %s 1 \"\" \"gatekeeper %s\"\n\n", strings.ToUpper(manName(cmd)), version)
	fmt.Fprintf(&page, "# NAME\n%s - %s\n\n# SYNOPSIS\n`%s`\n\n# DESCRIPTION\n%s\n\n",
		manName(cmd), cmd.Short, help.Synopsis(cmd), help.About(cmd))
	list := func(title string, entries []help.Entry) {
		if len(entries) > 0 {
			fmt.Fprintf(&page, "# %s\n", title)
		}
		for _, e := range entries {
			fmt.Fprintf(&page, "`%s`\n: %s\n\n", e.Term, e.Meaning)
		}
	}
	var children []help.Entry
	for _, child := range help.Commands(cmd) {
		children = append(children, help.Entry{Term: manName(child) + "(1)", Meaning: child.Short})
	}
	list("OPTIONS", help.Flags(cmd))
	fmt.Fprintf(&page, "# EXAMPLES\n```\n%s\n```\n\n", cmd.Example)
	list("COMMANDS", children)
	if cmd.HasParent() {
		fmt.Fprintf(&page, "# SEE ALSO\n`%s(1)`\n", manName(cmd.Parent()))
	}
	return page.String()
}
