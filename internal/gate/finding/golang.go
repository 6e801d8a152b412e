package finding

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// maxHeld bounds the output that is kept for a test until it is known to have failed.
const maxHeld = 16 << 10

type goState struct {
	// held is the output of each running test, and of each package under the empty name.
	held map[record.TestID]string
	// explained holds the packages and tests whose failure a more exact finding accounts for.
	explained map[record.TestID]bool
	// failing are tests seen in plain output, whose package is named only after them.
	failing []record.Finding
}

// goEvent reads a line of `go test -json`, and lets through what plain `go test` would print.
func (p *Parser) goEvent(line []byte) (string, bool) {
	var e struct{ Action, Package, ImportPath, Test, Output, FailedBuild string }
	if json.Unmarshal(line, &e) != nil || e.Action == "" || e.Package+e.ImportPath == "" {
		return "", false
	}
	g := &p.golang
	if g.held == nil {
		g.held, g.explained = map[record.TestID]string{}, map[record.TestID]bool{}
	}
	id := record.NewTestID(e.Package, e.Test)
	switch e.Action {
	case "build-output":
		if m := located.FindStringSubmatch(strings.TrimSpace(e.Output)); m != nil &&
			p.locatedLine(m[1:4], m[4], record.FindingBuild) {
			g.explained[record.TestID(e.ImportPath)] = true
		}
		return e.Output, true
	case "run":
		g.held[id] = ""
	case "output":
		if !strings.HasPrefix(e.Output, "=== ") && e.Output != "PASS\n" {
			if g.held[id] += e.Output; len(g.held[id]) > 2*maxHeld {
				g.held[id] = text.Ends(g.held[id], maxHeld)
			}
		}
	case "pass", "skip":
		output := g.held[id]
		if delete(g.held, id); e.Test == "" {
			return output, true
		}
		p.setTest(e.Package, e.Test, map[string]record.TestStatus{"pass": record.TestPassed, "skip": record.TestSkipped}[e.Action])
	case "fail":
		if e.Test != "" {
			return p.goTestFailed(id), true
		}
		output := p.failUnfinished(e.Package) + g.held[id]
		if !g.explained[id] && !g.explained[record.TestID(e.FailedBuild)] {
			p.add(record.Finding{
				Kind:    record.FindingTest,
				Suite:   e.Package,
				Message: "the package failed outside any test: " + e.Package + "\n" + g.held[id],
			})
		}
		p.noteBrokenImport(e.Package, e.FailedBuild)
		delete(g.held, id)
		return output, true
	}
	return "", true
}

// noteBrokenImport gives a finding to a package whose tests did not run because another does not
// compile. Without one, tolerating the other's old errors would pass this package untested.
func (p *Parser) noteBrokenImport(pkg, failedBuild string) {
	broken, _, _ := strings.Cut(failedBuild, " ")
	if broken == "" || strings.TrimSuffix(broken, "_test") == pkg {
		return
	}
	f := record.Finding{
		Kind: record.FindingBuild, Suite: pkg, Message: pkg + " cannot be tested, since " + broken + " does not compile",
	}
	if sources, _ := filepath.Glob(filepath.Join(p.packageDir(pkg), "*.go")); len(sources) > 0 {
		f.File, _ = p.locate(sources[0])
	}
	p.add(f)
}

var goLocation = regexp.MustCompile(`(?m)^\s+(\S+\.go):(\d+)`)

func (p *Parser) goTestFailed(id record.TestID) string {
	g := &p.golang
	pkg, test := id.Split()
	output := g.held[id]
	delete(g.held, id)
	p.setTest(pkg, test, record.TestFailed)
	g.explained[record.NewTestID(pkg, "")] = true
	for i, c := range test {
		if c == '/' {
			g.explained[record.NewTestID(pkg, test[:i])] = true
		}
	}
	message := goVerdict.ReplaceAllString(output, "")
	if !g.explained[id] || strings.TrimSpace(message) != "" {
		p.add(p.goFinding(pkg, test, message))
	}
	return output
}

var goVerdict = regexp.MustCompile(`(?m)^\s*--- FAIL: (\S+) .*\n?`)

func (p *Parser) goFinding(pkg, test, message string) record.Finding {
	f := record.Finding{
		Kind: record.FindingTest, Suite: pkg, Test: test, Message: cmp.Or(strings.TrimSpace(message), "failed"),
	}
	for _, m := range goLocation.FindAllStringSubmatch(message, 20) {
		if file, found := p.locate(m[1], p.packageDir(pkg)); found {
			f.File, f.Line = file, number(m[2])
			f.Message = strings.TrimPrefix(f.Message, m[1]+":"+m[2]+": ")
			break
		}
	}
	return f
}

// failUnfinished fails the tests that were running when their package crashed or timed out.
func (p *Parser) failUnfinished(pkg string) (output string) {
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(p.golang.held))) {
		if suite, test := id.Split(); test != "" && (suite == pkg || pkg == "") {
			output += p.goTestFailed(id)
		}
	}
	return output
}

func (p *Parser) finishGo() string {
	for _, f := range p.golang.failing {
		p.add(p.goFinding("", f.Test, f.Message))
	}
	return p.failUnfinished("")
}

var moduleLine = regexp.MustCompile(`(?m)^module\s+"?([^\s"]+)`)

func (p *Parser) packageDir(pkg string) string {
	for _, dir := range p.dirs {
		manifest := text.ReadOrEmpty(filepath.Join(dir, "go.mod"))
		if m := moduleLine.FindStringSubmatch(manifest); m != nil && strings.HasPrefix(pkg+"/", m[1]+"/") {
			return filepath.Join(dir, strings.TrimPrefix(pkg, m[1]))
		}
	}
	return p.root
}

var goPackageFailed = regexp.MustCompile(`^FAIL\t(\S+)`)

// goLine reads plain `go test`, as a Makefile would run it.
func (p *Parser) goLine(line string) bool {
	g := &p.golang
	if !strings.Contains(line, "FAIL") && len(g.failing) == 0 {
		return false
	}
	if m := goVerdict.FindStringSubmatch(line); m != nil && len(g.failing) < maxFindings {
		g.failing = append(g.failing, record.Finding{Test: m[1]})
	} else if m := goPackageFailed.FindStringSubmatch(line); m != nil {
		for _, f := range g.failing {
			p.add(p.goFinding(m[1], f.Test, f.Message))
		}
		g.failing = nil
	} else if last := len(g.failing) - 1; last >= 0 && strings.HasPrefix(line, " ") &&
		len(g.failing[last].Message) < maxMessage {
		g.failing[last].Message += line + "\n"
	} else {
		return false
	}
	return true
}
