package gate

import (
	"context"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/record"
)

// RunToEnd takes the failure of a gate that is about to be tolerated, and runs whatever that failure kept from
// running. The result has the findings of all of it, and is Partial if something could still not be run.
func (r Runner) RunToEnd(
	ctx context.Context, g record.Gate, first record.GateResult, log io.Writer,
) (record.GateResult, error) {
	commands := commandsOf(g.Run, filepath.Join(r.Root, g.Dir))
	whole := first
	whole.Findings, whole.Alarms, whole.Tests, whole.Output = nil, nil, record.Tests{}, ""
	for _, c := range commands {
		part, err := first, error(nil)
		if len(commands) > 1 {
			part, err = r.runCommand(ctx, g, c, log)
			whole.Duration += part.Duration
		}
		if err == nil && part.Status == record.GateFailed {
			part, err = r.goOn(ctx, g, c, part, log)
		}
		if err != nil {
			return first, err
		}
		merge(&whole, part)
		// What follows such a command may be guarded by it.
		if part.Status.Red() && len(part.Findings) == 0 {
			whole.Findings, whole.Partial = append(whole.Findings, commandFailed(c.text)), true
			break
		}
	}
	if !slices.ContainsFunc(whole.Findings, func(f record.Finding) bool { return f.Key() == first.Findings[0].Key() }) {
		// Its commands do not behave alone as they do together.
		first.Partial = true
		return first, nil
	}
	return whole, nil
}

func (r Runner) runCommand(ctx context.Context, g record.Gate, c command, log io.Writer) (record.GateResult, error) {
	g.Run, g.HasChecked = c.line(), true
	return r.Run(ctx, g, log)
}

func merge(whole *record.GateResult, part record.GateResult) {
	whole.Findings = append(whole.Findings, part.Findings...)
	whole.Alarms = append(whole.Alarms, part.Alarms...)
	whole.Output += part.Output
	whole.Overflow, whole.Partial = whole.Overflow || part.Overflow, whole.Partial || part.Partial
	for id, status := range part.Tests {
		if whole.Tests[id] != record.TestFailed {
			whole.Tests[id] = status
		}
	}
}

var (
	// stoppedEarly matches the words with which tools say that they left something out.
	stoppedEarly = regexp.MustCompile(`(?m)stopping after \d+ failures|^\[INFO\] .* SKIPPED$|^panic: |^fatal error: `)
	// runsSeveral are the programs that stop at the first of their commands to fail, and cannot be told not to.
	runsSeveral = strings.Fields("just task tox nox run-s run-p npm-run-all turbo lerna nx sh bash npm pnpm yarn")
	// shortCircuits matches shell text in which one failure skips what follows.
	shortCircuits = regexp.MustCompile(`&&|\bset -\w*e|\bexit\b`)
	changesDir    = regexp.MustCompile(`\bcd \S+ *&&`)
)

// goOn takes the failure of one command, and runs it again in a way that does not stop there, if it would.
func (r Runner) goOn(
	ctx context.Context, g record.Gate, c command, failed record.GateResult, log io.Writer,
) (record.GateResult, error) {
	own, isCall := c.call()
	if !isCall {
		failed.Partial = mayStop(c.text) || stoppedEarly.MatchString(failed.Output)
		return failed, nil
	}
	if own.tool() == "go test" {
		return r.pastPanics(ctx, g, c, failed, log)
	}
	result := failed
	if again, differs := c.keepingOn(own, failed.Output); differs {
		var err error
		r.makeGoesOn = own.tool() == "make"
		if result, err = r.runCommand(ctx, g, again, log); err != nil {
			return failed, err
		}
	}
	script := shellScript(own)
	if own.tool() == "make" {
		script = strings.Join(makeLines(own), "\n")
	}
	isOpaque := script == "" && slices.Contains(runsSeveral, own.tool())
	result.Partial = result.Partial || isOpaque || mayStop(script) || stoppedEarly.MatchString(result.Output)
	return result, nil
}

func mayStop(script string) bool {
	return shortCircuits.MatchString(changesDir.ReplaceAllString(script, ""))
}

// keepingOn returns a command with the options that keep its tool going after a failure, if it needs any.
func (c command) keepingOn(own call, output string) (command, bool) {
	last := len(own.words) - 1
	stoppedPytest := strings.Contains(output, "stopping after ")
	if stoppedPytest { // This reaches one that a Makefile starts.
		c.setUp = append(slices.Clone(c.setUp), `export PYTEST_ADDOPTS="$PYTEST_ADDOPTS --maxfail=0"`)
	}
	switch tool := own.tool(); {
	case tool == "pytest" && stoppedPytest:
		return c.withWords(own, last, "--maxfail=0"), true
	case (tool == "jest" || tool == "vitest" || tool == "mocha") && own.hasFlag("--bail", "-b"):
		c.text = bailOption.ReplaceAllString(c.text, "$1")
		return c, true
	case (tool == "mvn" || tool == "mvnw") && stoppedEarly.MatchString(output):
		return c.withWords(own, last, "--fail-at-end", "-Dmaven.test.failure.ignore=true"), true
	case (tool == "gradle" || tool == "gradlew") && !own.hasFlag("--continue"):
		return c.withWords(own, last, "--continue"), true
	case tool == "make" && len(makeLines(own)) != 1:
		return c.withWords(own, 0, "--ignore-errors"), true
	}
	return c, stoppedPytest
}

var (
	bailOption     = regexp.MustCompile(` (?:--bail|-b)(?:[= ]\d+)?( |$)`)
	failFastOption = regexp.MustCompile(` -failfast\S*`)
)

// pastPanics runs Go's tests again without those that panicked, since a panic ends all of a package's tests.
func (r Runner) pastPanics(
	ctx context.Context, g record.Gate, c command, failed record.GateResult, log io.Writer,
) (record.GateResult, error) {
	const mostRounds = 10
	failsFast := failFastOption.MatchString(c.text)
	c.text = failFastOption.ReplaceAllString(c.text, "")
	own, _ := c.call()
	whole, last := failed, failed
	whole.Tests = maps.Clone(failed.Tests)
	var skipped []string
	for round := 0; ; round++ {
		crashed := crashedTests(last)
		if len(crashed) == 0 && (!failsFast || round > 0) {
			whole.Partial = stoppedEarly.MatchString(last.Output)
			return whole, nil
		}
		if round == mostRounds || own.hasFlag("-skip") {
			whole.Partial = true
			return whole, nil
		}
		skipped = append(skipped, crashed...)
		var err error
		if last, err = r.runCommand(ctx, g, c.withWords(own, 1, "-skip", "^("+strings.Join(skipped, "|")+")$"), log); err != nil {
			return failed, err
		}
		news := last
		news.Findings = slices.DeleteFunc(slices.Clone(last.Findings), func(f record.Finding) bool {
			return slices.ContainsFunc(whole.Findings, func(known record.Finding) bool { return known.Key() == f.Key() })
		})
		merge(&whole, news)
	}
}

var goPanic = regexp.MustCompile(`(?m)^(?:panic|fatal error): `)

func crashedTests(result record.GateResult) (names []string) {
	for _, f := range result.Findings {
		if f.Test != "" && goPanic.MatchString(f.Message) {
			name, _, _ := strings.Cut(f.Test, "/")
			names = append(names, name)
		}
	}
	return names
}
