package control

import (
	"context"
	"errors"

	"gatekeeper/internal/brief"
	"gatekeeper/internal/config"
	"gatekeeper/internal/git"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
)

// NextBrief returns the brief that the next attempt at a plan's step would get, or with no step
// named the next attempt of all. It also works in a folder that is not a checkout.
func NextBrief(ctx context.Context, home config.Home, dir, path, stepName string) (brief.Brief, error) {
	pick := func(steps []*record.Step) (*record.Step, error) { return stepMeant(steps, stepName, "") }
	p, err := Open(ctx, home, dir)
	if errors.Is(err, git.ErrNoRepository) {
		return run.NextBrief(ctx, run.Host{Home: home}, nil, &record.Run{Origin: dir, Plan: path}, nil, pick)
	} else if err != nil {
		return brief.Brief{}, err
	}
	defer p.Close()
	pp, err := p.Plans().Get(ctx, path, StartOptions{})
	if err != nil {
		return brief.Brief{}, err
	}
	r := pp.Run
	if r == nil {
		r = &record.Run{Origin: p.Repo.Root, Clone: p.clone, Plan: pp.Name}
	}
	return run.NextBrief(ctx, p.Host, p.Repo, r, pp.Steps, pick)
}
