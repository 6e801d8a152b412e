// Package untracked gives a workspace what git does not: the checkout's dependencies, local settings and
// installed hooks, and an environment in which no tool finds the checkout's code in place of the workspace's.
//
// It only reads the checkout and the user's environments. It never writes through a link in the workspace.
package untracked

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"gatekeeper/internal/proc"
)

// Request describes a workspace and the checkout that it copies. Listed paths are relative to their root.
type Request struct {
	// Checkout is the root of the user's checkout.
	Checkout string
	// Workspace is the root of the workspace, whose tracked files are already checked out. Its parent
	// folder belongs to it too.
	Workspace string
	// State is a folder outside Workspace for what Copy remembers between calls.
	State string
	// Tools is a folder outside Workspace that its processes may write to. Copies of outside environments go there.
	Tools string
	// Ignored lists the checkout's ignored paths as `git status --ignored=matching` does: folders end in "/".
	Ignored []string
	// Stale is the same list for the workspace as it is now.
	Stale []string
	// Tracked lists every tracked path.
	Tracked []string
	// Extra has glob patterns for what is always copied, ignored or not.
	Extra []string
	// Commands are those that will run at the workspace's root. They may name what lies beside the checkout.
	Commands []string
	// Skip has absolute folders that are never copied.
	Skip []string
	// Keep is for a run that resumes. What its agent installed or changed stays, and only what is missing,
	// or what the user has changed since the last call, is copied.
	Keep bool
	// Environ is gatekeeper's own environment.
	Environ []string
	// Runner starts Python, to ask where its packages are. It may be nil.
	Runner proc.Runner
}

// Result says what a workspace got.
type Result struct {
	// Env has NAME=value pairs for every process in the workspace.
	Env []string
	// Copied has the top-level paths in the workspace that came from the checkout. Folders end in "/", and
	// hold no tracked file.
	Copied []string
	// Unmatched has the entries of Extra that matched nothing.
	Unmatched []string
	// Notes are sentences for the user about what was left out or needs them.
	Notes []string
}

// job is one call of Copy.
type job struct {
	Request
	// tracked has the tracked paths, relative to the workspace.
	tracked pathSet
	project project
	moves   *moves
	env     *environment
	notes   []string
}

func (j *job) note(format string, args ...any) {
	j.notes = append(j.notes, fmt.Sprintf(format, args...))
}

// Copy fills a new workspace, or refreshes one that was used before. It finishes the work of a call that was killed.
func Copy(ctx context.Context, r Request) (Result, error) {
	j := newJob(r)
	trees, unmatched, err := j.chooseTrees(ctx)
	if err != nil {
		return Result{}, err
	}
	environments, err := j.pythonEnvironments(ctx)
	if err != nil {
		return Result{}, fmt.Errorf("give the workspace a Python environment: %w", err)
	}
	trees = append(trees, environments...)
	if err := j.refresh(ctx, trees); err != nil {
		return Result{}, fmt.Errorf("copy ignored files into the workspace: %w", err)
	}
	if err := j.linkNeighbours(); err != nil {
		return Result{}, fmt.Errorf("link the checkout's neighbours to the workspace: %w", err)
	}
	if err := j.copyGoWork(); err != nil {
		return Result{}, fmt.Errorf("give the workspace a go.work: %w", err)
	}
	j.separateCargo()
	j.forbidHardLinks()
	return Result{Env: j.env.changes(j.moves), Copied: copiedNames(trees), Unmatched: unmatched, Notes: j.notes}, nil
}

func newJob(r Request) *job {
	r.Checkout = filepath.Clean(r.Checkout)
	r.Workspace = filepath.Clean(r.Workspace)
	r.Tools = filepath.Clean(r.Tools)
	if r.Runner == nil {
		r.Runner = proc.NewScope()
	}
	j := &job{Request: r, env: newEnvironment(r.Environ), project: newProject(r), moves: &moves{}}
	if len(r.Ignored)+len(r.Stale)+len(r.Extra) > 0 {
		j.tracked = newPathSet(r.Tracked)
	}
	for _, name := range otherNames(r.Checkout, j.env.paths()) {
		j.moves.add(name, r.Workspace)
	}
	// These may lie inside the checkout, and must not move with it.
	for _, own := range slices.Concat(r.Skip, []string{filepath.Dir(r.Workspace), r.Tools, r.State}) {
		if own = filepath.Clean(own); own != r.Checkout && isWithin(own, r.Checkout) {
			j.moves.add(own, own)
		}
	}
	return j
}

func copiedNames(trees []*tree) []string {
	var names []string
	for _, t := range trees {
		switch {
		case t.name == "":
		case t.top.isDir():
			names = append(names, t.name+"/")
		default:
			names = append(names, t.name)
		}
	}
	slices.Sort(names)
	return names
}
