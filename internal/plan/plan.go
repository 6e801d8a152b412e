// Package plan turns a markdown file into steps, and finds the plans in a checkout.
package plan

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"gatekeeper/internal/text"
)

const (
	maxBytes = 5 << 20
	maxSteps = 2000
)

// ErrNoSteps means that a file was read, but nothing in it is a step.
var ErrNoSteps = errors.New("has no steps")

// Plan is a parsed plan file.
type Plan struct {
	Title string
	// Context is the text outside the steps, which every brief carries.
	Context string
	Steps   []Step
	// Warnings name places that may not have been read as the author meant.
	Warnings []string
	// Text is the whole file, decoded.
	Text string
}

// Step is one unit of work.
type Step struct {
	ID    string
	Title string
	// Line is where the step's heading is, counting from 1.
	Line int
	Body string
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
