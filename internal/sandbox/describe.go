package sandbox

import (
	"strings"

	"gatekeeper/internal/config"
)

// Describe says what confines a checkout's processes, and what its config lets them reach besides.
// The error is Probe's.
func Describe(settings config.Config) (string, error) {
	if !settings.Agent.Sandbox {
		return "off, so agents, gates and hooks can do whatever you can", nil
	}
	backend, err := Probe()
	if err != nil {
		return "", err
	}
	parts := []string{backend.Name()}
	add := func(label string, items ...string) {
		if len(items) > 0 {
			parts = append(parts, label+" "+strings.Join(items, ", "))
		}
	}
	add("cannot stop", backend.Gaps()...)
	add("allows writing", settings.Sandbox.Write...)
	add("allows reading", settings.Sandbox.Read...)
	add("passes on", settings.Sandbox.Env...)
	if settings.Sandbox.Docker {
		add("allows", "Docker")
	}
	if settings.Agent.AllowSharedChanges {
		add("allows", "your credentials and remotes (agent.allow_shared_changes)")
	}
	return strings.Join(parts, "; "), nil
}
