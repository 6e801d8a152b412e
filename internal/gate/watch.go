package gate

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"gatekeeper/internal/gate/finding"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// pytestReport is the file that every pytest is asked to write, however it is started.
const pytestReport = "pytest.xml"

var (
	// failureTotals are the closing lines in which test runners say that some tests failed.
	failureTotals = regexp.MustCompile(`^(?:Tests: +(?:\d+ \w+, )*[1-9]\d* failed|\s+Tests +[1-9]\d* failed|(?:=+ )?[1-9]\d* failed\b.* in \d` +
		`|[#ℹ] fail +[1-9]|\s+[1-9]\d* (?:failing|fail)$|test result: FAILED|FAIL\t|FAILED \((?:failures|errors)=|\[ERROR\] There (?:are|were) test failures)`)
	pytestTotals = regexp.MustCompile(`^(?:=+ )?\d+ (?:passed|failed)\b.* in \d`)
	ignoredError = regexp.MustCompile(`^g?make(?:\[\d+\])?: \[(?:.*: )?(.*)\] Error \d+ \(ignored\)$`)
	// expectsFailure matches a gate that negates its command or looks at its exit code, as a check that a test is
	// red does.
	expectsFailure = regexp.MustCompile(`^\s*(?:if )?! |\$\?`)
)

// watcher reads a gate's output for failures that its exit code may hide.
type watcher struct {
	parser     *finding.Parser
	reports    string
	makeGoesOn bool

	failed bool
	// unexplained are the commands of a make recipe that failed and gave no finding.
	unexplained []record.Finding
	// findings is how many there were when the last of those commands ended.
	findings, pytests int
}

func (w *watcher) line(raw []byte) {
	const longest = 300
	mayMatter := func(word string) bool { return bytes.Contains(raw, []byte(word)) }
	if len(raw) > longest || !slices.ContainsFunc([]string{"fail", "FAIL", "passed", "(ignored)"}, mayMatter) {
		return
	}
	line := text.Clean(string(raw))
	w.failed = w.failed || failureTotals.MatchString(line)
	if pytestTotals.MatchString(line) {
		// A later pytest in the same script would write over this one's report.
		w.pytests++
		_ = os.Rename(filepath.Join(w.reports, pytestReport), filepath.Join(w.reports, fmt.Sprintf("pytest-%d.xml", w.pytests)))
	}
	if m := ignoredError.FindStringSubmatch(line); m != nil && w.makeGoesOn {
		if len(w.parser.Findings) == w.findings {
			w.unexplained = append(w.unexplained, commandFailed("make "+m[1]))
		}
		w.failed, w.findings = true, len(w.parser.Findings)
	}
}

func (w *watcher) sawFailure() bool {
	for _, status := range w.parser.Tests {
		if status == record.TestFailed {
			return true
		}
	}
	return w.failed
}

// commandFailed stands for the failure of a part of a gate whose output could not be read.
func commandFailed(command string) record.Finding {
	return record.Finding{Kind: record.FindingOther, Message: "`" + text.Line(command, 200) + "` failed"}
}

var matchedNoTest = regexp.MustCompile(`no tests to run|running 0 tests`)

// ranNoTest reports whether a runner succeeded only because its filter matched nothing, or every test was skipped.
func ranNoTest(tests record.Tests, output string) bool {
	for _, status := range tests {
		if status != record.TestSkipped {
			return false
		}
	}
	return len(tests) > 0 || matchedNoTest.MatchString(output) && !ranSomeTest.MatchString(output)
}

var ranSomeTest = regexp.MustCompile(`(?m)^ok\s+\S+\s+(?:\(cached\)|[\d.]+s)$|[1-9]\d* passed`)
