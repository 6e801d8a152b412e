package claude

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAKeyToAnotherServiceIsNeverSwappedForTheSubscription(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("CLAUDE_CONFIG_DIR", dir)
	for address, want := range map[string]bool{
		"": true, "https://api.anthropic.com": true, "http://127.0.0.1:4000": true, "https://models.example.test/v1": false,
	} {
		t.Setenv("ANTHROPIC_BASE_URL", address)
		if got := (Agent{}).mayHideKey(dir); got != want {
			t.Errorf("%q: got %v", address, got)
		}
	}
	t.Setenv("ANTHROPIC_BASE_URL", "")
	settings := `{"env": {"ANTHROPIC_BASE_URL": "https://models.example.test"}}`
	if err := os.WriteFile(filepath.Join(dir, "settings.json"), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	if (Agent{}).mayHideKey(dir) {
		t.Error("the service in the CLI's settings was overlooked")
	}
}
