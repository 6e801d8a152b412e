// Package adapters chooses the adapter for an agent's settings.
package adapters

import (
	"gatekeeper/internal/agent"
	"gatekeeper/internal/agent/acp"
	"gatekeeper/internal/agent/claude"
	"gatekeeper/internal/agent/codex"
	"gatekeeper/internal/agent/command"
	"gatekeeper/internal/config"
)

// New returns the agent that the settings name.
func New(settings config.Agent) agent.Agent {
	switch settings.Kind {
	case config.KindCommand:
		return command.Agent{Settings: settings}
	case config.KindCodex:
		return codex.Agent{Settings: settings}
	case config.KindACP:
		return acp.Agent{Settings: settings}
	}
	return claude.Agent{Settings: settings}
}
