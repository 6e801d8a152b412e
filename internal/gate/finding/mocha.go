package finding

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"gatekeeper/internal/record"
)

type mochaTest struct {
	Title, FullTitle, File string
	Err                    struct{ Message, Stack string }
}

// name sets a test's title apart from those of its suites, as Jest's names are.
func (t mochaTest) name() string {
	suites := strings.TrimSpace(strings.TrimSuffix(t.FullTitle, t.Title))
	if suites == "" {
		return t.Title
	}
	return suites + " > " + t.Title
}

// mocha reads the report of mocha's json reporter, and returns what its usual reporter would have said.
func (p *Parser) mocha(data []byte) (readable string) {
	var report struct {
		Stats                     *struct{ Suites int }
		Passes, Pending, Failures []mochaTest
	}
	_ = json.Unmarshal(data, &report) // Another tool's JSON has none of these fields.
	if report.Stats == nil || report.Passes == nil {
		return ""
	}
	list := func(tests []mochaTest, status record.TestStatus) {
		for _, test := range tests {
			file, _ := p.locate(test.File)
			p.setTest(file, test.name(), status)
		}
	}
	list(report.Passes, record.TestPassed)
	list(report.Pending, record.TestSkipped)
	list(report.Failures, record.TestFailed)
	readable = fmt.Sprintf("%d passing, %d pending, %d failing\n",
		len(report.Passes), len(report.Pending), len(report.Failures))
	for _, test := range report.Failures {
		file, _ := p.locate(test.File)
		p.add(record.Finding{
			Kind: record.FindingTest, File: file, Line: p.lineIn(file, test.Err.Stack),
			Suite: file, Test: test.name(), Message: cmp.Or(test.Err.Message, "failed"),
		})
		readable += "\n" + test.name() + "\n" + cmp.Or(test.Err.Stack, test.Err.Message) + "\n"
	}
	return readable
}
