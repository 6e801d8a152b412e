package model

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// PlanToken is the credential of the made-up ChatGPT login.
const PlanToken = "dummy-plan"

// ChatGPTLogin returns the config.toml and the auth.json of a Codex that is logged in to a ChatGPT
// plan, for which the server stands in.
func (s *Server) ChatGPTLogin() (config, auth string) {
	config = fmt.Sprintf(`openai_base_url = "%s/v1"
chatgpt_base_url = "%[1]s"
check_for_update_on_startup = false
analytics.enabled = false
features.enable_request_compression = false
`, s.URL)
	claims := `{"https://api.openai.com/auth":{"chatgpt_plan_type":"plus","chatgpt_account_id":"made-up"}}`
	identity := "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".unsigned"
	login, _ := json.Marshal(object{
		"auth_mode": "chatgpt", "last_refresh": time.Now().UTC(),
		"tokens": object{"id_token": identity, "access_token": PlanToken, "refresh_token": "dummy", "account_id": "made-up"},
	})
	return config, string(login)
}

// UsePlanUp makes the plan one that has only its paid credits left until the reset.
func (s *Server) UsePlanUp(reset time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.planResets = reset
}

func (s *Server) answerPlanUsage(w http.ResponseWriter) {
	s.mu.Lock()
	defer s.mu.Unlock()
	used, reset := 100, s.planResets
	if reset.IsZero() {
		used, reset = 40, time.Now().Add(time.Hour)
	}
	window := object{
		"used_percent": used, "limit_window_seconds": 18000, "reset_after_seconds": 1, "reset_at": reset.Unix(),
	}
	_ = json.NewEncoder(w).Encode(object{
		"plan_type":  "plus",
		"rate_limit": object{"allowed": used < 100, "limit_reached": used == 100, "primary_window": window},
		"credits":    object{"has_credits": true, "unlimited": false, "balance": "50"},
	})
}
