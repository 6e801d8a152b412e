package finding

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// tapState reads the Test Anything Protocol, as node --test, tape, node-tap and bats write it.
type tapState struct {
	// begun says that a version or a plan was seen. Without one, a line that starts with "ok" is not TAP.
	begun bool
	// versioned says that it was a version, which bats does not write.
	versioned bool
	// group is the test that tape last named. Its results are that test's assertions.
	group string
	// open are the subtests that have started and not ended, outermost first.
	open []tapSubtest
	// comments are those since the last result. tape names a test in one, and node reports a crash in them.
	comments []string
	// last is the latest result, which is kept until its diagnostics have been read.
	last *tapResult
}

type tapSubtest struct {
	indent int
	name   string
}

type tapResult struct {
	name     string
	status   record.TestStatus
	comments []string
	// diagnostics is the YAML block after the result, and remarks are comments that follow it at once.
	diagnostics, remarks string
	// blockEnd is the line that will close the YAML block, while that is being read.
	blockEnd string
}

var (
	tapStart     = text.Pattern(`^(?:TAP version \d+|1\.\.\d+)$`)
	tapVerdict   = text.Pattern(`^(ok|not ok) \d+( -)? ?(.*)$`)
	tapDirective = text.Pattern(`(?i)(?:^| )# *(skip|todo|time=).*$`)
	tapEscapes   = strings.NewReplacer(`\#`, "#", `\\`, `\`)
)

func (p *Parser) tapLine(line string) bool {
	t := &p.tap
	if !t.begun {
		t.begun, t.versioned = tapStart().MatchString(line), strings.HasPrefix(line, "TAP version")
		return t.begun
	}
	content := strings.TrimLeft(line, " ")
	indent := len(line) - len(content)
	switch {
	case t.last != nil && t.last.blockEnd != "":
		t.last.readDiagnostics(line)
	case t.last != nil && content == "---":
		t.last.blockEnd = line[:indent] + "..."
	case strings.HasPrefix(content, "# Subtest: "):
		p.finishTAPResult()
		t.closeSubtests(indent)
		t.open = append(t.open, tapSubtest{indent, tapEscapes.Replace(strings.TrimPrefix(content, "# Subtest: "))})
	case strings.HasPrefix(content, "#"):
		t.comment(strings.TrimPrefix(content[1:], " "))
	case tapVerdict().MatchString(content):
		p.finishTAPResult()
		t.result(indent, tapVerdict().FindStringSubmatch(content))
	case tapStart().MatchString(content):
		p.finishTAPResult()
	default:
		return false
	}
	return true
}

func (r *tapResult) readDiagnostics(line string) {
	if line == r.blockEnd {
		r.blockEnd = ""
	} else if len(r.diagnostics) < maxHeld {
		r.diagnostics += line + "\n"
	}
}

func (t *tapState) comment(comment string) {
	const most = 200
	if len(t.comments) < most {
		t.comments = append(t.comments, comment)
	}
	if t.last != nil && len(t.last.remarks) < maxMessage {
		t.last.remarks += comment + "\n"
	}
}

func (t *tapState) closeSubtests(indent int) {
	t.open = slices.DeleteFunc(t.open, func(s tapSubtest) bool { return s.indent >= indent })
}

func (t *tapState) result(indent int, verdict []string) {
	t.closeSubtests(indent)
	title := verdict[3]
	if isAssertion := t.versioned && verdict[2] == ""; isAssertion {
		if len(t.comments) > 0 {
			t.group = t.comments[len(t.comments)-1]
		}
		title = cmp.Or(t.group, title)
	}
	status := record.TestPassed
	if verdict[1] == "not ok" {
		status = record.TestFailed
	}
	if m := tapDirective().FindStringSubmatch(title); m != nil && m[1] != "time=" {
		status = record.TestSkipped
	}
	var names []string
	for _, parent := range t.open {
		names = append(names, parent.name)
	}
	names = append(names, tapEscapes.Replace(tapDirective().ReplaceAllString(title, "")))
	t.last = &tapResult{name: strings.Join(names, " > "), status: status, comments: t.comments}
	t.comments = nil
}

// tapDiagnostics are the keys that node, tape and node-tap use between them.
type tapDiagnostics struct {
	Type, Location, Error, Message, Operator, Stack string
	FailureType                                     string `yaml:"failureType"`
	Expected, Actual                                yaml.Node
}

func (p *Parser) finishTAPResult() {
	r := p.tap.last
	if r == nil {
		return
	}
	p.tap.last = nil
	var d tapDiagnostics
	_ = yaml.Unmarshal([]byte(r.diagnostics), &d) // What is not YAML is shown as it is.
	if d.FailureType == "subtestsFailed" && d.Type != "suite" {
		p.setTest("", r.name, record.TestFailed)
	}
	if d.FailureType == "subtestsFailed" || d.Type == "suite" && r.status != record.TestFailed {
		return
	}
	// node reports a file as a test when it has no tests, or when it crashes.
	if file, isFile := p.locate(r.name); isFile {
		if r.status == record.TestFailed {
			p.addCrashedFile(file, strings.Join(r.comments, "\n"))
		}
		return
	}
	p.setTest("", r.name, r.status)
	if r.status == record.TestFailed {
		f := record.Finding{Kind: record.FindingTest, Test: r.name, Message: r.message(d)}
		f.File, f.Line = p.failurePlace(d.Location, cmp.Or(d.Stack, r.diagnostics, r.remarks))
		p.add(f)
	}
}

func (r *tapResult) message(d tapDiagnostics) string {
	if d.Error == "" && d.Operator != "" && d.Expected.Value+d.Actual.Value != "" {
		return d.Operator + ": expected " + d.Expected.Value + ", got " + d.Actual.Value
	}
	return cmp.Or(d.Error, d.Message, stackFrame.ReplaceAllString(r.diagnostics, ""), r.remarks, "failed")
}
