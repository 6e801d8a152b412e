package view

import (
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// Bar shows how far a piece of work has come, once it has taken long enough to notice. Where it
// cannot redraw, it prints a line now and then.
type Bar struct {
	out   Output
	label string
	due   time.Time
	drawn bool
}

// NewBar starts the clock.
func NewBar(out Output, label string) *Bar {
	b := &Bar{out: out, label: label}
	b.due = time.Now().Add(b.interval())
	return b
}

func (b *Bar) interval() time.Duration {
	if b.out.styled {
		return 100 * time.Millisecond
	}
	return 5 * time.Second
}

// Files takes progress as a number of files.
func (b *Bar) Files(done, total int) { b.show(done, total, 1, "files") }

// Bytes takes progress as a number of bytes.
func (b *Bar) Bytes(done, total int) { b.show(done, total, 1e6, "MB") }

func (b *Bar) show(done, total, unit int, units string) {
	const cells = 24
	if time.Now().Before(b.due) {
		return
	}
	b.due = time.Now().Add(b.interval())
	count := fmt.Sprintf("%d of %d %s", (done+unit/2)/unit, (total+unit/2)/unit, units)
	if !b.out.styled {
		b.out.Line(b.label + ": " + count)
		return
	}
	full := cells * done / total
	line := b.label + " " + b.out.paint(cyan, strings.Repeat("█", full)) +
		b.out.paint(faint, strings.Repeat("░", cells-full)) + " " + count
	if width, _, err := term.GetSize(int(b.out.file.Fd())); err == nil && width > 0 {
		line = ansi.Truncate(line, width-1, "")
	}
	_, _ = b.out.file.WriteString("\r" + line + ansi.EraseLineRight)
	b.drawn = true
}

// Clear takes the bar away.
func (b *Bar) Clear() {
	if b.drawn {
		_, _ = b.out.file.WriteString("\r" + ansi.EraseLineRight)
	}
}
