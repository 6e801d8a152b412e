package view

import (
	"fmt"

	"golang.org/x/term"

	"gatekeeper/internal/record"
	"gatekeeper/internal/summary"
)

// Progress shows a run's events as they happen: as a live step list on a terminal, and otherwise
// as plain lines or JSON.
type Progress struct {
	out, err Output
	json     bool
	status   func(runID string) (summary.Status, error)
	live     *live
}

// NewProgress returns a Progress that asks status where a run stands.
func NewProgress(out, err Output, json bool, status func(runID string) (summary.Status, error)) *Progress {
	return &Progress{out: out, err: err, json: json, status: status}
}

// Show takes the run's next event.
func (p *Progress) Show(runID string, e record.Event) {
	if p.json {
		_ = p.out.JSONLine(e)
		return
	}
	if p.live == nil && (e.Kind == record.EventAttemptStarted || e.Kind == record.EventGateStarted) && p.canRedraw() {
		p.live = startLive(p.out)
	}
	if p.live != nil {
		p.showLive(runID, e)
	}
	switch {
	case e.Kind == record.EventRunStopped:
		p.Close()
		p.end(runID, e)
	case e.Kind == record.EventWarning && (p.live == nil || !p.err.Terminal):
		p.err.Event(e)
	case p.live == nil:
		p.out.Event(e)
	}
}

func (p *Progress) canRedraw() bool {
	width, height, err := term.GetSize(int(p.out.file.Fd()))
	return p.out.styled && err == nil && width >= 20 && height >= 6
}

func (p *Progress) showLive(runID string, e record.Event) {
	update := liveUpdate{event: e}
	if e.Kind != record.EventAgentText && e.Kind != record.EventToolCall {
		if status, err := p.status(runID); err == nil {
			update.status = &status
		}
	}
	p.live.send(update)
	// What the list will not go on showing stays in the scrollback above it.
	switch e.Kind {
	case record.EventNotice, record.EventWarning, record.EventToolRefused:
		p.live.print(p.out.eventLines(e))
	case record.EventGateFinished:
		if e.Step == 0 || record.GateStatus(e.Status).Red() {
			p.live.print(p.out.eventLines(e))
		}
	case record.EventAttemptFinished:
		e.Text = fmt.Sprintf("Step %d: %s", e.Step, e.Text)
		p.live.print(p.out.eventLines(e))
	default:
	}
}

func (p *Progress) end(runID string, e record.Event) {
	status, err := p.status(runID)
	if err != nil {
		p.err.Event(e)
		return
	}
	p.out.Line("")
	if status.State != record.RunCompleted {
		p.out.Line(status.Totals() + ".")
		p.out.proofTally(status)
		p.err.Event(e)
		return
	}
	p.out.write(p.out.paint(green, "Plan complete: "+status.Totals()+"."))
	p.out.proofTally(status)
	if status.Target != "" && status.Merged == "" && status.PullRequest == "" {
		p.out.Line("The work is on the branch " + status.Branch + ", ready to merge into " + status.Target + ".")
	}
}

// Close ends the live list, if there is one. A later event may start another.
func (p *Progress) Close() {
	if p.live != nil {
		p.live.stop()
		p.live = nil
	}
}
