package run

import (
	"os"

	"gatekeeper/internal/gate/guard"
	"gatekeeper/internal/secret"
)

// ownSecrets are the values in the user's .env files and environment, which no commit may have.
type ownSecrets struct {
	session *session
	found   []secret.Own
	known   bool
}

// get looks for them once in each process, and from then on they are masked.
func (o *ownSecrets) get() ([]secret.Own, error) {
	s := o.session
	if o.known || !s.inputs.config.Guards.Secrets {
		return o.found, nil
	}
	var candidates []secret.Own
	var err error
	if s.run().Remote == nil { // A worker has no checkout of the user's.
		if candidates, err = guard.SecretsInCheckout(s.ctx, s.line.Repo); err != nil {
			return nil, err
		}
	}
	candidates = append(candidates, secret.FromEnvironment(os.Environ())...)
	if o.found, err = guard.Uncommitted(s.ctx, s.line.Repo, s.run().Head, candidates); err != nil {
		return nil, err
	}
	for _, own := range o.found {
		s.evidence.mask.Learn(own.Secrets())
	}
	o.known = true
	return o.found, nil
}
