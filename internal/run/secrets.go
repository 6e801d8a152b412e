package run

import (
	"os"
	"slices"
	"strings"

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
	// A development password is often the user's or the project's name. It is then no secret, and the
	// run could not be found again if it were masked.
	run := s.run()
	names := strings.Join([]string{
		run.Origin, run.Workspace, run.Plan, run.Branch, run.Delivery.Target, run.Machine, s.Home.DataDir,
	}, "\n")
	candidates = slices.DeleteFunc(candidates, func(own secret.Own) bool { return strings.Contains(names, own.Value) })
	if o.found, err = guard.Uncommitted(s.ctx, s.line.Repo, s.run().Head, candidates); err != nil {
		return nil, err
	}
	for _, own := range o.found {
		s.evidence.mask.Learn(own.Secrets())
	}
	o.known = true
	return o.found, nil
}
