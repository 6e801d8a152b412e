package view

import (
	"fmt"

	"gatekeeper/internal/doctor"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// Event prints an event as plain lines.
func (o Output) Event(e record.Event) { o.write(o.eventLines(e)...) }

// TimedEvent prints an event with the time that it happened.
func (o Output) TimedEvent(e record.Event) {
	stamp := o.paint(faint, e.Time.Local().Format("15:04:05 "))
	for _, line := range o.eventLines(e) {
		o.write(stamp + line)
		stamp = "         "
	}
}

// eventLines marks every line of an agent's or a gate's text, so that none can pass for gatekeeper's own.
func (o Output) eventLines(e record.Event) []string {
	switch e.Kind {
	case record.EventRunStarted, record.EventAttemptStarted, record.EventStepRevised:
		return append([]string{o.paint(bold, text.Line(e.Text, 500))}, o.indent(plain, "  ", e.Details...)...)
	case record.EventAgentText:
		return o.indent(faint, "  | ", e.Text)
	case record.EventToolCall:
		return o.indent(faint, "  > ", text.Line(e.Text, 200))
	case record.EventContextRequest:
		return o.indent(faint, "  ? ", text.Line(e.Text, 300))
	case record.EventToolRefused:
		return o.indent(yellow, "  ! ", "refused: "+text.Line(e.Text, 200))
	case record.EventGateStarted:
		return nil
	case record.EventGateFinished:
		return append([]string{"  " + o.gateLine(record.GateStatus(e.Status), e.Text)}, o.indent(faint, "    | ", e.Details...)...)
	case record.EventAttemptFinished, record.EventRunWaiting:
		return o.indent(yellow, "  ", text.Line(e.Text, 1000))
	case record.EventStepSettled:
		return o.indent(green, "  ", e.Text)
	case record.EventWarning:
		return []string{o.paint(yellow, "warning: "+text.Line(e.Text, 2000))}
	case record.EventRunStopped:
		return append([]string{o.paint(styleOf(record.RunState(e.Status)), text.Line(e.Text, 4000))},
			o.indent(plain, "", e.Details...)...)
	default:
		return []string{o.paint(plain, text.Line(e.Text, 2000))}
	}
}

func styleOf(state record.RunState) style {
	switch state {
	case record.RunCompleted:
		return green
	case record.RunFailed:
		return red
	case record.RunPaused, record.RunCancelled:
		return yellow
	default:
		return cyan
	}
}

func (o Output) gateLine(status record.GateStatus, line string) string {
	switch line = text.Line(line, 300); {
	case status.Red():
		return o.paint(red, "✗ "+line)
	case status == record.GateEmpty, status == record.GateSkipped:
		return o.paint(faint, "- "+line)
	}
	return o.paint(green, "✓ ") + o.paint(plain, line)
}

// Gate prints the result of a gate that was run by hand.
func (o Output) Gate(r record.GateResult) {
	line := fmt.Sprintf("%s %s (%s)", r.Name, r.Status.Phrase(), text.Duration(r.Duration))
	if r.Run != r.Name {
		line += ": " + r.Run
	}
	o.write(o.gateLine(r.Status, line))
	if r.Output != "" {
		o.write(o.indent(plain, "  | ", r.Output)...)
	}
	if r.Fix != "" {
		o.Indented("To fix it, " + r.Fix + ".")
	}
}

// Check prints one of the doctor's findings.
func (o Output) Check(c doctor.Check) {
	mark := map[doctor.Level]string{doctor.OK: o.paint(green, "✓"), doctor.Warn: o.paint(yellow,
		"!"), doctor.Fail: o.paint(red, "✗")}[c.Level]
	o.write(fmt.Sprintf("%s %-9s%s", mark, c.Name, o.paint(plain, text.Line(c.Detail, 1000))))
	if c.Fix != "" {
		o.write(o.indent(plain, "           ", "fix: "+c.Fix)...)
	}
}
