package finding

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"io"
	"slices"
	"strings"

	"gatekeeper/internal/record"
)

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

type junitCase struct {
	Class    string         `xml:"classname,attr"`
	Name     string         `xml:"name,attr"`
	File     string         `xml:"file,attr"`
	Line     int            `xml:"line,attr"`
	Failures []junitProblem `xml:"failure"`
	Errors   []junitProblem `xml:"error"`
	Skipped  *struct{}      `xml:"skipped"`
}

// junit takes the test cases from wherever they are, since dialects nest their suites differently.
func (p *Parser) junit(data []byte) {
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	var cases []junitCase
	for {
		token, err := decoder.Token()
		if err != nil {
			break
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "testcase" {
			var c junitCase
			if decoder.DecodeElement(&c, &start) == nil {
				cases = append(cases, c)
			}
		}
	}
	first := len(p.Findings)
	for _, c := range cases {
		p.junitCase(c)
	}
	// The output's own lines about these failures say less, and name the tests another way.
	reported := slices.Clone(p.Findings[first:])
	p.Findings = append(slices.DeleteFunc(p.Findings[:first], func(f record.Finding) bool {
		return (f.Kind == record.FindingOther || f.Kind == record.FindingTest && p.Tests[f.TestID()] == "") &&
			slices.ContainsFunc(reported, func(r record.Finding) bool {
				return r.File == f.File || f.Kind == record.FindingOther
			})
	}), reported...)
}

func (p *Parser) junitCase(c junitCase) {
	problems := slices.Concat(c.Failures, c.Errors)
	if len(problems) == 0 {
		if c.Skipped != nil {
			p.setTest(c.Class, c.Name, record.TestSkipped)
		} else {
			p.setTest(c.Class, c.Name, record.TestPassed)
		}
		return
	}
	problem := problems[0]
	f := record.Finding{
		Kind:    record.FindingTest,
		Suite:   c.Class,
		Test:    c.Name,
		Line:    c.Line,
		Message: cmp.Or(problem.Message, problem.Text, "failed"),
	}
	if c.File != "" {
		f.File, _ = p.locate(c.File)
	}
	for _, m := range placeInReport.FindAllStringSubmatch(problem.Text, 50) {
		if file, found := p.locate(m[1]); found && (f.File == "" || f.File == file) {
			f.File, f.Line = file, number(m[2])
			break
		}
	}
	if problem.Message == "collection failure" { // pytest could not import the file.
		f.Kind, f.Test, f.Suite = record.FindingBuild, "", c.Name
		lines := strings.Split(strings.TrimSpace(problem.Text), "\n")
		f.Message = strings.TrimSpace(strings.TrimPrefix(lines[len(lines)-1], "E "))
	} else {
		p.setTest(c.Class, c.Name, record.TestFailed)
	}
	p.add(f)
}
