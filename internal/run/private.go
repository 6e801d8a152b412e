package run

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"gatekeeper/internal/config"
	"gatekeeper/internal/text"
)

// A config can hold credentials. A shared store therefore gets only the digest of a frozen one, and
// its text stays in the git folder, where every process that works on the checkout finds it.

var privateDocuments = []string{frozenUserConfig, frozenUserConfig + ".seen", frozenProjectConfig, frozenProjectConfig + ".seen"}

func digest(body string) string {
	sum := sha256.Sum256([]byte(body))
	return hex.EncodeToString(sum[:])
}

func (s *session) privateFile(digest string) string {
	return filepath.Join(s.ws.Repo.CommonDir, "gatekeeper", "frozen", filepath.Base(digest))
}

// withhold returns documents as the store is to have them.
func (s *session) withhold(documents map[string]string) (map[string]string, error) {
	if !s.Store.Shared() {
		return documents, nil
	}
	shared := maps.Clone(documents)
	for _, name := range privateDocuments {
		if body := documents[name]; body != "" {
			shared[name] = digest(body)
			file := s.privateFile(shared[name])
			if err := cmp.Or(os.MkdirAll(filepath.Dir(file), 0o700), text.WriteFile(file, []byte(body))); err != nil {
				return nil, err
			}
		}
	}
	return shared, nil
}

// restoreWithheld undoes that.
func (s *session) restoreWithheld(documents map[string]string) error {
	for _, name := range privateDocuments {
		wanted := documents[name]
		if !s.Store.Shared() || wanted == "" {
			continue
		}
		path := s.configPath(strings.TrimSuffix(name, ".seen"))
		kept, _ := os.ReadFile(s.privateFile(wanted))
		if documents[name] = string(kept); digest(documents[name]) != wanted {
			onDisk, _ := config.Read(path)
			documents[name] = onDisk.Text
		}
		if digest(documents[name]) != wanted {
			return fmt.Errorf("the run's frozen copy of %s is gone from %s; put that config back as it was, or start a new run with --again", path, s.privateFile(wanted))
		}
	}
	return nil
}
