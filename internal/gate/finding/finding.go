// Package finding turns what build tools, linters and test runners print into findings and lists
// of tests. It goes by the shape of the output, so it needs to be told nothing about the tool.
package finding

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

const (
	maxFindings = 20_000
	maxTests    = 200_000
	maxMessage  = 2000
	// maxLines keeps a flood of plain output from being matched line by line for minutes.
	maxLines  = 1_000_000
	maxAlarms = 200
)

// Parser reads one gate's output and reports.
type Parser struct {
	Findings []record.Finding
	Tests    record.Tests
	// Alarms are lines that announce an error and belong to no finding, with their numbers removed.
	Alarms []string
	// Overflow says that there was more than could be read or kept.
	Overflow bool
	// WarningsFail says that the tool was told to fail on warnings. Otherwise they are no findings.
	WarningsFail bool
	// UpToDate are the tasks that Gradle did not run, since their last results still hold.
	UpToDate []string

	root string
	// dirs are the folders that relative paths may start from, the likeliest first.
	dirs []string
	// unknownKind is given to a file:line whose tool cannot be told from its shape.
	unknownKind record.FindingKind

	lines  int
	golang goState
	rust   rustState
	tap    tapState
	spec   specState
	runner runnerState
	// biome is the heading of the diagnostic that is being read.
	biome []string
	// wrapped says that the last finding's message may go on, as mypy's do with --pretty.
	wrapped  bool
	warnings []record.Finding
	// file is the heading that ESLint prints above a file's problems.
	file string
}

// NewParser returns a parser for a gate that works in dirs, which are absolute, below root.
func NewParser(root string, dirs []string, kind record.GateKind) *Parser {
	p := &Parser{
		Tests: record.Tests{}, root: root, dirs: append(slices.Clone(dirs), root), unknownKind: record.FindingOther,
	}
	if kind == record.GateBuild || kind == record.GateLint {
		p.unknownKind = record.FindingKind(kind)
	}
	return p
}

// Line takes a line of output, and returns it as a person should read it: a line in a machine
// format becomes the text that it stands for. The result is empty, or ends in a newline.
func (p *Parser) Line(line []byte) string {
	if len(line) > 0 && line[0] == '{' {
		for _, format := range []func([]byte) (string, bool){p.goEvent, p.cargoMessage, p.ruffMessage} {
			if readable, ok := format(line); ok {
				return readable
			}
		}
	}
	if p.lines++; p.lines > maxLines {
		p.Overflow = true
	} else if len(line) <= maxMessage {
		p.plainLine(text.Clean(string(line)))
	}
	return string(line) + "\n"
}

// Finish ends the output, and returns any readable text that was still held back.
func (p *Parser) Finish() string {
	rest := p.finishGo()
	p.finishRustFailure()
	p.finishTAPResult()
	p.finishSpec()
	p.finishRunnerFailure()
	if p.WarningsFail {
		for _, f := range p.warnings {
			p.add(f)
		}
	}
	seen := map[record.Finding]bool{}
	p.Findings = slices.DeleteFunc(p.Findings, func(f record.Finding) bool {
		f.Column = 0 // Two tools may put one problem at different columns.
		repeated := seen[f]
		seen[f] = true
		return repeated && f.Kind != record.FindingLint
	})
	return rest
}

func (p *Parser) add(f record.Finding) {
	if len(p.Findings) == maxFindings {
		p.Overflow = true
		return
	}
	f.Message = text.Ends(strings.TrimSpace(text.Clean(f.Message)), maxMessage)
	f.Suggestion = text.Line(f.Suggestion, 500)
	p.Findings = append(p.Findings, f)
}

func (p *Parser) addWarning(f record.Finding) {
	if len(p.warnings) <= maxFindings {
		p.warnings = append(p.warnings, f)
	}
}

// setTest records a test's status. Where one name is used twice, the worse status stands.
func (p *Parser) setTest(suite, name string, status record.TestStatus) {
	id := record.NewTestID(suite, name)
	if old := p.Tests[id]; len(p.Tests) < maxTests && old != record.TestFailed &&
		(old != record.TestSkipped || status == record.TestFailed) {
		p.Tests[id] = status
	}
}

// locate returns a path from a tool as a path from the root, and whether that file is in the checkout.
func (p *Parser) locate(path string, dirs ...string) (string, bool) {
	path = strings.TrimPrefix(path, "file://")
	candidates := []string{path}
	if !filepath.IsAbs(path) {
		candidates = nil
		for _, dir := range append(dirs, p.dirs...) {
			candidates = append(candidates, filepath.Join(dir, path))
		}
	}
	for _, candidate := range candidates {
		relative, err := filepath.Rel(p.root, candidate)
		if info, statErr := os.Stat(candidate); err == nil && statErr == nil && !info.IsDir() && filepath.IsLocal(relative) {
			return relative, true
		}
	}
	return filepath.Clean(path), false
}

var (
	digits = regexp.MustCompile(`\d+`)
	// alarm matches how a line starts when a tool has crashed or given up.
	alarm = regexp.MustCompile(`(?i)^(?:error\b|fatal|panic|traceback|exception|segmentation|killed|abort|[\w.]+(?:error|exception):)|: (?:command )?not found$`)
)

func (p *Parser) noteAlarm(line string) {
	if len(p.Alarms) < maxAlarms && alarm.MatchString(line) {
		if shape := strings.ReplaceAll(digits.ReplaceAllString(line, ""), "s", ""); !slices.Contains(p.Alarms, shape) {
			p.Alarms = append(p.Alarms, shape)
		}
	}
}
