package main

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

var comments = map[string]string{
	".py": "\\n\\n# A comment.", ".c": "/* A comment. */", ".go": "\\n// A comment.", ".rb": "# A comment.",
}

// planAndAgent returns the files, beside the clone, of a plan and of the agent that carries it out. The
// first step adds a comment. The second adds a test that is wrong twice, and then right.
func (p project) planAndAgent() map[string]string {
	comment, special := comments[path.Ext(p.Source)]
	if !special {
		comment = "// A comment."
	}
	files := map[string]string{
		"plan.md":          "# Plan\n\n## Step 1: Add a comment\n\nAdd it.\n",
		"agent.sh":         fmt.Sprintf("[ $GATEKEEPER_STEP = 2 ] || { printf '%s\\n' >> %s; exit; }\n", comment, p.Source),
		"home/config.toml": "[agent]\nkind = 'command'\ncommand = ['sh', '-c', 'sh ~/agent.sh']\n",
	}
	if p.Test != nil {
		files["plan.md"] += "\n## Step 2: Add a test\n\nAdd it.\n\n## Step 3: Add another comment\n\nAdd it.\n"
		files["test"] = p.Test[1]
		files["agent.sh"] += "sed s/NUMBER/$((5 - GATEKEEPER_ATTEMPT))/ ~/test > " + p.Test[0] + "\n"
	}
	return files
}

// runPlan says whether the first step was committed, and what the second step's gates cost.
func (c clone) runPlan(p project) string {
	steps := "1"
	if p.Test != nil {
		steps = "2"
	}
	output, _ := c.command(c.program, "run", "../plan.md", "--steps", steps).CombinedOutput() // The summary has the outcome.
	var summary struct {
		Steps []struct {
			State   string
			History []struct{ Gates []struct{ Seconds float64 } }
		}
	}
	c.ask(&summary, "summary", "--json")
	if summary.Steps[0].State != "completed" {
		return "no first commit:" + reasons(output)
	}
	if p.Test == nil {
		return "committed the first step"
	}
	var seconds []float64
	for _, attempt := range summary.Steps[1].History {
		total := 0.0
		for _, gate := range attempt.Gates {
			total += gate.Seconds
		}
		seconds = append(seconds, total)
	}
	if summary.Steps[1].State != "completed" || len(seconds) != 3 {
		return "committed the first step, but the second did not go red, red and green:" + reasons(output)
	}
	return fmt.Sprintf("committed the first step; gates took %.1f s red, %.1f s red again and %.1f s green: %.2f and %.2f of a full run",
		seconds[0], seconds[1], seconds[2], seconds[0]/seconds[2], seconds[1]/seconds[2])
}

// reasons returns the lines of a run's output that say what went wrong, each once.
func reasons(output []byte) string {
	var kept []string
	for line := range strings.SplitSeq(string(output), "\n") {
		line = strings.TrimSpace(line)
		if trouble.MatchString(line) && !slices.Contains(kept, line) {
			kept = append(kept, line)
		}
	}
	return "\n        " + strings.Join(kept[:min(len(kept), 30)], "\n        ")
}

var trouble = regexp.MustCompile(`^(?:[✗|]|warning|Run (?:paused|failed)|gatekeeper:|panic:)`)
