package checkpoint

import (
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// StackFile lists the phases. GuidePrefix starts the names of the notes that dev-phase-manager keeps
// for a phase's next sitting, which move with its checkpoint.
const (
	StackFile   = "docs/dev/.phase_stack.json"
	GuidePrefix = "docs/dev/NEXT_SESSION_GUIDE"
	guideFile   = GuidePrefix + ".md"
)

// Stack is the phases of work in a checkout. The last active one is the current one.
type Stack struct {
	Active, Suspended []*Phase

	root string
	read object
}

// Phase is a named stretch of work.
type Phase struct {
	Name, StartedAt, Checkpoint, Guide, Progress string
	// SuspendedAt and Reason are written only while it is suspended.
	SuspendedAt, Reason string

	read object
}

// LoadStack reads a checkout's phase stack, which is empty if there is no file.
func LoadStack(root string) (*Stack, error) {
	s := &Stack{root: root}
	source, found, err := ReadText(root, StackFile)
	if err != nil || !found {
		return s, err
	}
	if s.read, err = parseObject(source, StackFile); err != nil {
		return nil, err
	}
	for key, list := range map[string]*[]*Phase{"active_phases": &s.Active, "suspended_phases": &s.Suspended} {
		var entries []object
		if raw := s.read[key]; raw != nil && json.Unmarshal(raw, &entries) != nil {
			return nil, &DamagedError{StackFile, fmt.Errorf("its %q is not a list of objects", key)}
		}
		for _, o := range entries {
			if o.text("name") == "" {
				return nil, &DamagedError{StackFile, fmt.Errorf("an entry of %q has no name", key)}
			}
			*list = append(*list, &Phase{
				Name: o.text("name"), StartedAt: o.text("started_at"), Checkpoint: o.text("checkpoint"), Guide: o.text("guide"),
				Progress: o.text("progress"), SuspendedAt: o.text("suspended_at"), Reason: o.text("reason"), read: o,
			})
		}
	}
	return s, nil
}

// Current returns the phase being worked on, or nil.
func (s *Stack) Current() *Phase {
	if len(s.Active) == 0 {
		return nil
	}
	return s.Active[len(s.Active)-1]
}

// MarshalJSON returns the entry as the file has it.
func (p *Phase) MarshalJSON() ([]byte, error) {
	members := []member{
		{"name", p.Name}, {"started_at", p.StartedAt},
		{"checkpoint", p.Checkpoint}, {"guide", p.Guide}, {"progress", p.Progress},
	}
	if p.SuspendedAt != "" {
		members = append(members, member{"suspended_at", p.SuspendedAt}, member{"reason", p.Reason})
	}
	return p.read.with(members...), nil
}

// MarshalJSON returns the stack as the file has it.
func (s *Stack) MarshalJSON() ([]byte, error) {
	return s.read.with(member{"active_phases", append([]*Phase{}, s.Active...)}, member{
		"suspended_phases", append([]*Phase{}, s.Suspended...),
	}), nil
}

// Save writes the stack.
func (s *Stack) Save() error { return WriteText(s.root, StackFile, indented(s)) }

var phaseNumber = regexp.MustCompile(`^\s*phase[\s#_-]*(\d+(?:\.\d+)*[a-z]?)\b`)

// Key is a phase's short name, which its files carry while it is suspended: "phase4" for "Phase 4 - X".
func Key(name string) string {
	name = strings.ToLower(name)
	if m := phaseNumber.FindStringSubmatch(name); m != nil {
		return "phase" + m[1]
	}
	key := []rune(strings.Join(strings.FieldsFunc(name,
		func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), ""))
	if len(key) == 0 {
		return "phase"
	}
	return string(key[:min(len(key), 40)])
}

// ownFile returns name if it is a file of the family that starts with prefix. The stack is anyone's
// to write, and must not be a way to have other files moved.
func (s *Stack) ownFile(name, prefix string) string {
	if name = path.Clean(name); strings.HasPrefix(name, prefix) && path.Dir(name) == path.Dir(prefix) &&
		exists(s.root, name) {
		return name
	}
	return ""
}

// CheckpointOf returns the file that holds a phase's checkpoint, or "".
func (s *Stack) CheckpointOf(p *Phase) string {
	if p == s.Current() && exists(s.root, File) {
		return File
	}
	for _, name := range []string{p.Checkpoint, Prefix + "-" + Key(p.Name) + ".json"} {
		if own := s.ownFile(name, Prefix+"-"); own != "" &&
			!slices.ContainsFunc(s.Suspended, func(other *Phase) bool { return other != p && other.Checkpoint == own }) {
			return own
		}
	}
	return ""
}

// Percent words progress as the stack has it.
func Percent(done, total int) string { return fmt.Sprintf("%d%%", 100*done/max(total, 1)) }

// NoteProgress updates the current phase's progress in a checkout's stack, if it has such a phase.
func NoteProgress(root string, done, total int) error {
	s, err := LoadStack(root)
	if err != nil || s.Current() == nil || s.Current().Progress == Percent(done, total) {
		return err
	}
	s.Current().Progress = Percent(done, total)
	return s.Save()
}
