package cli

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/kballard/go-shellquote"

	"gatekeeper/internal/author"
	"gatekeeper/internal/control"
	"gatekeeper/internal/text"
)

var errNoAnswer = errors.New("no answer was given, so nothing was saved")

// saveNew saves a plan and says so. In JSON, more joins what it says.
func (a *app) saveNew(p *control.Project, unsaved author.Unsaved, more map[string]any) error {
	if err := author.NewWriter(p).SaveNew(unsaved); err != nil {
		return err
	}
	for _, problem := range unsaved.Plan.Problems() {
		a.err.Warning(problem.At(unsaved.Name))
	}
	if a.json {
		return a.out.JSON(unsavedToJSON(unsaved, true, more))
	}
	a.out.Line(fmt.Sprintf("Wrote %s, with %s. Read it over, then:",
		unsaved.Name, text.Count(len(unsaved.Plan.Steps), "step")))
	a.out.Indented(shellquote.Join("gatekeeper", "run", unsaved.Name))
	return nil
}

func unsavedToJSON(unsaved author.Unsaved, saved bool, more map[string]any) map[string]any {
	steps := []map[string]any{}
	for _, step := range unsaved.Plan.Steps {
		steps = append(steps, map[string]any{"id": step.ID, "line": step.Line, "title": step.Title, "done": step.Done})
	}
	out := map[string]any{
		"path": unsaved.Name, "saved": saved, "title": unsaved.Plan.Title, "steps": steps, "commands": unsaved.Commands(),
	}
	maps.Copy(out, more)
	return out
}

// showCommands prints every command of a plan in full, and reports whether it has any.
func (a *app) showCommands(unsaved author.Unsaved) bool {
	commands := unsaved.Commands()
	if len(commands) > 0 && !a.json {
		a.out.Heading("A run of this plan would execute these commands, as you:")
		for _, command := range commands {
			if command.Step > 0 {
				a.out.Indented(fmt.Sprintf("after step %d:", command.Step))
			} else {
				a.out.Indented("after every step:")
			}
			a.out.Indented("  " + strings.ReplaceAll(command.Run, "\n", "\n  "))
		}
	}
	return len(commands) > 0
}
