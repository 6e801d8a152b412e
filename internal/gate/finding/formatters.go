package finding

import (
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/record"
)

// Unformatted is the message of a file that a formatter would change.
const Unformatted = "is not formatted"

// unformatted matches how Prettier, Black, ruff, rustfmt, isort and gofmt name such a file.
var unformatted = regexp.MustCompile(`^(?:\[warn\] (\S+)|[Ww]ould reformat:? (.+)|Diff in (.+?)(?::| at line )\d+:|` +
	`ERROR: (\S+) Imports are incorrectly sorted.*|([^\s/]\S*\.go))$`)

func (p *Parser) formatterLine(line string) bool {
	m := unformatted.FindStringSubmatch(line)
	return m != nil && p.unknownKind == record.FindingLint && p.addUnformatted(strings.Join(m[1:], ""))
}

// addUnformatted gives a file one finding, however many of its parts would change. It reports whether
// the path is a file of the project.
func (p *Parser) addUnformatted(path string) bool {
	file, found := p.locate(path)
	f := record.Finding{Kind: record.FindingLint, File: file, Message: Unformatted}
	if found && !slices.Contains(p.Findings, f) {
		p.add(f)
	}
	return found
}
