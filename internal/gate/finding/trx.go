package finding

import (
	"cmp"
	"encoding/xml"
	"strings"

	"gatekeeper/internal/record"
)

var trxStatuses = map[string]record.TestStatus{
	"Passed": record.TestPassed, "NotExecuted": record.TestSkipped,
	"Inconclusive": record.TestSkipped, "NotRunnable": record.TestSkipped,
}

// trx reads the report of `dotnet test`.
func (p *Parser) trx(data []byte) {
	var report struct {
		Results []struct {
			ID      string `xml:"testId,attr"`
			Name    string `xml:"testName,attr"`
			Outcome string `xml:"outcome,attr"`
			Message string `xml:"Output>ErrorInfo>Message"`
			Stack   string `xml:"Output>ErrorInfo>StackTrace"`
		} `xml:"Results>UnitTestResult"`
		Definitions []struct {
			ID     string `xml:"id,attr"`
			Method struct {
				Class string `xml:"className,attr"`
			} `xml:"TestMethod"`
		} `xml:"TestDefinitions>UnitTest"`
	}
	_ = xml.Unmarshal(data, &report) // Whatever did parse is used.
	classes := map[string]string{}
	for _, definition := range report.Definitions {
		classes[definition.ID] = definition.Method.Class
	}
	for _, result := range report.Results {
		class := classes[result.ID]
		name := strings.TrimPrefix(result.Name, class+".") // xUnit puts the class in the name, and the others do not.
		status := cmp.Or(trxStatuses[result.Outcome], record.TestFailed)
		p.setTest(class, name, status)
		if status == record.TestFailed {
			f := record.Finding{
				Kind: record.FindingTest, Suite: class, Test: name, Message: cmp.Or(result.Message, result.Outcome),
			}
			f.File, f.Line = p.firstPlace(strings.ReplaceAll(result.Stack, ":line ", ":"))
			p.add(f)
		}
	}
}
