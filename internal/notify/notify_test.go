package notify

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gatekeeper/internal/config"
)

const token = "made-up-token-1234"

var message = Message{Title: "Paused", Body: "Step 2 $(failed)", RunID: "r1", Plan: "plan.md", State: "paused"}

// webhook returns the URL of a server that answers with a status, and the bodies that it is sent.
func webhook(t *testing.T, status int) (string, chan string) {
	bodies := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
		w.WriteHeader(status)
	}))
	t.Cleanup(server.Close)
	return "generic+" + server.URL + "/" + token, bodies
}

func TestOneFailureStopsNoOtherDeliveryAndShowsNoToken(t *testing.T) {
	broken, _ := webhook(t, http.StatusInternalServerError)
	working, bodies := webhook(t, http.StatusOK)
	dir := t.TempDir()
	failures := Send(t.Context(), config.Notify{
		URLs:    []string{broken, working},
		Command: []string{"sh", "-c", "(echo $GATEKEEPER_RUN $GATEKEEPER_PLAN $GATEKEEPER_STATE; cat) > told"},
	}, dir, message)
	if len(failures) != 1 || strings.Contains(failures[0].Error(), token) {
		t.Fatalf("got %v", failures)
	}
	if body := <-bodies; body != "Paused\nStep 2 $(failed)" {
		t.Errorf("the webhook got %q", body)
	}
	if told, _ := os.ReadFile(filepath.Join(dir, "told")); string(told) != "r1 plan.md paused\nPaused\nStep 2 $(failed)\n" {
		t.Errorf("the command got %q", told)
	}
}

func TestAFailedCommandIsQuoted(t *testing.T) {
	failures := Send(t.Context(), config.Notify{Command: []string{"sh", "-c", "echo no mail; exit 4"}}, t.TempDir(), message)
	if len(failures) != 1 || failures[0].Error() != "notify.command: exited with code 4: no mail" {
		t.Errorf("got %v", failures)
	}
}

func TestCheckNamesTheSettingAndNotItsToken(t *testing.T) {
	for want, settings := range map[string]config.Notify{
		"the pigeon URL in notify.urls": {URLs: []string{"pigeon://" + token + "@localhost"}},
		"a URL in notify.urls":          {URLs: []string{"%" + token}},
		"notify.command":                {Command: []string{"./absent"}},
	} {
		err := Check(settings, t.TempDir())
		if err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), token) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
