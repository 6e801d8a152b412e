package finding

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// The lines that are kept around one that tells of a failure, and at each end of the output.
const linesBefore, linesAfter, linesAtEnds = 2, 20, 10

// failureWords matches, in lower case, a line on which the account of a failure may start.
var failureWords = text.Pattern(`\b(?:\w*error|failed|failures?|fail|fatal|panic\w*|traceback|exception|not ok)\b|^e  |^_{3,} |[✖×●]`)

// Explain cuts a red gate's output down to about limit bytes. It keeps the passages about the findings,
// then those about any failure, and then as much of the two ends as fits.
func Explain(output string, findings []record.Finding, limit int) string {
	if len(output) <= limit {
		return output
	}
	e := newExcerpt(output, limit)
	e.keep(len(e.lines)-linesAtEnds, len(e.lines))
	e.keep(0, linesAtEnds)
	e.keepAround(mentions(findings))
	e.keepAround(func(line string) bool { return failureWords().MatchString(strings.ToLower(line)) })
	for i := 0; i < len(e.lines)/2 && e.room > 0; i++ {
		e.keep(len(e.lines)-i-1, len(e.lines)-i)
		e.keep(i, i+1)
	}
	return e.String()
}

// About returns only the passages of an output that are about some findings, in about limit bytes.
func About(output string, findings []record.Finding, limit int) string {
	e := newExcerpt(output, limit)
	e.keepAround(mentions(findings))
	if !slices.Contains(e.kept, true) {
		return ""
	}
	return e.String()
}

func mentions(findings []record.Finding) func(line string) bool {
	var marks []string
	for _, f := range findings[:min(len(findings), 20)] {
		switch parts := strings.Split(f.Test, " > "); {
		case f.Test != "":
			marks = append(marks, parts[len(parts)-1])
		case f.Line > 0:
			marks = append(marks, fmt.Sprintf("%s:%d:", path.Base(f.File), f.Line), fmt.Sprintf("%s(%d,", path.Base(f.File), f.Line))
		case f.File != "":
			marks = append(marks, path.Base(f.File))
		}
	}
	return func(line string) bool {
		return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(line, mark) })
	}
}

// excerpt is a choice of an output's lines.
type excerpt struct {
	lines []string
	kept  []bool
	// room is how many more bytes may be kept.
	room int
}

func newExcerpt(output string, limit int) *excerpt {
	lines := strings.Split(strings.TrimSuffix(output, "\n"), "\n")
	for i, line := range lines {
		lines[i] = text.Ends(line, limit/40)
	}
	return &excerpt{lines: lines, kept: make([]bool, len(lines)), room: limit}
}

func (e *excerpt) keep(from, to int) {
	for i := max(from, 0); i < min(to, len(e.lines)) && e.room > 0; i++ {
		if !e.kept[i] {
			e.kept[i] = true
			e.room -= len(e.lines[i]) + 1
		}
	}
}

func (e *excerpt) keepAround(matches func(line string) bool) {
	for i := 0; i < len(e.lines) && e.room > 0; i++ {
		if matches(e.lines[i]) {
			e.keep(i-linesBefore, i+linesAfter+1)
		}
	}
}

func (e *excerpt) String() string {
	var out strings.Builder
	for i, line := range e.lines {
		if e.kept[i] {
			out.WriteString(line + "\n")
		} else if i == 0 || e.kept[i-1] {
			out.WriteString("[… lines left out …]\n")
		}
	}
	return out.String()
}
