package gate

import (
	"slices"
	"strings"

	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// FromPlan returns the gate for a command that a plan gives.
func FromPlan(line, root string) record.Gate {
	return record.Gate{
		Name: "plan: " + text.Line(line, 200), Run: line, Kind: kindOf("", line, root), FromPlan: true, HasChecked: true,
	}
}

// Add appends a plan's gate, unless another already makes the same demand.
func Add(gates []record.Gate, g record.Gate) []record.Gate {
	if slices.ContainsFunc(gates, func(other record.Gate) bool {
		// A pipe means more under pipefail.
		return Command(other) == g.Run && !other.Baseline && (other.FromPlan || !strings.Contains(g.Run, "|"))
	}) {
		return gates
	}
	return append(gates, g)
}

// shellFor runs a plan's command with pipefail, since plans often end one with `| tail`. That takes
// bash where sh is an older dash.
func shellFor(g record.Gate, line string) []string {
	if !g.FromPlan {
		return proc.Shell(line)
	}
	if _, err := proc.Find("bash", ""); err != nil {
		return proc.Shell("set -o pipefail\n" + line)
	}
	return []string{"bash", "-o", "pipefail", "-c", line}
}
