// Package checkpoint reads and writes the checkpoint and the phase stack. Other tools have a model
// write the same files, so reading is lenient, and writing keeps whatever was not understood.
package checkpoint

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// The files, from the checkout's root. All the checkpoint's relatives start with Prefix.
const (
	Prefix     = "docs/plans/.checkpoint"
	File       = Prefix + ".json"
	BackupFile = File + ".bak"
)

// Owns reports whether a path from the checkout's root is one of the files kept here: a checkpoint,
// a backup or archive of one, the phase stack, or a phase's guide.
func Owns(name string) bool {
	return strings.HasPrefix(name, Prefix) || strings.HasPrefix(name, StackFile) || strings.HasPrefix(name, GuidePrefix)
}

// The phases of a plan.
const (
	Design    = "design"
	Execution = "execution"
	Review    = "review"
)

// Phases and Modes are the values that the fields of those names may have.
var (
	Phases = []string{Design, Execution, Review}
	Modes  = []string{"subagent-driven", "executing-plans"}
)

// Checkpoint is where work on a plan stood. An empty CurrentTask or Mode is written as null.
type Checkpoint struct {
	PlanFile, Phase      string
	CreatedAt, UpdatedAt string
	Completed            []Task
	CurrentTask, Mode    string
	PhaseName, Notes     string

	read object
}

// Task is an entry of completed_tasks, as it was written.
type Task json.RawMessage

// TaskNamed returns the entry for some words.
func TaskNamed(words string) Task { return Task(encode(words)) }

// String words a task, be it a number, a string or an object.
func (t Task) String() string {
	var o object
	if json.Unmarshal(t, &o) != nil || o == nil {
		return textOf(json.RawMessage(t))
	}
	var parts []string
	for _, key := range []string{"task", "id", "task_id", "number", "title", "name", "status"} {
		if part := o.text(key); part != "" && (key != "status" || !slices.Contains([]string{"done", "complete", "completed"}, strings.ToLower(part))) {
			parts = append(parts, part)
		}
	}
	if parts == nil || o.text("done") == "false" || o.text("completed") == "false" {
		return string(t)
	}
	return strings.Join(parts, ": ")
}

// Parse reads the text of the checkpoint file with the given name.
func Parse(source, name string) (*Checkpoint, error) {
	o, err := parseObject(source, name)
	if err != nil {
		return nil, err
	}
	c := &Checkpoint{
		Phase: o.text("phase"), CreatedAt: o.text("created_at"),
		UpdatedAt: o.text("updated_at"), CurrentTask: Task(o["current_task"]).String(),
		Mode: o.text("execution_mode"), PhaseName: o.text("phase_name"), Notes: o.text("notes"), read: o,
	}
	if json.Unmarshal(o["plan_file"], &c.PlanFile) != nil || c.PlanFile == "" {
		return nil, &DamagedError{name, errors.New(`it has no "plan_file"`)}
	}
	var tasks []json.RawMessage
	var words string
	switch raw := o["completed_tasks"]; {
	case raw == nil, json.Unmarshal(raw, &tasks) == nil:
	case json.Unmarshal(raw, &words) == nil:
		tasks = append(tasks, raw)
	default:
		return nil, &DamagedError{name, errors.New(`its "completed_tasks" is not a list`)}
	}
	for _, task := range tasks {
		if textOf(task) != "" {
			c.Completed = append(c.Completed, Task(task))
		}
	}
	return c, nil
}

// Load reads a checkpoint file in a checkout. It returns nil if there is none, and a *DamagedError
// for one that cannot be understood.
func Load(root, name string) (*Checkpoint, error) {
	source, exists, err := ReadText(root, name)
	if err != nil || !exists {
		return nil, err
	}
	return Parse(source, name)
}

// Plan returns the checkpoint's plan as a clean path, from the checkout's root if it is in it.
func (c *Checkpoint) Plan(root string) string {
	name := path.Clean(strings.ReplaceAll(c.PlanFile, `\`, "/"))
	if relative, err := filepath.Rel(root, name); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	if beside := path.Join(path.Dir(File), name); !exists(root, name) && exists(root, beside) {
		return beside
	}
	return name
}

// Touch sets the time of the last update, and of the first if there is none.
func (c *Checkpoint) Touch(now time.Time) {
	if c.UpdatedAt = now.Format(time.RFC3339); c.CreatedAt == "" {
		c.CreatedAt = c.UpdatedAt
	}
}

// Updated returns the time of the last update, or zero if it cannot be read.
func (c *Checkpoint) Updated() time.Time {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05-0700", "2006-01-02T15:04:05", time.DateTime} {
		if t, err := time.ParseInLocation(layout, c.UpdatedAt, time.Local); err == nil {
			return t
		}
	}
	return time.Time{}
}

// ForOtherPlan returns an empty checkpoint that keeps only the fields unknown to gatekeeper.
func (c *Checkpoint) ForOtherPlan() *Checkpoint { return &Checkpoint{read: c.read} }

// MarshalJSON returns the file's text: the known fields in their usual order, then any others.
func (c *Checkpoint) MarshalJSON() ([]byte, error) {
	tasks := []json.RawMessage{}
	for _, task := range c.Completed {
		tasks = append(tasks, json.RawMessage(task))
	}
	var notes any = c.Notes
	if raw := c.read["notes"]; c.Notes != "" && textOf(raw) == c.Notes {
		notes = raw // It may be a list.
	}
	return c.read.with(
		member{"plan_file", c.PlanFile}, member{"phase", c.Phase}, member{"created_at", c.CreatedAt}, member{"updated_at", c.UpdatedAt},
		member{"completed_tasks", tasks}, member{"current_task", orNull(c.CurrentTask)}, member{"execution_mode", orNull(c.Mode)},
		member{"phase_name", c.PhaseName}, member{"notes", notes}), nil
}

// Text returns the file's text.
func (c *Checkpoint) Text() string { return indented(c) }

func orNull(s string) any {
	if s == "" {
		return nil
	}
	return s
}

// Replace writes the checkpoint file, and returns where it has kept the one that was there. One
// that is damaged or is another plan's gets a name of its own, which no later backup will take.
func Replace(root string, c *Checkpoint) (backup string, err error) {
	if exists(root, File) {
		backup = BackupFile
		if old, err := Load(root, File); err != nil || old.Plan(root) != c.Plan(root) {
			backup = freeName(root, Prefix+".replaced", ".json.bak")
		}
		if err := copyFile(root, File, backup); err != nil {
			return "", fmt.Errorf("keep a backup of %s: %w", File, err)
		}
	}
	return backup, WriteText(root, File, c.Text())
}
