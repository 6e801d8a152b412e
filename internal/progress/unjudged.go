package progress

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"gatekeeper/internal/git"
	"gatekeeper/internal/record"
)

// Unjudged is kept in the git folder for as long as an agent's work has not been looked at. Until
// then a tick or a checkpoint entry may be the agent's, and that must be known even without the store.
type Unjudged struct {
	Plan string `json:"plan"`
	// Done are the ids of the steps that were done when the agent started.
	Done []string `json:"done"`
}

func unjudgedFile(repo *git.Repo) string {
	return filepath.Join(repo.GitDir, "gatekeeper", "unjudged.json")
}

// Save marks the start of an agent's work.
func (u Unjudged) Save(repo *git.Repo) error {
	data, _ := json.Marshal(u)
	return os.WriteFile(unjudgedFile(repo), data, 0o600)
}

// ReadUnjudged reports whether an agent's work on a plan is under way, or was when its run died.
func ReadUnjudged(repo *git.Repo, name string) (u Unjudged, found bool) {
	data, _ := os.ReadFile(unjudgedFile(repo))
	return u, json.Unmarshal(data, &u) == nil && u.Plan == name
}

// ClearUnjudged marks its end.
func ClearUnjudged(repo *git.Repo) { _ = os.Remove(unjudgedFile(repo)) }

// distrust drops the claims that are newer than the agent's start, and reports whether there were any.
func (u Unjudged) distrust(claims Claims) bool {
	before := len(claims)
	maps.DeleteFunc(claims, func(id string, _ record.Basis) bool { return !slices.Contains(u.Done, id) })
	return len(claims) < before
}
