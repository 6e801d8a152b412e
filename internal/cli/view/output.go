// Package view draws gatekeeper's data in a terminal or a pipe. Everything that it prints passes
// through text.Clean first, so no agent or gate can send the terminal a control sequence.
package view

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"gatekeeper/internal/text"
)

// Output is standard output or standard error.
type Output struct {
	file *os.File
	// Terminal says that a person is reading, and styled that they accept colour and redrawing.
	Terminal bool
	styled   bool
}

// NewOutput looks at where a file leads.
func NewOutput(file *os.File) Output {
	terminal := term.IsTerminal(int(file.Fd()))
	return Output{
		file: file, Terminal: terminal, styled: terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb",
	}
}

// IsForeground reports whether file is a terminal that this process may read and redraw.
func IsForeground(file *os.File) bool {
	group, err := unix.IoctlGetInt(int(file.Fd()), unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}

type style int

// The styles, as SGR codes.
const (
	plain  style = 0
	bold   style = 1
	faint  style = 2
	red    style = 31
	green  style = 32
	yellow style = 33
	cyan   style = 36
)

// paint is the only way that text gets to a terminal.
func (o Output) paint(s style, untrusted string) string {
	clean := text.Clean(untrusted)
	if !o.styled || s == plain || clean == "" {
		return clean
	}
	return fmt.Sprintf("\x1b[%dm%s\x1b[0m", s, clean)
}

// write takes painted text. A reader that has gone away is not a reason to stop.
func (o Output) write(painted ...string) {
	for _, line := range painted {
		_, _ = o.file.WriteString(line + "\n")
	}
}

// Line prints text and a newline.
func (o Output) Line(s string) { o.write(o.paint(plain, s)) }

// Verbatim prints text exactly, unless a terminal would act on its control characters.
func (o Output) Verbatim(s string) {
	if o.Terminal {
		s = text.Clean(s)
	}
	_, _ = o.file.WriteString(s)
}

// Heading prints a line that stands out.
func (o Output) Heading(s string) { o.write(o.paint(bold, s)) }

// Warning prints a warning.
func (o Output) Warning(s string) { o.write(o.paint(yellow, "warning: "+s)) }

// Indented prints lines that belong to the one before.
func (o Output) Indented(lines ...string) { o.write(o.indent(plain, "  ", lines...)...) }

func (o Output) indent(s style, prefix string, lines ...string) []string {
	var painted []string
	for _, block := range lines {
		for line := range strings.SplitSeq(strings.TrimRight(block, "\n"), "\n") {
			painted = append(painted, strings.TrimRight(prefix+o.paint(s, line), " "))
		}
	}
	return painted
}

// Table prints rows in aligned columns.
func (o Output) Table(rows [][]string) {
	var widths []int
	for _, row := range rows {
		for i := range row {
			row[i] = text.Line(row[i], 200)
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], ansi.StringWidth(row[i]))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			if widths[i] > 0 {
				line.WriteString(cell + strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)+2))
			}
		}
		o.Line(strings.TrimRight(line.String(), " "))
	}
}

// JSON prints one indented document.
func (o Output) JSON(value any) error { return o.encode(value, "  ") }

// JSONLine prints a value on one line, as part of a stream.
func (o Output) JSONLine(value any) error { return o.encode(value, "") }

func (o Output) encode(value any, indent string) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	// JSON lets some control characters through as they are, and a terminal would obey them.
	var safe strings.Builder
	for _, r := range encoded.String() {
		if r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, err := o.file.WriteString(safe.String())
	return err
}
