package agent

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"gatekeeper/internal/config"
	"gatekeeper/internal/proc"
)

// Confined returns the task with a Runner that tells the sandbox what the agent's processes need:
// its login, the folder for its answer, and the programs of its MCP servers.
func (t Task) Confined(settings config.Agent) Task {
	needs := t.Needs.With(loginNeeds(settings, t.Dir))
	needs.ReadOnly = t.Role != RoleImplement
	if t.ReportFile != "" {
		needs.Write = append(needs.Write, filepath.Dir(t.ReportFile))
	}
	if self, err := os.Executable(); err == nil {
		needs.Read = append(needs.Read, self)
	}
	needs.Read = append(needs.Read, filesAmong(settings.Command, settings.Args)...)
	for _, server := range t.MoreServers {
		needs.Read = append(needs.Read, filesAmong([]string{server.Command}, server.Args)...)
	}
	t.Runner = needyRunner{t.Runner, needs}
	return t
}

// filesAmong returns the words of a command line that are full paths of files, such as a script in the checkout.
func filesAmong(words ...[]string) (files []string) {
	for _, word := range slices.Concat(words...) {
		if info, err := os.Stat(word); err == nil && filepath.IsAbs(word) && info.Mode().IsRegular() {
			files = append(files, word)
		}
	}
	return files
}

// needyRunner adds the same needs to every process.
type needyRunner struct {
	proc.Runner
	needs proc.Needs
}

func (r needyRunner) Run(ctx context.Context, spec proc.Spec) (proc.Result, error) {
	spec.Needs = spec.Needs.With(r.needs)
	return r.Runner.Run(ctx, spec)
}
