package finding

import (
	"cmp"
	"encoding/json"
	"strings"

	"gatekeeper/internal/record"
)

var rspecStatuses = map[string]record.TestStatus{"passed": record.TestPassed, "failed": record.TestFailed}

// rspec reads the report of RSpec's json formatter.
func (p *Parser) rspec(data []byte) {
	var report struct {
		Messages []string
		Examples []struct {
			Description, Status string
			Full                string `json:"full_description"`
			File                string `json:"file_path"`
			Line                int    `json:"line_number"`
			Exception           struct {
				Message   string
				Backtrace []string
			}
		}
	}
	_ = json.Unmarshal(data, &report) // Another tool's JSON has none of these fields.
	for _, example := range report.Examples {
		file, _ := p.locate(example.File)
		name := mochaTest{Title: example.Description, FullTitle: example.Full}.name()
		p.setTest(file, name, cmp.Or(rspecStatuses[example.Status], record.TestSkipped))
		if example.Status == "failed" {
			line := cmp.Or(p.lineIn(file, strings.Join(example.Exception.Backtrace, "\n")), example.Line)
			p.add(record.Finding{
				Kind: record.FindingTest, File: file, Line: line, Suite: file, Test: name, Message: example.Exception.Message,
			})
		}
	}
	for _, message := range report.Messages {
		if strings.Contains(message, "An error occurred") {
			file, line := p.firstPlace(message)
			_, cause, _ := strings.Cut(message, "Failure/Error: ")
			p.add(record.Finding{
				Kind: record.FindingBuild, File: file, Line: line, Suite: file, Message: cmp.Or(cause, message),
			})
		}
	}
}
