package check

import (
	"strings"

	"gatekeeper/internal/record"
	"gatekeeper/internal/workspace"
)

// blameSandbox gives a red result the line of config that would mend it, if the sandbox seems to be its cause.
func blameSandbox(ws *workspace.Workspace, g record.Gate, result *record.GateResult) {
	if !result.Status.Red() {
		return
	}
	var fixes []string
	for _, denial := range ws.Denials(g.Run, g.Dir, result.Output) {
		fixes = append(fixes, denial.Remedy()+", since "+denial.Cause)
	}
	if len(fixes) > 0 {
		result.Denied, result.Fix = true, strings.Join(fixes, "; and ")
	}
}
