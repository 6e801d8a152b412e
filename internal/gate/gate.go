// Package gate finds a project's checks and runs them.
package gate

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/kballard/go-shellquote"

	"gatekeeper/internal/config"
	"gatekeeper/internal/gate/finding"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

const (
	// firstRunTimeout is generous, because a first run may download and compile everything.
	firstRunTimeout = 30 * time.Minute
	minTimeout      = 10 * time.Minute
	timeoutFactor   = 5
	// outputLimit is how much of a red gate's output is kept for briefs and the store.
	outputLimit = 16 << 10
	// searchLimit is how much of it, from the two ends, is searched for the part that explains the failure.
	searchLimit = 2 << 20
	// maxLine is how much of each line is read and logged.
	maxLine = 1 << 20
)

// Timeout returns how long a gate may take: as configured, or scaled to its first run.
func Timeout(g record.Gate) time.Duration {
	switch {
	case g.Timeout > 0:
		return g.Timeout
	case g.FirstRun == 0:
		return firstRunTimeout
	}
	return max(minTimeout, timeoutFactor*g.FirstRun)
}

// Runner runs gates in one checkout.
type Runner struct {
	Root string
	// Processes starts them.
	Processes proc.Runner
	// Env adds to the environment of what it runs.
	Env []string
	// Needs is what the sandbox allows that besides.
	Needs proc.Needs

	// makeGoesOn says that make has been told to ignore errors, which still count.
	makeGoesOn bool
}

// NewRunner returns a runner whose gates see CI=true, which makes test tools run once and exit.
func NewRunner(root string, processes proc.Runner) Runner {
	return Runner{Root: root, Processes: processes, Env: []string{"CI=true"}}
}

// Run runs a gate, copying its output to log. A red gate is a result; an error means that there
// is no verdict, as when ctx is cancelled.
func (r Runner) Run(ctx context.Context, g record.Gate, log io.Writer) (record.GateResult, error) {
	result := record.GateResult{
		Name: g.Name, Run: g.Run, Kind: g.Kind, FromPlan: g.FromPlan,
		Baseline: g.Baseline, Status: record.GateCouldNotStart, Fix: g.Fix,
	}
	dir := filepath.Join(r.Root, g.Dir)
	if info, _ := os.Stat(dir); info == nil || !info.IsDir() {
		result.Output, result.Fix = fmt.Sprintf("its folder %s does not exist",
			g.Dir), "restore the folder, or set the gates in "+config.ProjectFile
		return result, nil
	}
	reports, err := r.Processes.TempDir("reports")
	if err != nil {
		return result, fmt.Errorf("run gate %q: %w", g.Name, err)
	}
	defer func() { _ = os.RemoveAll(reports) }()
	whole := withSiblingModules(g.Run, dir, r.Root)
	in, began := instrument(whole, dir, reports), time.Now()
	excerpt, parser := proc.NewExcerpt(searchLimit), finding.NewParser(r.Root, in.dirs, g.Kind)
	parser.WarningsFail = failsOnWarnings(g.Run, dir)
	readable := bufio.NewWriter(io.MultiWriter(excerpt, log))
	watch := &watcher{parser: parser, reports: reports, makeGoesOn: r.makeGoesOn}
	lines := &proc.Lines{Limit: maxLine, KeepBlank: true, Emit: func(line []byte) bool {
		_, _ = readable.WriteString(parser.Line(line)) // Flush reports the error.
		watch.line(line)
		return true
	}}
	end, err := r.Processes.Run(ctx, proc.Spec{
		Argv: shellFor(g, in.line), Dir: dir, Env: slices.Concat(r.Env, in.env),
		Stdout: lines, Stderr: lines, Timeout: Timeout(g), Needs: r.Needs,
	})
	lines.Flush()
	for _, file := range slices.Concat(reportFiles(g, in, began), upToDateReports(in.dirs, parser.UpToDate)) {
		data, _ := os.ReadFile(file)
		_, _ = readable.WriteString(parser.Report(data))
	}
	_, _ = readable.WriteString(parser.Finish())
	flushErr := readable.Flush() // The output of a gate that could not finish is kept too.
	err = cmp.Or(err, flushErr)
	if _, notStarted := errors.AsType[*proc.StartError](err); notStarted {
		result.Output = err.Error()
		return result, nil
	}
	if err != nil {
		return result, fmt.Errorf("run gate %q: %w", g.Name, err)
	}
	if end.Ending == proc.Cancelled {
		return result, context.Cause(ctx)
	}
	output := text.Clean(excerpt.String())
	result.ExitCode, result.Duration = end.ExitCode, end.Duration
	result.Status = r.judge(g, end, output)
	if result.Status == record.GatePassed && watch.sawFailure() && !expectsFailure.MatchString(g.Run) {
		result.Status = record.GateFailed
		output += "\nIt exited with 0, but it reports failing tests.\n"
	}
	if result.Status == record.GatePassed && missedNamedTests(g.Run, whole, parser.Tests, output) {
		result.Status = record.GateFailed
		output += "\nNone of the tests that it names was run.\n"
	}
	if result.Status == record.GatePassed && g.FromPlan && ranNoTest(parser.Tests, output) {
		result.Status = record.GateEmpty
	}
	parser.Findings = append(parser.Findings, watch.unexplained...)
	result.Partial = len(watch.unexplained) > 0
	result.Unlisted = in.blind && len(parser.Tests) == 0
	if result.Tests = parser.Tests; result.Status.Red() {
		result.Output = finding.Explain(output, parser.Findings, outputLimit)
		result.Findings, result.Alarms, result.Overflow = parser.Findings, parser.Alarms, parser.Overflow
	}
	if result.Status != record.GateCouldNotStart {
		result.Fix = ""
	}
	return result, nil
}

// The shell's exit codes for a command that is not executable, and for one that was not found.
const exitNotExecutable, exitNotFound = 126, 127

func (r Runner) judge(g record.Gate, end proc.Result, output string) record.GateStatus {
	switch {
	case end.Ending == proc.TimedOut:
		return record.GateTimedOut
	case !g.HasChecked && foundNothing(filepath.Join(r.Root, g.Dir), g.Run, end.ExitCode, output):
		return record.GateEmpty
	case end.ExitCode == 0:
		return record.GatePassed
	case end.ExitCode == exitNotExecutable, end.ExitCode == exitNotFound:
		return record.GateCouldNotStart
	}
	if e := ecosystemOf(g); e != nil && e.notSetUp != nil && e.notSetUp(r.Root, g, output) {
		return record.GateCouldNotStart
	}
	return record.GateFailed
}

// Describe returns a result as a phrase, such as `gate "test" failed`.
func Describe(result record.GateResult) string {
	return fmt.Sprintf("gate %q %s", result.Name, result.Status.Phrase())
}

// Command returns what a person types in the checkout's root to run a gate.
func Command(g record.Gate) string {
	if g.Dir == "" {
		return g.Run
	}
	return "cd " + shellquote.Join(g.Dir) + " && " + g.Run
}
