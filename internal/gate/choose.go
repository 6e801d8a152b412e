package gate

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"gatekeeper/internal/config"
	"gatekeeper/internal/gate/ci"
	"gatekeeper/internal/record"
)

// Choice is a project's gates, with what else was learned on the way to them.
type Choice struct {
	Gates []record.Gate
	// Installs prepare a workspace for the gates that come from CI.
	Installs []ci.Install
	// Omitted is what CI runs and no gate does.
	Omitted  []ci.Omission
	Warnings []string

	settings config.Config
}

// Choose returns the gates that the config gives, and those that it leaves to detection. Files are the
// paths in the checkout at root.
func Choose(settings config.Config, root string, files []string) Choice {
	var s Choice
	if settings.DetectsGates() {
		s = detectAll(settings, root, files)
	}
	s.settings = settings
	for _, name := range settings.Detect.Drop {
		if settings.DetectsGates() && !hasName(s.Gates, name) {
			s.Warnings = append(s.Warnings, fmt.Sprintf("detect.drop names %q, which is not a detected gate", name))
		}
	}
	s.Gates = slices.DeleteFunc(s.Gates, s.excludes)
	if settings.Worktree.Setup != "" {
		s.Installs = nil
	}
	for _, g := range settings.Gates {
		s.Gates = append(s.Gates, record.Gate{
			Name: g.Name, Run: g.Run, Dir: relativeDir(g.Dir), Timeout: g.Timeout.Duration, Baseline: g.Baseline, JUnit: g.JUnit,
			Autofix: g.Fix, Kind: cmp.Or(record.GateKind(g.Kind), kindOf(g.Name, g.Run, filepath.Join(root, g.Dir))),
		})
	}
	sortByKind(s.Gates)
	return s
}

// excludes reports whether the config drops or replaces a detected gate.
func (s Choice) excludes(g record.Gate) bool {
	replaced := slices.ContainsFunc(s.settings.Gates, func(own config.Gate) bool { return own.Name == g.Name })
	dropped := slices.Contains(s.settings.Detect.Drop, g.Name) || g.FromCI && !s.settings.Detect.CI
	return replaced || dropped || !s.settings.DetectsGates()
}

// Detected returns the gates that the config does not give.
func (s Choice) Detected() []record.Gate {
	return slices.DeleteFunc(slices.Clone(s.Gates), func(g record.Gate) bool { return !g.Detected() })
}

// After returns the gates for a run that has had some before. Those that it detected stay, with what is
// known of them, and new ones are credited to a step.
func (s Choice) After(earlier []record.Gate, stepKey int) []record.Gate {
	kept := slices.DeleteFunc(slices.Clone(earlier), func(g record.Gate) bool { return !g.Detected() || s.excludes(g) })
	gates, _ := Extend(kept, s.Detected(), stepKey)
	gates = append(gates, slices.DeleteFunc(slices.Clone(s.Gates), record.Gate.Detected)...)
	sortByKind(gates)
	return gates
}

// DescribeInstalls returns a line for each install.
func (s Choice) DescribeInstalls() (lines []string) {
	for _, install := range s.Installs {
		lines = append(lines, fmt.Sprintf("%s  (from %s)", Command(record.Gate{Dir: install.Dir, Run: install.Run}), install.Place))
	}
	return lines
}

// DescribeOmitted returns a line for each thing that CI runs and no gate does.
func (s Choice) DescribeOmitted() (lines []string) {
	for _, o := range s.Omitted {
		lines = append(lines, fmt.Sprintf("%s  (%s): %s", o.What, o.Place, o.Reason))
	}
	return lines
}

func hasName(gates []record.Gate, name string) bool {
	return slices.ContainsFunc(gates, func(g record.Gate) bool { return g.Name == name })
}

// relativeDir spells the root as "".
func relativeDir(dir string) string {
	if dir = path.Clean(dir); dir == "." {
		return ""
	}
	return dir
}

// Extend adds newly detected gates to a run's, crediting them to a step. No gate is ever removed.
// One from a manifest follows its project to a new package manager or environment. One from CI stays
// as it was, since an agent could otherwise edit the workflow to choose its own gate.
func Extend(gates, detected []record.Gate, stepKey int) (all, added []record.Gate) {
	all = slices.Clone(gates)
	for _, g := range detected {
		i := slices.IndexFunc(all, func(known record.Gate) bool { return known.Name == g.Name })
		switch {
		case i < 0:
			g.AddedBy = stepKey
			all, added = append(all, g), append(added, g)
		case all[i].Detected() && !all[i].FromCI && !g.FromCI:
			all[i].Run, all[i].Fix, all[i].Autofix = g.Run, g.Fix, g.Autofix
		}
	}
	sortByKind(all)
	return all, added
}
