package finding

import (
	"cmp"
	"slices"
	"strings"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// runnerState reads the test runners that print a line for each test: bun, nextest and CTest.
type runnerState struct {
	// file is the one whose tests bun is running. It prints a failure before the test's line.
	file string
	// failing is the test whose output nextest or CTest is printing, after the test's line.
	failing *record.Finding
	output  string
}

var (
	bunFile     = text.Pattern(`^(?:::group::)?(\S+[._](?:test|spec)\.[cm]?[jt]sx?):$`)
	bunResult   = text.Pattern(`^\((pass|fail|skip|todo)\) (.*?)(?: \[[\d.]+m?s\])?$`)
	bunError    = text.Pattern(`(?ms)^(?:error|\w*Error): .*`)
	nextestLine = text.Pattern(`^ +(?:TRY \d+ )?(PASS|LEAK|SKIP|FAIL|TIMEOUT|ABORT|SIG\w+) \[[ \d.s]+\] (?:\([ \d/─]+\) )?(\S+) +(\S+)$`)
	ctestLine   = text.Pattern(`^ *\d+/\d+ +Test +#\d+: (.+?) \.+ *(\S.*?) +[\d.]+ sec$`)
	// runnerBreak matches the lines that end a failing test's output.
	runnerBreak = text.Pattern(`^(?:────|------------$| +Start +\d+: |\d+% tests passed| +Cancell?ing)`)
	// panicText matches the place and the message of a Rust panic, which nextest indents.
	panicText = text.Pattern(`(?s)panicked at (\S+:\d+):\d+:\n(.*?)(?:\n *stack backtrace:|\n *note: |$)`)
)

func (p *Parser) runnerLine(line string) bool {
	r := &p.runner
	switch {
	case strings.HasSuffix(line, ":") && bunFile().MatchString(line):
		r.file, _ = p.locate(bunFile().FindStringSubmatch(line)[1])
		r.output = ""
	case r.file != "":
		p.bunLine(line)
	case strings.Contains(line, "] ") && nextestLine().MatchString(line):
		m := nextestLine().FindStringSubmatch(line)
		p.runnerResult(m[2], m[3], m[1] == "PASS" || m[1] == "LEAK", m[1] == "SKIP", m[1])
	case strings.HasSuffix(line, " sec") && ctestLine().MatchString(line):
		m := ctestLine().FindStringSubmatch(line)
		skipped := strings.Contains(m[2], "Disabled") || strings.Contains(m[2], "Skipped")
		p.runnerResult("", m[1], m[2] == "Passed", skipped, strings.Trim(strings.ReplaceAll(m[2], "***", " "), " :"))
	case r.failing == nil:
		return false
	case runnerBreak().MatchString(line):
		p.finishRunnerFailure()
	default:
		r.hold(line)
	}
	return true
}

func (r *runnerState) hold(line string) {
	if len(r.output) > 2*maxHeld {
		r.output = r.output[maxHeld:]
	}
	r.output += line + "\n"
}

func (p *Parser) runnerResult(suite, name string, passed, skipped bool, verdict string) {
	p.finishRunnerFailure()
	id := record.NewTestID(suite, name)
	switch {
	case passed:
		p.forgetFailure(id) // nextest can try a test again.
		p.setTest(suite, name, record.TestPassed)
	case skipped:
		p.setTest(suite, name, record.TestSkipped)
	case p.Tests[id] != record.TestFailed: // Its summary repeats each failure.
		p.setTest(suite, name, record.TestFailed)
		p.runner.failing = &record.Finding{Kind: record.FindingTest, Suite: suite, Test: name, Message: verdict}
	}
}

func (p *Parser) forgetFailure(id record.TestID) {
	if p.Tests[id] == record.TestFailed {
		delete(p.Tests, id)
		p.Findings = slices.DeleteFunc(p.Findings, func(f record.Finding) bool { return f.TestID() == id })
	}
}

func (p *Parser) finishRunnerFailure() {
	f, output := p.runner.failing, p.runner.output
	p.runner.failing, p.runner.output = nil, ""
	if f == nil {
		return
	}
	place := output
	if m := panicText().FindStringSubmatch(output); m != nil {
		place, output = m[1], m[2]
	}
	f.File, f.Line = p.firstPlace(place)
	f.Message = cmp.Or(strings.TrimSpace(output), f.Message)
	p.add(*f)
}

func (p *Parser) bunLine(line string) {
	r := &p.runner
	m := bunResult().FindStringSubmatch(line)
	switch {
	case m != nil && m[1] == "fail":
		p.setTest(r.file, m[2], record.TestFailed)
		message := cmp.Or(beforeStack(bunError().FindString(r.output)), "failed")
		p.add(record.Finding{
			Kind: record.FindingTest, File: r.file, Line: p.lineIn(r.file, r.output),
			Suite: r.file, Test: m[2], Message: message,
		})
	case m != nil && m[1] == "pass":
		p.setTest(r.file, m[2], record.TestPassed)
	case m != nil:
		p.setTest(r.file, m[2], record.TestSkipped)
	case strings.HasPrefix(line, "-----") && strings.Contains(r.output, "# Unhandled error") &&
		bunError().MatchString(r.output):
		p.addCrashedFile(r.file, bunError().FindString(r.output))
	case bunSummary().MatchString(line):
		r.file = ""
	default:
		r.hold(line)
		return
	}
	r.output = ""
}

// bunSummary matches the start of its closing lists, which repeat tests without their files.
var bunSummary = text.Pattern(`^(?:\d+ tests? (?:skipped|todo|failed):| *\d+ pass)$`)
