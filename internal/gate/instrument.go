package gate

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"mvdan.cc/sh/v3/syntax"

	"gatekeeper/internal/record"
)

// call is a tool that a shell line runs, with its output left alone.
type call struct {
	// words start at the tool's name, after any launcher.
	words []string
	// starts and ends hold the offsets in the line of each word, and just past it.
	starts, ends []int
	dir          string
	// last says that arguments added to the end of the line reach this call.
	last bool
}

// callsIn returns the calls of a line that runs in dir. One whose output is piped, redirected or
// captured is left out, since something else relies on its format.
func callsIn(line, dir string) []call {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil
	}
	var calls []call
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.BinaryCmd:
			return n.Op == syntax.AndStmt || n.Op == syntax.OrStmt
		case *syntax.Stmt:
			return !slices.ContainsFunc(n.Redirs, func(r *syntax.Redirect) bool { return r.Op != syntax.DplOut })
		case *syntax.CmdSubst, *syntax.FuncDecl:
			return false
		case *syntax.CallExpr:
			c := call{dir: dir, last: strings.TrimSpace(line[n.End().Offset():]) == ""}
			for _, arg := range n.Args {
				word := strings.Trim(line[arg.Pos().Offset():arg.End().Offset()], `'"`)
				if len(c.words) > 0 || !isLauncher(word) {
					c.words = append(c.words, word)
					c.starts, c.ends = append(c.starts, int(arg.Pos().Offset())), append(c.ends, int(arg.End().Offset()))
				}
			}
			if len(c.words) == 2 && c.words[0] == "cd" {
				dir = filepath.Join(dir, c.words[1])
			} else if len(c.words) > 0 {
				calls = append(calls, c.pastLauncher())
			}
			return false
		}
		return true
	})
	return calls
}

func isLauncher(word string) bool {
	return launchers.MatchString(word) || launchers.MatchString(path.Base(word))
}

// tool names what a call runs: "go test", "cargo clippy", "eslint".
func (c call) tool() string {
	name, _, _ := strings.Cut(path.Base(c.words[0]), "@")
	if len(c.words) > 1 && (name == "go" || name == "dotnet" || name == "cargo" || name == "golangci-lint") {
		return name + " " + c.words[1]
	}
	if (name == "node" || name == "tsx") && slices.Contains(c.words, "--test") {
		return "node --test"
	}
	return name
}

func (c call) hasFlag(prefixes ...string) bool {
	return slices.ContainsFunc(c.words, func(word string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(word, prefix) })
	})
}

// script returns the calls in the package script that a call runs.
func (c call) script() []call {
	if script, _ := packageScript(c.dir, strings.Join(c.words, " ")); script != "" {
		return callsIn(script, c.dir)
	}
	return nil
}

var toolKinds = map[string]record.GateKind{
	"go build": record.GateBuild, "cargo build": record.GateBuild,
	"cargo check": record.GateBuild, "tsc": record.GateBuild,
	"go vet": record.GateLint, "golangci-lint run": record.GateLint, "cargo clippy": record.GateLint,
	"eslint": record.GateLint, "ruff": record.GateLint, "mypy": record.GateLint,
	"go test": record.GateTest, "cargo test": record.GateTest,
	"jest": record.GateTest, "vitest": record.GateTest, "pytest": record.GateTest,
	"mocha": record.GateTest, "node --test": record.GateTest, "tape": record.GateTest, "bats": record.GateTest,
	"cargo nextest": record.GateTest, "ctest": record.GateTest,
	"rspec": record.GateTest, "phpunit": record.GateTest, "pest": record.GateTest,
	"dotnet build": record.GateBuild, "dotnet test": record.GateTest,
	"biome": record.GateLint, "prettier": record.GateLint,
	"black": record.GateLint, "gofmt": record.GateLint, "cargo fmt": record.GateLint,
}

// kindOf tells what a configured gate checks from the tools that it calls, or else from its name.
// A line that calls several is of the latest kind among them.
func kindOf(name, line, dir string) (kind record.GateKind) {
	for _, c := range callsIn(line, dir) {
		for _, inner := range append(c.script(), c) {
			if k := toolKinds[inner.tool()]; slices.Index(kindOrder, k) > slices.Index(kindOrder, kind) {
				kind = k
			}
		}
	}
	if kind == "" && slices.Contains(kindOrder, record.GateKind(name)) {
		return record.GateKind(name)
	}
	return kind
}

// instrumented is a gate's line, changed so that its tools use their machine formats.
type instrumented struct {
	line string
	env  []string
	// dirs are the folders that its tools work in.
	dirs []string
	// reports is a folder for the files that they are asked to write.
	reports string
	count   int
	// blind says that it runs a test tool that could not be asked to list its tests.
	blind bool
}

