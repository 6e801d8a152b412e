package view

import (
	"fmt"

	"gatekeeper/internal/text"
	"gatekeeper/internal/verify"
)

// Replayed prints what a commit's gates do when they run again.
func (o Output) Replayed(c verify.Commit) {
	o.write(o.paint(bold, text.ShortCommit(c.ID)+" "+text.Line(c.Subject, 200)))
	if len(c.Gates) == 0 {
		o.write(o.indent(yellow, "  ", "it records no gate")...)
	}
	for _, g := range c.Gates {
		line := g.Name + " " + g.Now.Phrase()
		if !g.Same {
			line += fmt.Sprintf(", but the commit records it as %s", g.Recorded)
		}
		o.write("  " + o.gateLine(g.Now, line))
		o.write(o.indent(faint, "    | ", g.Details...)...)
	}
	for _, command := range c.NotReplayed {
		o.write(o.indent(faint, "  ", "not replayed, since it is the plan's: "+command)...)
	}
}
