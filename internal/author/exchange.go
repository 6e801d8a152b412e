package author

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gatekeeper/internal/config"
	"gatekeeper/internal/control"
	"gatekeeper/internal/errkind"
	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
)

// Import puts a plan from elsewhere into the base format, and saves nothing. It was read from a file
// called from, whose name it takes unless it is given one.
func (w Writer) Import(source, from, given string) (Unsaved, error) {
	exported, err := exportIfClear(source, from)
	if err != nil {
		return Unsaved{}, errkind.Invalid("%w", err)
	}
	u, err := newUnsaved(from, exported)
	if err != nil {
		return u, err
	}
	stem := plan.Stem(from)
	if slices.Contains([]string{"plan", "tasks", "todo"}, strings.ToLower(stem)) || !plan.IsMarkdown(from) {
		stem = u.Plan.Title
	}
	u.Name, err = w.NewPlanName(cmp.Or(given, plan.Slug(stem)))
	if err != nil && given == "" {
		err = fmt.Errorf("%w with --name", err)
	}
	return u, err
}

// Export returns a plan as one file in the base format, whether or not dir is in a checkout.
func Export(ctx context.Context, home config.Home, dir, given string, withCompanions bool) (string, error) {
	root, name := dir, given
	p, err := control.Open(ctx, home, dir)
	if err == nil {
		root, name = p.Repo.Root, p.PlanName(given)
		p.Close()
	} else if !errors.Is(err, git.ErrNoRepository) {
		return "", err
	}
	source, err := plan.ReadText(plan.File(root, name), name)
	if err != nil {
		return "", err
	}
	var companions []plan.Companion
	if withCompanions {
		companions, err = plan.Companions(root, name)
		if err != nil {
			return "", err
		}
	}
	return exportIfClear(source, name, companions...)
}

// exportIfClear refuses a doubtful plan, since its export would pass a guess off as certain.
func exportIfClear(source, name string, companions ...plan.Companion) (string, error) {
	parsed, err := plan.Parse(source, name)
	if err != nil {
		return "", err
	}
	if err := parsed.Doubt(name); err != nil {
		return "", err
	}
	return plan.Export(source, name, companions...)
}
