package view

import (
	"fmt"

	"gatekeeper/internal/record"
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
		o.write(o.indent(faint, "  ", "not replayed, since the plan does not have it: "+command)...)
	}
	for _, finding := range c.Undeclared {
		o.write("  " + o.gateLine(record.GateFailed, finding))
	}
	switch p := c.Proof; {
	case p == nil:
	case !p.Same:
		o.write("  " + o.gateLine(record.GateFailed, fmt.Sprintf("it is %s, but the commit records it as %s",
			p.Now, p.Recorded)))
		o.write(o.indent(faint, "    | ", p.Details...)...)
	case p.Now == record.Proven:
		o.write("  " + o.gateLine(record.GatePassed, "it is proven"))
	case p.Now == record.Unproven:
		o.write(o.indent(yellow, "  ", "it is unproven, as the commit records")...)
	}
}
