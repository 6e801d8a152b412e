package finding

import (
	"strings"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

var (
	biomeHeading = text.Pattern(`^(\S+?)(?::(\d+):(\d+))? ([\w/]+) .*━+$`)
	biomeMessage = text.Pattern(`^  ([×✖!⚠iℹ]) (.*)$`)
)

// biomeLine reads Biome's diagnostics: a heading with the place and the rule, and then a line that
// starts with the mark of its severity.
func (p *Parser) biomeLine(line string) bool {
	if strings.HasPrefix(line, "Diagnostics not shown: ") {
		p.Overflow = true
	}
	if strings.HasSuffix(line, "━") {
		p.biome = biomeHeading().FindStringSubmatch(line)
		return true
	}
	if p.biome == nil || !biomeMessage().MatchString(line) {
		return false
	}
	heading, m := p.biome, biomeMessage().FindStringSubmatch(line)
	p.biome = nil
	file, found := p.locate(heading[1])
	f := record.Finding{
		Kind: record.FindingLint, File: file, Line: number(heading[2]), Column: number(heading[3]),
		Message: withRule(m[2], heading[4]),
	}
	switch {
	case !found, m[1] == "i", m[1] == "ℹ":
	case m[1] == "!", m[1] == "⚠":
		p.addWarning(f)
	case heading[4] == "format":
		p.addUnformatted(heading[1])
	case heading[4] == "parse":
		f.Kind = record.FindingBuild
		p.add(f)
	default:
		p.add(f)
	}
	return true
}
