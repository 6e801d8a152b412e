package e2e

import (
	"runtime"
	"testing"

	"gatekeeper/internal/sandbox"
)

// forEachBackend gives a test the variable that chooses each of this system's sandboxes.
func forEachBackend(t *testing.T, test func(t *testing.T, backend string)) {
	t.Parallel()
	for _, name := range map[string][]string{"linux": {"namespaces", "landlock"}, "darwin": {"seatbelt"}}[runtime.GOOS] {
		t.Run(name, func(t *testing.T) {
			if _, err := sandbox.Choose(name); err != nil {
				unavailable(t, err.Error())
			}
			test(t, sandbox.BackendVariable+"="+name)
		})
	}
}
