package finding

import (
	"regexp"
	"strconv"
	"strings"

	"gatekeeper/internal/record"
)

var (
	// located is the form that Go, mypy, golangci-lint, gcc and many others share.
	located = regexp.MustCompile(`^(?:vet: |\[ERROR\] |e: )?([^\s:"']+(?: [^\s:"']+)*\.\w+):\[?(\d+)(?:[:,](\d+))?\]?:? +(\S.*)$`)
	// compiler is the form of tsc, the .NET compilers and pyright.
	compiler = regexp.MustCompile(`^ *(\S.*?)(?:\((\d+),(\d+)\):|:(\d+):(\d+) -) (error|warning):? (.*?)(?: \[\S+proj\S*\])?$`)
	// notice matches a warning of a compiler or an interpreter, after its file and line.
	notice     = regexp.MustCompile(`\.(?:c|cc|cpp|cxx|h|hpp|java|swift|rb) (?:warning|note):|\.py \w*Warning:`)
	gradleTask = regexp.MustCompile(`^> Task (\S+) (?:UP-TO-DATE|FROM-CACHE)$`)
	eslint     = regexp.MustCompile(`^ +(\d+):(\d+) +(error|warning) +(.*?)(?: {2,}(\S+))?$`)
	mypyLine   = regexp.MustCompile(`^(error|note): (.*)$`)
	// pytestFailure is a line of pytest's closing summary.
	pytestFailure = regexp.MustCompile(`^(?:FAILED|ERROR) (\S+\.py)(?:::(\S+))?(?: - (.*))?$`)
)

// plainLine reads tools that have no machine format, or were run where it could not be asked for.
func (p *Parser) plainLine(line string) {
	if p.tapLine(line) || p.specLine(line) || p.runnerLine(line) || p.biomeLine(line) || p.wrappedLine(line) {
		return
	}
	if m := gradleTask.FindStringSubmatch(line); m != nil && len(p.UpToDate) < maxFindings {
		p.UpToDate = append(p.UpToDate, m[1])
	}
	p.WarningsFail = p.WarningsFail || strings.HasPrefix(line, "ESLint found too many warnings") ||
		strings.Contains(line, "Some warnings were emitted")
	if line == "" && p.rust.failing == "" || p.rustLine(line) || p.goLine(line) || p.formatterLine(line) {
		return
	}
	if m := compiler.FindStringSubmatch(line); m != nil {
		file, _ := p.locate(m[1])
		line, column := number(m[2]+m[4]), number(m[3]+m[5])
		p.addBySeverity(m[6], record.Finding{
			Kind: record.FindingBuild, File: file, Line: line, Column: column, Message: m[7],
		})
	} else if m := located.FindStringSubmatch(line); m != nil && p.locatedLine(m[1:4], m[4], p.unknownKind) {
		return
	} else if m := eslint.FindStringSubmatch(line); m != nil && p.file != "" {
		p.addBySeverity(m[3], record.Finding{
			Kind: record.FindingLint, File: p.file, Line: number(m[1]), Column: number(m[2]), Message: withRule(m[4], m[5]),
		})
	} else if m := pytestFailure.FindStringSubmatch(line); m != nil {
		file, _ := p.locate(m[1])
		p.add(record.Finding{Kind: record.FindingTest, File: file, Suite: file, Test: m[2], Message: m[3]})
	} else if file, found := p.heading(line); found {
		p.file = file
	} else {
		p.noteAlarm(line)
	}
}

func (p *Parser) addBySeverity(severity string, f record.Finding) {
	if severity == "warning" {
		p.addWarning(f)
	} else {
		p.add(f)
	}
}

// wrappedLine adds to a message that mypy has wrapped. That ends with the error's code in brackets.
func (p *Parser) wrappedLine(line string) bool {
	continues := p.wrapped && line != "" && line[0] != ' ' && !located.MatchString(line) &&
		!strings.HasPrefix(line, "Found ")
	p.wrapped = continues && !strings.HasSuffix(line, "]")
	if continues && len(p.Findings[len(p.Findings)-1].Message) < maxMessage {
		p.Findings[len(p.Findings)-1].Message += " " + strings.TrimSpace(line)
	}
	return continues
}

func (p *Parser) heading(line string) (string, bool) {
	if !strings.HasPrefix(line, p.root) {
		return "", false
	}
	return p.locate(line)
}

// locatedLine takes a place as its path, line and column. It reports whether the path is a file of the
// project, without which it is no finding.
func (p *Parser) locatedLine(place []string, message string, kind record.FindingKind) bool {
	file, found := p.locate(place[0])
	if !found {
		return false
	}
	if notice.MatchString(file + " " + message) {
		return true
	}
	if m := mypyLine.FindStringSubmatch(message); m != nil && m[1] == "note" {
		if last := len(p.Findings) - 1; last >= 0 && p.Findings[last].File == file && p.Findings[last].Suggestion == "" {
			p.Findings[last].Suggestion = m[2]
		}
		return true
	} else if m != nil {
		message = m[2]
		p.wrapped = strings.HasSuffix(file, ".py") && !strings.HasSuffix(message, "]")
	}
	p.add(record.Finding{Kind: kind, File: file, Line: number(place[1]), Column: number(place[2]), Message: message})
	return true
}

func number(s string) int {
	n, _ := strconv.Atoi(s)
	return n
}

func withRule(message, rule string) string {
	if rule == "" {
		return message
	}
	return message + " (" + rule + ")"
}
