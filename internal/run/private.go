package run

import (
	"crypto/sha256"
	"fmt"
	"os"

	"gatekeeper/internal/branch"
	"gatekeeper/internal/config"
)

// A config can hold credentials. A shared store therefore gets only the digest of a frozen one, and
// its text stays in the git folder, where every process that works on the checkout finds it.

func (in *inputs) isPrivate(name, body string) bool {
	return name != frozenPlan && body != "" && in.session.Store != nil && in.session.Store.Shared()
}

// withhold returns a text as the store is to have it.
func (in *inputs) withhold(name, body string) (string, error) {
	if !in.isPrivate(name, body) {
		return body, nil
	}
	return branch.KeepPrivate(in.session.line.Repo, body)
}

// load reads some copies from a run's documents.
func (in *inputs) load(documents map[string]string, names ...string) error {
	for _, name := range names {
		body := documents[name]
		if in.isPrivate(name, body) {
			var err error
			if body, err = in.recall(name, body); err != nil {
				return err
			}
		}
		in.texts[name] = body
	}
	return nil
}

// recall returns the config that has a digest.
func (in *inputs) recall(name, digest string) (string, error) {
	file := branch.PrivateFile(in.session.line.Repo, digest)
	kept, _ := os.ReadFile(file)
	onDisk, _ := config.Read(in.path(name))
	for _, body := range []string{string(kept), onDisk.Text} {
		if fmt.Sprintf("%x", sha256.Sum256([]byte(body))) == digest {
			return body, nil
		}
	}
	return "", fmt.Errorf("the run's frozen copy of %s is gone from %s; put that config back as it was, or start a new run with --again",
		in.path(name), file)
}
