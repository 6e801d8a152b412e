package finding

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// Unformatted is the message of a file that a formatter would change.
const Unformatted = "is not formatted"

// unformatted matches how Prettier, Black, ruff, rustfmt, isort and gofmt name such a file.
var unformatted = regexp.MustCompile(`^(?:\[warn\] (\S+)|[Ww]ould reformat:? (.+)|Diff in (.+?)(?::| at line )\d+:|` +
	`ERROR: (\S+) Imports are incorrectly sorted.*|([^\s/]\S*\.go))$`)

// NamesUnformatted reports whether some output has a formatter's complaint about one of some files. The formatter may
// have run in any folder.
func NamesUnformatted(output string, files []string) bool {
	for line := range strings.SplitSeq(output, "\n") {
		m := unformatted.FindStringSubmatch(strings.TrimSpace(text.Clean(line)))
		if m == nil {
			continue
		}
		named := "/" + path.Clean(strings.Join(m[1:], ""))
		isNamed := func(file string) bool {
			return strings.HasSuffix("/"+file, named) || strings.HasSuffix(named, "/"+file)
		}
		if slices.ContainsFunc(files, isNamed) {
			return true
		}
	}
	return false
}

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
