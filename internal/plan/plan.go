// Package plan turns a markdown or JSON file into steps, and finds the plans in a checkout.
package plan

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"gatekeeper/internal/text"
)

const (
	maxBytes = 5 << 20
	maxSteps = 2000
	// maxBlocks ends the reading of a file that is all headings or boxes, long before its steps are counted.
	maxBlocks = 50 * maxSteps
)

// ErrNoSteps means that a file was read, but nothing in it is a step.
var ErrNoSteps = errors.New("has no steps")

// Plan is a parsed plan file.
type Plan struct {
	Title string
	// Reading says what was taken for a step, as in `each "##" heading`.
	Reading string
	// Readings are the ways in which the plan can be read, if more than one is plausible. The first was taken.
	Readings []Choice
	// Context is the text outside the steps that every brief carries.
	Context string
	// Sections lists everything that is not a step.
	Sections []*Section
	Steps    []Step
	// Commands check the whole plan, and Criteria are its conditions that are not commands to run.
	Commands []Command
	Criteria []string
	// Remarks name places that may not have been read as the author meant.
	Remarks  []Remark
	Warnings []string
	// Text is the whole file, decoded.
	Text string

	directory *directory
}

// Step is one unit of work.
type Step struct {
	ID    string
	Title string
	// Line is where the step starts, counting from 1.
	Line int
	Body string
	// Groups are the headings and boxes that it is under, outermost first.
	Groups []*Section
	// Done says that its boxes are ticked, and Human that it is a stop for a person.
	Done, Human bool

	Files    []string
	Criteria []string
	Estimate string
	// Dependencies are as the author wrote them, and DependsOn the positions of the steps among them.
	Dependencies []string
	DependsOn    []int
	// Commands check this step alone.
	Commands []Command
	Flow     Flow

	label label
	// alias is an id that the author gave it.
	alias string
	boxes []box
}

// RemarkKind sorts remarks.
type RemarkKind string

// The kinds of remark. All but a doubt are faults in the plan.
const (
	RemarkEmpty      RemarkKind = "empty"
	RemarkFence      RemarkKind = "unclosed"
	RemarkDependency RemarkKind = "dependency"
	// RemarkDoubt is a place that can be read in two ways.
	RemarkDoubt RemarkKind = "ambiguous"
)

// Remark is something about one line of a plan that its author should know.
type Remark struct {
	Kind    RemarkKind `json:"kind"`
	Line    int        `json:"line"`
	Message string     `json:"message"`
}

// At words the remark for the plan with the given name.
func (r Remark) At(name string) string { return fmt.Sprintf("%s:%d: %s", name, r.Line, r.Message) }

// Problems returns the remarks that are faults.
func (p *Plan) Problems() []Remark {
	return slices.DeleteFunc(slices.Clone(p.Remarks), func(r Remark) bool { return r.Kind == RemarkDoubt })
}

// Doubts returns the remarks that are not.
func (p *Plan) Doubts() []Remark {
	return slices.DeleteFunc(slices.Clone(p.Remarks), func(r Remark) bool { return r.Kind != RemarkDoubt })
}

// BrokenOrder words the faults that keep the plan, which has the given name, from being put in order.
func (p *Plan) BrokenOrder(name string) (faults []string) {
	for _, remark := range p.Remarks {
		if remark.Kind == RemarkDependency {
			faults = append(faults, remark.At(name))
		}
	}
	return faults
}

// AllCommands returns the shell lines of the plan and of each step.
func (p *Plan) AllCommands() (lines []string) {
	commands := slices.Clone(p.Commands)
	for _, step := range p.Steps {
		commands = append(commands, step.Commands...)
	}
	for _, command := range commands {
		lines = append(lines, command.Run)
	}
	return lines
}

// IDs returns the steps' ids in order.
func (p *Plan) IDs() []string {
	ids := make([]string, len(p.Steps))
	for i, step := range p.Steps {
		ids[i] = step.ID
	}
	return ids
}

// Read parses the plan at path. Errors call it by name.
func Read(path, name string) (*Plan, error) {
	source, err := ReadText(path, name)
	if err != nil {
		return nil, err
	}
	return Parse(source, name)
}

// ReadText returns a plan file's text. A missing file's error matches fs.ErrNotExist.
func ReadText(path, name string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return "", missingError(name)
	case err == nil && !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a file; name a markdown plan", name)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("read the plan: %w", err)
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return "", fmt.Errorf("read the plan: %w", err)
	}
	if len(data) > maxBytes {
		return "", fmt.Errorf("%s is larger than %d MB; split it into several plans", name, maxBytes>>20)
	}
	source := text.Decode(data)
	if strings.ContainsRune(source, 0) {
		return "", fmt.Errorf("%s is not a text file; save the plan as markdown, in UTF-8", name)
	}
	return source, nil
}

type missingError string

func (name missingError) Error() string {
	return fmt.Sprintf("there is no plan at %s; check the path, or list the plans with `gatekeeper plans`", string(name))
}

func (missingError) Unwrap() error { return fs.ErrNotExist }
