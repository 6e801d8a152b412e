package e2e

import (
	"strings"
	"testing"

	"gatekeeper/e2e/model"
)

func TestTerminalInterviewsAndRevisesWithClaude(t *testing.T) {
	need(t, "claude")
	term, server := newTerminal(t, nil), model.Start(t)
	draft := func(title string) model.Turn {
		return model.Tool("draft", map[string]any{"plan": "# Greeting\n\n## Step 1: " + title + "\nFiles: a.c\nEstimate: 5 min\n- [ ] It greets\n"})
	}
	question := func(words string) map[string]any {
		return map[string]any{"question": words, "suggestions": []string{"First", "Second"}}
	}
	server.Script("interview the user", model.Write("mine.txt", "mine"),
		model.Tool("draft", map[string]any{"questions": []any{question("Who?"), question("How?")}}))
	server.Script("Q: Who?\nA: Second\n\nQ: How?\nA: In CAPITALS", model.Tool("draft", map[string]any{"plan": "## Empty"}),
		draft("Greet"))
	server.Script("Make it Louder", draft("Shout"))

	term.enter("export " + strings.Join(server.ClaudeEnv(), " ") + "; clear")
	term.enter("gatekeeper plan draft 'Greet people'; echo exit $?")
	term.shows(`Question 1 of 2: Who\?\n  1. First\n  2. Second\nA number`)
	term.enter("2")
	term.shows(`(?s)Question 2 of 2.*A number`)
	term.enter("In CAPITALS")
	term.shows(`(?s)## Step 1: Greet.*Say what to change`)
	term.enter("Make it Louder")
	term.shows(`(?s)## Step 1: Shout.*Say what to change`)
	term.enter("")
	term.shows(`(?s)cost: \$0\.\d+.*Wrote .gatekeeper/plans/greeting.md.*exit 0`)
	term.matches(term.sh("git status --porcelain -uall; cat .gatekeeper/plans/*"),
		`\A\?\? .gatekeeper/plans/greeting.md\n# Greeting\n\n## Step 1: Shout\n`)
	term.matches(server.Sessions()[1][1].Body, "was not saved: its plan has problems")
}

func TestTerminalAsksForVariablesAndForConsent(t *testing.T) {
	term := newTerminal(t, map[string]string{"theirs.md": "# Theirs\n## Step 1: A\nGate: `make a`\n"})
	term.enter("gatekeeper plan new new-go -t upgrade")
	term.shows(`What is to be upgraded\?`)
	term.enter("Go")
	term.shows(`To which version\? \[its latest`)
	term.enter("")
	term.shows("Wrote ")
	term.matches(term.sh("cat .gatekeeper/plans/new-go.md"), "What to upgrade: Go\n\nThe version to reach: its latest")

	term.enter("clear; gatekeeper plan import theirs.md")
	term.shows(`make a\nImport it\?`)
	term.enter("")
	term.shows("was not imported")
	term.enter("gatekeeper plan import theirs.md")
	term.shows(`(?s)was not imported.*Import it\?`)
	term.enter("y")
	term.shows("Wrote .gatekeeper/plans/theirs.md")
}
