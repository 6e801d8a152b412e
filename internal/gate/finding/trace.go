package finding

import (
	"cmp"
	"strings"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// thrown matches the line on which a JavaScript error gives its name and message.
var thrown = text.Pattern(`(?m)^(?:error|\w*Error)\b.*: .*$`)

// failurePlace returns where a test failed. declared is the file:line of the test, if that is known,
// and the stack trace gives the line within that file.
func (p *Parser) failurePlace(declared, trace string) (file string, line int) {
	file, line = p.firstPlace(declared)
	if file == "" {
		return p.firstPlace(trace)
	}
	return file, cmp.Or(p.lineIn(file, trace), line)
}

// firstPlace returns the first file:line in a text that is the project's own.
func (p *Parser) firstPlace(trace string) (file string, line int) {
	for _, m := range placeInReport.FindAllStringSubmatch(trace, 50) {
		file, found := p.locate(m[1])
		if found && !strings.Contains(file, "node_modules/") && !strings.HasPrefix(file, "vendor/") {
			return file, number(m[2])
		}
	}
	return "", 0
}

// beforeStack returns an error's message without the stack trace that follows it.
func beforeStack(message string) string {
	if at := stackFrame.FindStringIndex(message); at != nil {
		return message[:at[0]]
	}
	return message
}

// addCrashedFile reports a test file that could not be loaded, or whose process died.
func (p *Parser) addCrashedFile(file, output string) {
	message := cmp.Or(thrown().FindString(output), strings.TrimSpace(output), "the file failed outside any test")
	p.add(record.Finding{
		Kind: record.FindingBuild, File: file, Line: p.lineIn(file, output), Suite: file, Message: message,
	})
}
