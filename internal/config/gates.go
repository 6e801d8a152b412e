package config

import (
	"fmt"
	"slices"
	"strings"
)

// Detect is the [detect] table.
type Detect struct {
	CI   bool     `toml:"ci"`   // Read the gates from GitHub Actions and GitLab CI. If false, only manifests are read.
	Drop []string `toml:"drop"` // The names of detected gates that are not to run.
}

// Service is one [[service]] table.
type Service struct {
	Name    string   `toml:"name"`    // Letters, digits and hyphens.
	Run     string   `toml:"run"`     // A shell line that starts it. `GATEKEEPER_SERVICE_DIR` is a temporary folder for its data.
	Ready   string   `toml:"ready"`   // A shell line that succeeds once it can be used, and must fail before it starts.
	Timeout Duration `toml:"timeout"` // For it to become ready. If not set, it is a minute.
}

// DetectsGates reports whether detection is on, as it is until a configured gate replaces it.
func (c Config) DetectsGates() bool {
	return !slices.ContainsFunc(c.Gates, func(g Gate) bool { return !g.Add })
}

func validateServices(services []Service) error {
	var names []string
	for i, service := range services {
		switch {
		case !serverName.MatchString(service.Name):
			return fmt.Errorf(`[[service]] number %d needs a name of letters, digits and hyphens, such as name = "db"`, i+1)
		case slices.Contains(names, service.Name):
			return fmt.Errorf("two services are named %q; give each its own name", service.Name)
		case strings.TrimSpace(service.Run) == "":
			return fmt.Errorf(`the service %q has no command; add one, such as run = "redis-server --port 6400"`, service.Name)
		}
		names = append(names, service.Name)
	}
	return nil
}
