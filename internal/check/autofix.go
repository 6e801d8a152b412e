package check

import (
	"context"
	"slices"

	"gatekeeper/internal/gate"
	"gatekeeper/internal/gate/finding"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// fixer runs the gates' fixes.
type fixer struct{ *Env }

// autofix runs the gates' fixes, and takes into a change what they do to the step's own files.
func (e fixer) autofix(ctx context.Context, c *Change) error {
	for _, g := range c.gates(e.Env) {
		// Node's formatters take documents and settings too.
		covered := g.Ecosystem == "node" || slices.ContainsFunc(c.Verdict.Work, func(file string) bool {
			return gate.Reads(g, e.Workspace.Root, file)
		})
		if g.Autofix == "" || len(c.Verdict.Work) == 0 || !covered {
			continue
		}
		if err := e.Workspace.Git.Stage(); err != nil {
			return err
		}
		// Whether it worked is for the gate to say.
		fix := record.Gate{Name: g.Name + " fix", Run: g.Autofix, Dir: g.Dir, Timeout: gate.Timeout(g), HasChecked: true}
		if _, err := e.run(ctx, e.runner(), fix, unannounced{c.Log}, ""); err != nil {
			return err
		}
		if err := e.takeFixes(ctx, c, g); err != nil {
			return err
		}
	}
	return nil
}

func (e fixer) takeFixes(ctx context.Context, c *Change, g record.Gate) error {
	changes, err := e.Workspace.Look(ctx)
	if err != nil {
		return err
	}
	var taken, undone []string
	for _, file := range changes.Tracked {
		// Formatting a file that never was would bury the step's change.
		neverFormatted := e.hasBaseline(g) && slices.ContainsFunc(e.Memory.Gates[g.Name].Findings, func(f record.Finding) bool {
			return f.File == file && f.Message == finding.Unformatted
		})
		if slices.Contains(c.Verdict.Work, file) && !neverFormatted {
			taken = append(taken, file)
		} else {
			undone = append(undone, file)
		}
	}
	if c.Tree, err = e.Workspace.Add(ctx, changes, taken); err != nil {
		return err
	}
	changes.Oversized = nil // Those are the agent's, for the guard to refuse.
	if err := e.discard(ctx, noLog{}, changes, changes.Added, undone); err != nil {
		return err
	}
	if len(taken) > 0 {
		c.Log.Add(record.Notice("The fix of %s changed %s.", g.Name, text.Paths(taken)))
	}
	return e.findWork(ctx, c)
}

// unannounced keeps a command's output, and does not say that it has started.
type unannounced struct{ Log }

func (unannounced) Add(...record.Event) {}