func instrument(line, dir, reports string) instrumented {
	in := instrumented{line: line, reports: reports}
	// These reach the tools through any Makefile or wrapper script.
	in.env = []string{"PYTEST_ADDOPTS=" + strings.TrimSpace(os.Getenv("PYTEST_ADDOPTS")+" "+
		shellquote.Join("--junitxml="+filepath.Join(reports, pytestReport), "-o", "junit_family=xunit1",
			"--continue-on-collection-errors"))}
	// From the end, so that the offsets of earlier calls stay true.
	for _, c := range slices.Backward(callsIn(line, dir)) {
		in.dirs = append(in.dirs, c.dir)
		at, args := in.machineFormat(c)
		for _, inner := range c.script() {
			in.dirs = append(in.dirs, inner.dir)
			if innerAt, innerArgs := in.machineFormat(inner); inner.last && innerAt == len(inner.words)-1 && innerArgs != nil {
				at, args = len(c.words)-1, innerArgs
				if c.words[0] == "npm" && !slices.Contains(c.words, "--") {
					args = append([]string{"--"}, args...)
				}
			}
		}
		if args == nil {
			in.blind = in.blind || slices.ContainsFunc(append(c.script(), c), func(c call) bool {
				return toolKinds[c.tool()] == record.GateTest
			})
		} else {
			in.line = in.line[:c.ends[at]] + " " + shellquote.Join(args...) + in.line[c.ends[at]:]
		}
	}
	in.dirs = append(in.dirs, dir)
	return in
}

// machineFormat returns the arguments that ask a tool for its machine format, and the index of the
// word that they follow. A call that already chooses a format is left as it is.
func (in *instrumented) machineFormat(c call) (after int, args []string) {
	in.count++
	report := filepath.Join(in.reports, fmt.Sprintf("report-%d.json", in.count))
	end := len(c.words) - 1
	switch tool := c.tool(); {
	case tool == "go test" && !c.hasFlag("-json", "-bench", "-fuzz", "-C"):
		return 1, []string{"-json"}
	case tool == "cargo test" && !c.hasFlag("--message-format", "--no-fail-fast"):
		return 1, []string{"--message-format=json", "--no-fail-fast"}
	case tool == "cargo nextest" && slices.Index(c.words, "run") == 2 &&
		!c.hasFlag("--status-level", "--no-fail-fast", "--fail-fast", "--max-fail"):
		return 2, []string{"--no-fail-fast", "--status-level=skip"}
	case tool == "cargo nextest", tool == "cargo fmt":
	case toolKinds[tool] != "" && strings.HasPrefix(tool, "cargo ") && !c.hasFlag("--message-format"):
		return 1, []string{"--message-format=json"}
	case tool == "golangci-lint run" && !c.hasFlag("--max-"):
		// Its JSON flag differs between versions, and its lines do not; but it drops repeats unasked.
		// It would also give up while another runs, for some other project.
		return 1, []string{"--max-issues-per-linter=0", "--max-same-issues=0", "--allow-parallel-runners"}
	case tool == "dotnet test" && !c.hasFlag("--results-directory") && usesVSTest(c.dir):
		return 1, []string{"--logger=trx", "--results-directory=" + in.reports}
	case slices.Contains(c.words, "--"):
	case tool == "ruff" && slices.Contains(c.words, "check") && !c.hasFlag("--output-", "--diff", "--statistics"):
		return end, []string{"--output-format=json-lines"}
	case tool == "eslint" && !c.hasFlag("-f", "--format", "-o", "--output-file"):
		return end, []string{"--format=json", "--output-file=" + report}
	case tool == "pytest" && !c.hasFlag("--junit"):
		// The file that the environment names would keep only the last of several calls.
		return end, []string{"--junitxml=" + strings.TrimSuffix(report, ".json") + ".xml"}
	case tool == "jest" && !c.hasFlag("--json", "--outputFile"):
		return end, []string{"--json", "--outputFile=" + report}
	case tool == "vitest" && !c.hasFlag("--outputFile"):
		return end, []string{"--reporter=default", "--reporter=json", "--outputFile.json=" + report}
	case tool == "rspec" && !c.hasFlag("-o", "--out", "-f", "--format"):
		return end, []string{"--format=progress", "--format=json", "--out=" + report}
	case tool == "rspec":
		return end, []string{"--format=json", "--out=" + report}
	case (tool == "phpunit" || tool == "pest") && !c.hasFlag("--log-junit"):
		return 0, []string{"--log-junit=" + report}
	case tool == "ctest" && !c.hasFlag("--output-on-failure"):
		return end, []string{"--output-on-failure"}
	case tool == "biome" && len(c.words) > 1 && !c.hasFlag("--max-diagnostics"):
		return end, []string{"--max-diagnostics=20000"}
	case tool == "mocha" && !c.hasFlag("-O", "--reporter-option"):
		// Of two reporters it takes the last, and one that has no options only prints.
		return end, []string{"--reporter=json", "--reporter-option=output=" + report}
	}
	return 0, nil
}
