package finding

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

type rustState struct {
	// suite is the test binary that is running.
	suite string
	// failing is the test whose captured output is being read, into message.
	failing, message string
	// pending is a plain diagnostic whose location comes on the next line.
	pending     string
	pendingKind record.FindingKind
	seen        map[string]bool
}

type rustDiagnostic struct {
	Level, Message, Rendered string
	Code                     struct{ Code string }
	Spans                    []struct {
		File        string `json:"file_name"`
		Line        int    `json:"line_start"`
		Column      int    `json:"column_start"`
		Primary     bool   `json:"is_primary"`
		Label       string
		Replacement string `json:"suggested_replacement"`
	}
	Children []rustDiagnostic
}

// cargoMessage reads a line of cargo's --message-format=json.
func (p *Parser) cargoMessage(line []byte) (string, bool) {
	var e struct {
		Reason  string
		Message rustDiagnostic
	}
	if json.Unmarshal(line, &e) != nil || !strings.HasPrefix(e.Reason, "compiler-") &&
		!strings.HasPrefix(e.Reason, "build-") {
		return "", false
	}
	d := e.Message
	// A library is compiled once as itself and once for its tests, with the same complaints.
	if p.rust.seen[d.Rendered] {
		return "", true
	}
	if p.rust.seen == nil || len(p.rust.seen) > maxFindings {
		p.rust.seen = map[string]bool{}
	}
	p.rust.seen[d.Rendered] = true
	for _, span := range d.Spans {
		if !span.Primary || d.Level != "error" {
			continue
		}
		message := withRule(d.Message, d.Code.Code) + "\n" + span.Label
		f := record.Finding{Kind: record.FindingBuild, Line: span.Line, Column: span.Column, Message: message}
		if d.Code.Code != "" && !strings.HasPrefix(d.Code.Code, "E") {
			f.Kind = record.FindingLint
		}
		f.File, _ = p.locate(span.File)
		if i := slices.IndexFunc(d.Children, func(c rustDiagnostic) bool { return c.Level == "help" && len(c.Spans) > 0 }); i >= 0 {
			f.Suggestion = strings.TrimSuffix(d.Children[i].Message+": "+d.Children[i].Spans[0].Replacement, ": ")
		}
		p.add(f)
		break
	}
	return d.Rendered, true
}

var (
	rustSuite    = regexp.MustCompile(`^ +(?:Running (?:unittests )?(\S+) \(.*?([\w-]+)-[0-9a-f]{16}\S*\)|(Doc-tests \S+))$`)
	rustTest     = regexp.MustCompile(`^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)`)
	rustCaptured = regexp.MustCompile(`^---- (.+) stdout ----$`)
	rustPanic    = regexp.MustCompile(`(?m)^thread .* panicked at (\S+?):(\d+):\d+:$`)
	rustError    = regexp.MustCompile(`^error(?:\[(E\d+)\])?: (.*)$`)
	ruffError    = regexp.MustCompile(`^([A-Z]+\d+) (?:\[\*\] )?(.*)$`)
	rustArrow    = regexp.MustCompile(`^ *--> (\S+?):(\d+):(\d+)$`)
	docTestLine  = regexp.MustCompile(` \(line \d+\)`)
)

// rustLine reads the test harness, which has no stable machine format, and plain diagnostics.
func (p *Parser) rustLine(line string) bool {
	r := &p.rust
	pending := r.pending
	r.pending = ""
	switch {
	case strings.HasPrefix(line, "---- ") && rustCaptured.MatchString(line):
		p.finishRustFailure()
		r.failing = docTestLine.ReplaceAllString(rustCaptured.FindStringSubmatch(line)[1], "")
	case r.failing != "" && line == "failures:":
		p.finishRustFailure()
	case r.failing != "":
		if len(r.message) < maxHeld && !strings.HasPrefix(line, "note: run with") {
			r.message += line + "\n"
		}
	case strings.HasPrefix(line, "test ") && rustTest.MatchString(line):
		m := rustTest.FindStringSubmatch(line)
		name := docTestLine.ReplaceAllString(m[1], "")
		status := map[string]record.TestStatus{
			"ok": record.TestPassed, "FAILED": record.TestFailed, "ignored": record.TestSkipped,
		}[m[2]]
		if p.setTest(r.suite, name, status); status == record.TestFailed {
			p.add(record.Finding{Kind: record.FindingTest, Suite: r.suite, Test: name, Message: "failed"})
		}
	case strings.HasPrefix(line, " ") && rustSuite.MatchString(line):
		m := rustSuite.FindStringSubmatch(line)
		r.suite = cmp.Or(m[3], m[2]+" "+m[1])
	case pending != "" && rustArrow.MatchString(line):
		m := rustArrow.FindStringSubmatch(line)
		if pending == Unformatted {
			return p.addUnformatted(m[1])
		}
		return p.locatedLine(m[1:4], pending, r.pendingKind)
	default:
		if m := rustError.FindStringSubmatch(line); m != nil {
			r.pending, r.pendingKind = withRule(m[2], m[1]), record.FindingBuild
		} else if m := ruffError.FindStringSubmatch(line); m != nil { // ruff's plain output is modelled on Rust's.
			r.pending, r.pendingKind = withRule(m[2], m[1]), record.FindingLint
		} else if strings.HasPrefix(line, "unformatted: ") {
			r.pending = Unformatted
		}
		return false
	}
	return true
}

func (p *Parser) finishRustFailure() {
	r := &p.rust
	i := slices.IndexFunc(p.Findings, func(f record.Finding) bool { return f.Suite == r.suite && f.Test == r.failing })
	if r.failing != "" && i >= 0 {
		f := &p.Findings[i]
		if m := rustPanic.FindStringSubmatch(r.message); m != nil {
			f.File, _ = p.locate(m[1])
			f.Line = number(m[2])
		}
		f.Message = text.Ends(strings.TrimSpace(rustPanic.ReplaceAllString(r.message, "")), maxMessage)
	}
	r.failing, r.message = "", ""
}
