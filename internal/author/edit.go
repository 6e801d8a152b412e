package author

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"gatekeeper/internal/control"
	"gatekeeper/internal/errkind"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/progress"
	"gatekeeper/internal/text"
)

// Editor changes a checkout's plans.
type Editor struct{ *control.Project }

// NewEditor returns a checkout's.
func NewEditor(p *control.Project) Editor { return Editor{p} }

// ErrChangedOnDisk means that a plan is no longer the version that was being edited.
var ErrChangedOnDisk = errors.New("has changed on disk since it was opened")

// Editable is a plan as an editor shows it.
type Editable struct {
	Name  string `json:"path"`
	Title string `json:"title"`
	// Version names the bytes on disk. Edits are accepted only with it.
	Version string         `json:"version"`
	Steps   []EditableStep `json:"steps"`
	// TextOnly says that its steps are elements: only a step's text can be changed, and none can be added.
	TextOnly bool `json:"text_only,omitempty"`
	// Remarks are those that belong to no step.
	Remarks []plan.Remark `json:"remarks,omitempty"`
}

// EditableStep is a step's form, with what `plan check` says about the step.
type EditableStep struct {
	plan.Form
	ID string `json:"id"`
	// Numbering is what the plan itself calls it, such as "Task 4".
	Numbering string        `json:"numbering,omitempty"`
	Line      int           `json:"line"`
	Remarks   []plan.Remark `json:"remarks,omitempty"`
}

// EditRequest has the edits made so far to one version of a plan.
type EditRequest struct {
	Path    string      `json:"path"`
	Version string      `json:"version"`
	Edits   []plan.Edit `json:"edits"`
}

func versionOf(file []byte) string { return fmt.Sprintf("%x", sha256.Sum256(file)) }

func (ed Editor) readForEditing(path string) (name string, file []byte, err error) {
	name = ed.PlanName(path)
	if err := checkWritable(ed.Project, name); err != nil {
		return name, nil, err
	}
	if _, err := plan.ReadText(plan.File(ed.Repo.Root, name), name); err != nil {
		return name, nil, err
	}
	file, err = os.ReadFile(plan.File(ed.Repo.Root, name))
	return name, file, err
}

// OpenPlan returns a plan for editing.
func (ed Editor) OpenPlan(path string) (Editable, error) {
	name, file, err := ed.readGiven(path)
	if err != nil {
		return Editable{}, err
	}
	return editable(name, versionOf(file), file)
}

// readGiven reads the plan at a path that a request gave.
func (ed Editor) readGiven(path string) (name string, file []byte, err error) {
	path, err = ed.ResolvePlan(path)
	if err != nil {
		return "", nil, err
	}
	name, file, err = ed.readForEditing(path)
	if errors.Is(err, os.ErrNotExist) {
		return "", nil, errkind.NotFound("%w", err)
	}
	if err != nil {
		return "", nil, errkind.Invalid("%w", err)
	}
	return name, file, nil
}

// PreviewEdits returns the plan as some edits would leave it, and writes nothing. Its version is
// still the request's.
func (ed Editor) PreviewEdits(r EditRequest) (Editable, error) {
	name, _, edited, err := ed.applyEdits(r)
	if err != nil {
		return Editable{}, err
	}
	return editable(name, r.Version, edited)
}

// saving keeps two requests for the same version from both succeeding.
var saving sync.Mutex

// SaveEdits writes some edits, and returns the plan with its new version. A plan with problems is
// saved too, since it may be half written.
func (ed Editor) SaveEdits(r EditRequest) (Editable, error) {
	saving.Lock()
	defer saving.Unlock()
	name, original, edited, err := ed.applyEdits(r)
	if err != nil {
		return Editable{}, err
	}
	if err := ed.replace(name, original, edited); err != nil {
		return Editable{}, err
	}
	return editable(name, versionOf(edited), edited)
}

// replace writes a plan, unless it is no longer the original.
func (ed Editor) replace(name string, original, edited []byte) error {
	// Editing a long plan takes a moment, in which a run may have ticked a box.
	now, err := os.ReadFile(plan.File(ed.Repo.Root, name))
	if err != nil || !bytes.Equal(now, original) {
		return changedOnDisk(name)
	}
	if bytes.Equal(edited, original) {
		return nil
	}
	if err := text.WriteFile(plan.File(ed.Repo.Root, name), edited); err != nil {
		return fmt.Errorf("save %s: %w", name, err)
	}
	return nil
}

func changedOnDisk(name string) error {
	return fmt.Errorf("%s %w, so nothing was saved; open it again, and repeat your edits", name, ErrChangedOnDisk)
}

func (ed Editor) applyEdits(r EditRequest) (name string, original, edited []byte, err error) {
	path, err := ed.ResolvePlan(r.Path)
	if errors.Is(err, errkind.ErrNotFound) {
		err = changedOnDisk(r.Path)
	}
	if err != nil {
		return "", nil, nil, err
	}
	name, original, err = ed.readForEditing(path)
	if errors.Is(err, os.ErrNotExist) || err == nil && versionOf(original) != r.Version {
		err = changedOnDisk(name)
	}
	if err != nil {
		return name, nil, nil, err
	}
	edited, err = plan.Apply(original, name, r.Edits...)
	if err != nil {
		err = errkind.Invalid("%w", err)
	}
	return name, original, edited, err
}

func editable(name, version string, file []byte) (Editable, error) {
	parsed, forms, err := plan.Forms(text.Decode(file), name)
	if err != nil {
		return Editable{}, errkind.Invalid("%w", err)
	}
	e := Editable{Name: name, Title: parsed.Title, Version: version, TextOnly: parsed.TextOnly()}
	for i, step := range parsed.Steps {
		e.Steps = append(e.Steps, EditableStep{
			Form: forms[i], ID: step.ID, Numbering: parsed.Numbering(i + 1), Line: step.Line,
		})
	}
	for _, remark := range parsed.Remarks {
		i, atStart := slices.BinarySearchFunc(e.Steps, remark.Line, func(step EditableStep, line int) int {
			return step.Line - line
		})
		if !atStart {
			i--
		}
		// A section that starts below the step has ended it.
		if i < 0 || slices.ContainsFunc(parsed.Sections, func(s *plan.Section) bool { return s.Line > e.Steps[i].Line && s.Line <= remark.Line }) {
			e.Remarks = append(e.Remarks, remark)
		} else {
			e.Steps[i].Remarks = append(e.Steps[i].Remarks, remark)
		}
	}
	return e, nil
}

// WriteRevisions writes what replanning has done in a run into its plan's file, and returns that
// file's name and how many steps it replaced there.
func (ed Editor) WriteRevisions(ctx context.Context, runID string) (name string, written int, err error) {
	r, err := ed.FindRun(ctx, runID, false)
	if err != nil {
		return "", 0, err
	}
	if err := ed.CheckStopped(ctx, r); err != nil {
		return "", 0, err
	}
	name, file, err := ed.readForEditing(plan.File(ed.Repo.Root, r.Plan))
	if err != nil {
		return "", 0, err
	}
	file, written, err = progress.WriteRevisions(file, name, r.Revisions)
	if written == 0 {
		return name, 0, err
	}
	steps, err := ed.Store.Steps(ctx, r.ID)
	if err != nil {
		return "", 0, err
	}
	file = progress.TickCompleted(file, name, steps)
	return name, written, text.WriteFile(plan.File(ed.Repo.Root, name), file)
}
