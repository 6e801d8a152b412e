package finding

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// Report reads a file that a gate wrote: JUnit XML, TRX, or the JSON of Jest, Vitest, mocha, RSpec or ESLint.
// It returns the findings that the gate's own output will not have shown.
func (p *Parser) Report(data []byte) (readable string) {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff")))
	switch {
	case bytes.Contains(data[:min(len(data), 200)], []byte("<TestRun ")):
		p.trx(data)
	case bytes.HasPrefix(data, []byte("<")):
		p.junit(data)
	case bytes.HasPrefix(data, []byte("{")):
		p.jest(data)
		p.rspec(data)
		readable = p.mocha(data)
	case bytes.HasPrefix(data, []byte("[")):
		first := len(p.Findings)
		p.eslint(data)
		shown := p.Findings[first:]
		if p.WarningsFail {
			shown = slices.Concat(shown, p.warnings)
		}
		for _, f := range shown {
			readable += f.String() + "\n"
		}
	}
	return readable
}

// ruffMessage reads a line of ruff's json-lines format.
func (p *Parser) ruffMessage(line []byte) (string, bool) {
	var e struct {
		Code, Filename, Message string
		Location                struct{ Row, Column int }
		Fix                     struct{ Message string }
	}
	if json.Unmarshal(line, &e) != nil || e.Filename == "" || e.Location.Row == 0 {
		return "", false
	}
	f := record.Finding{
		Kind: record.FindingLint, Line: e.Location.Row, Column: e.Location.Column,
		Message: withRule(e.Message, e.Code), Suggestion: e.Fix.Message,
	}
	f.File, _ = p.locate(e.Filename)
	p.add(f)
	return f.String() + "\n", true
}

func (p *Parser) eslint(data []byte) {
	var files []struct {
		FilePath string
		Messages []struct {
			RuleID, Message        string
			Line, Column, Severity int
			Fatal                  bool
			Suggestions            []struct{ Desc string }
		}
	}
	_ = json.Unmarshal(data, &files) // Another tool's JSON has none of these fields.
	for _, file := range files {
		for _, m := range file.Messages {
			f := record.Finding{Kind: record.FindingLint, Line: m.Line, Column: m.Column, Message: withRule(m.Message, m.RuleID)}
			if f.File, _ = p.locate(file.FilePath); m.Fatal {
				f.Kind = record.FindingBuild
			}
			if len(m.Suggestions) > 0 {
				f.Suggestion = m.Suggestions[0].Desc
			}
			if m.Severity == 1 {
				p.addWarning(f)
			} else {
				p.add(f)
			}
		}
	}
}

var (
	stackFrame    = regexp.MustCompile(`(?m)^\s+at .*\n?`)
	jestStatuses  = map[string]record.TestStatus{"passed": record.TestPassed, "failed": record.TestFailed}
	placeInReport = regexp.MustCompile(`([^\s:()"']+\.\w+):(\d+)`)
)

func (p *Parser) jest(data []byte) {
	var report struct {
		TestResults []struct {
			Name, Status, Message string
			AssertionResults      []struct {
				AncestorTitles, FailureMessages []string
				Title, Status                   string
			}
		}
	}
	_ = json.Unmarshal(data, &report) // Another tool's JSON has none of these fields.
	for _, suite := range report.TestResults {
		file, _ := p.locate(suite.Name)
		explained := false
		for _, test := range suite.AssertionResults {
			name := strings.Join(append(test.AncestorTitles, test.Title), " > ")
			p.setTest(file, name, cmp.Or(jestStatuses[test.Status], record.TestSkipped))
			if test.Status == "failed" {
				message := text.Clean(strings.Join(test.FailureMessages, "\n"))
				p.add(record.Finding{
					Kind:    record.FindingTest,
					File:    file,
					Line:    p.lineIn(file, message),
					Suite:   file,
					Test:    name,
					Message: stackFrame.ReplaceAllString(message, ""),
				})
				explained = true
			}
		}
		if suite.Status == "failed" && !explained {
			message := strings.TrimPrefix(strings.TrimSpace(text.Clean(suite.Message)), "● Test suite failed to run")
			p.add(record.Finding{
				Kind:    record.FindingBuild,
				File:    file,
				Line:    p.lineIn(file, message),
				Suite:   file,
				Message: stackFrame.ReplaceAllString(message, ""),
			})
		}
	}
}

// lineIn returns the first line of a file that a stack trace names.
func (p *Parser) lineIn(file, trace string) int {
	places := placeInReport.FindAllStringSubmatch(trace, 50)
	if i := slices.IndexFunc(places, func(m []string) bool { found, _ := p.locate(m[1]); return found == file }); i >= 0 {
		return number(places[i][2])
	}
	return 0
}
