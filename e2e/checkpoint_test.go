package e2e

import "testing"

func TestTerminalAsksWhatACheckpointCannotTell(t *testing.T) {
	term := newTerminal(t, map[string]string{"docs/plans/auth.md": authPlan})
	term.enter("gatekeeper checkpoint")
	term.shows(`(?s)2\. Login.*Which steps are done\?`)
	term.enter("7")
	term.shows(`(?s)no step "7".*Which steps are done\?`)
	term.enter("1")
	term.shows(`(?s)Status: 1/2 tasks completed, next is Task 2: Login.*ready>`)

	term.enter("gatekeeper phase start One && gatekeeper phase start Two")
	term.shows(`"One" is active. Suspend it\?`)
	term.enter("y")
	term.shows(`(?s)Suspended One \(50% done\).*Started Two`)
}
