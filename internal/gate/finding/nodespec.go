package finding

import (
	"slices"
	"strings"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// specState reads the spec reporter of node --test, which is its default from Node 23 on.
// That lists every test, and then gives the place and the error of each failure.
type specState struct {
	// open are the suites that have started and not ended, outermost first.
	open []string
	// failed are the full names of the failures that the summary has yet to explain.
	failed []string
	// stray is the output since the last result, which is where a file's crash is reported.
	stray string
	// inSummary says that the closing list of failures has begun.
	inSummary bool
	// place, name and detail belong to the entry of that list which is being read.
	place, name, detail string
}

var specResult = text.Pattern(`^( *)([✔✖﹣⚠]) (.*) \(\d+\.\d+ms\)( # .*)?$`)

func (p *Parser) specLine(line string) bool {
	s := &p.spec
	if line == "✖ failing tests:" {
		s.inSummary = true
		return true
	}
	if s.inSummary {
		return p.specSummaryLine(line)
	}
	content := strings.TrimLeft(line, " ")
	depth := min((len(line)-len(content))/2, len(s.open))
	if suite, starts := strings.CutPrefix(content, "▶ "); starts {
		s.open = append(s.open[:depth], suite)
		return true
	}
	if !strings.Contains(line, "ms)") || !specResult().MatchString(line) {
		if len(s.stray) < maxMessage {
			s.stray += line + "\n"
		}
		return false
	}
	p.specResult(depth, specResult().FindStringSubmatch(line))
	return true
}

func (p *Parser) specResult(depth int, m []string) {
	s := &p.spec
	mark, title, directive := m[2], m[3], m[4]
	endsSuite := depth < len(s.open) && s.open[depth] == title
	s.open = s.open[:depth]
	name := strings.Join(append(slices.Clone(s.open), title), " > ")
	file, isFile := p.locate(title)
	switch {
	case isFile && mark == "✖":
		p.addCrashedFile(file, s.stray)
	case isFile, endsSuite:
	case directive != "":
		p.setTest("", name, record.TestSkipped)
	case mark == "✖":
		p.setTest("", name, record.TestFailed)
		s.failed = append(s.failed, name)
	default:
		p.setTest("", name, record.TestPassed)
	}
	s.stray = ""
}

func (p *Parser) specSummaryLine(line string) bool {
	s := &p.spec
	if place, starts := strings.CutPrefix(line, "test at "); starts {
		p.finishSpecFailure()
		s.place = place
	} else if m := specResult().FindStringSubmatch(line); m != nil && s.name == "" {
		if m[4] == "" {
			s.name = m[3]
		}
	} else if line != "" && !strings.HasPrefix(line, " ") {
		p.finishSpec()
		return false
	} else if len(s.detail) < maxHeld {
		s.detail += strings.TrimPrefix(line, "  ") + "\n"
	}
	return true
}

func (p *Parser) finishSpecFailure() {
	s := &p.spec
	name, place, detail := s.name, s.place, s.detail
	s.name, s.place, s.detail = "", "", ""
	if _, isFile := p.locate(name); name == "" || isFile {
		return
	}
	i := slices.IndexFunc(s.failed, func(full string) bool { return full == name || strings.HasSuffix(full, " > "+name) })
	if i >= 0 {
		name = s.failed[i]
		s.failed = slices.Delete(s.failed, i, i+1)
	}
	f := record.Finding{Kind: record.FindingTest, Test: name, Message: beforeStack(detail)}
	f.File, f.Line = p.failurePlace(place, detail)
	p.add(f)
}

func (p *Parser) finishSpec() {
	p.finishSpecFailure()
	for _, name := range p.spec.failed {
		p.add(record.Finding{Kind: record.FindingTest, Test: name, Message: "failed"})
	}
	p.spec = specState{}
}
