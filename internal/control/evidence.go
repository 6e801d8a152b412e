package control

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"os"
	"strings"

	"gatekeeper/internal/gate/guard"
	"gatekeeper/internal/git"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
)

const (
	// maxFile is more than any log that gatekeeper writes; a report is the agent's own.
	maxFile = 8 << 20
	// A diff shows each file whole or not at all, so that one lockfile cannot crowd out the rest.
	maxFileDiff, maxDiff = 128 << 10, 768 << 10
	maxDiffFiles         = 1000
)

// AttemptFiles names an attempt's brief, logs and report. There are none once `clean` has removed them.
func (g *Registry) AttemptFiles(runID string, a *record.Attempt) []string {
	entries, _ := os.ReadDir(g.Home.AttemptDir(runID, a.Seq))
	names := []string{}
	for _, entry := range entries {
		if entry.Type().IsRegular() {
			names = append(names, entry.Name())
		}
	}
	return names
}

// AttemptFile returns one of them.
func (g *Registry) AttemptFile(runID string, a *record.Attempt, name string) (string, error) {
	missing := notFound("the attempt has no file %q: it was never written, or `gatekeeper clean` has removed it", name)
	// The agent is told of this folder, and may have put a link or a pipe in it.
	root, err := os.OpenRoot(g.Home.LogDir(runID))
	if err != nil || !fs.ValidPath(name) || strings.Contains(name, "/") {
		return "", missing
	}
	defer func() { _ = root.Close() }()
	inside := strings.TrimPrefix(g.Home.AttemptDir(runID, a.Seq), root.Name()+"/") + "/" + name
	if info, err := root.Lstat(inside); err != nil || !info.Mode().IsRegular() {
		return "", missing
	}
	file, err := root.Open(inside)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxFile))
	body := string(data)
	if a.EndedAt.IsZero() && name != run.BriefFile { // The run masks output only as its attempt ends.
		guard.HideLikely(&body)
	}
	return body, err
}

// FileDiff is one file's part of a patch.
type FileDiff struct {
	Patch string `json:"patch" doc:"In git's format."`
	// Omitted says that Patch is only the header of a change that is too large to show.
	Omitted bool `json:"omitted,omitempty" doc:"The change is too large, and the patch is only its header."`
}

// Diff is what an attempt left, against the commit that it started from.
type Diff struct {
	Files []FileDiff `json:"files"`
	More  int        `json:"more,omitempty" doc:"How many further files are not listed."`
}

// AttemptDiff returns an attempt's changes, with likely secrets masked. It is empty until the
// attempt's snapshot has been taken.
func (g *Registry) AttemptDiff(ctx context.Context, r *record.Run, a *record.Attempt) (Diff, error) {
	p, err := g.projectOf(ctx, r.Origin, r.Clone)
	if err != nil || a.Tree == "" {
		return Diff{Files: []FileDiff{}}, err
	}
	base := a.Base
	if base == "" {
		if base, err = p.Repo.Run(ctx, "mktree"); err != nil {
			return Diff{}, err
		}
	}
	splitter := diffSplitter{Diff: Diff{Files: []FileDiff{}}}
	lines := &proc.Lines{Limit: maxFileDiff, Emit: splitter.add, KeepBlank: true}
	err = p.Repo.Stream(ctx, "", lines, "diff-tree", "-r", "--patch", "--find-renames", "--no-ext-diff", "--no-textconv", base, a.Tree, "--")
	if git.ExitedWith(err, 128) {
		return Diff{}, notFound("git no longer has this attempt's snapshot; the step's commit, if it has one, shows what was kept")
	}
	splitter.endFile()
	patches := make([]*string, len(splitter.Files))
	for i := range patches {
		patches[i] = &splitter.Files[i].Patch
	}
	guard.HideLikely(patches...)
	return splitter.Diff, err
}

// diffSplitter divides a patch into files as it streams past, keeping only what fits.
type diffSplitter struct {
	Diff
	file    bytes.Buffer
	omitted bool
	kept    int
}

func (d *diffSplitter) add(line []byte) (more bool) {
	if bytes.HasPrefix(line, []byte("diff --git ")) {
		d.endFile()
	}
	if !d.omitted {
		d.file.Write(line)
		d.file.WriteByte('\n')
		d.omitted = d.file.Len() > maxFileDiff
	}
	return true
}

func (d *diffSplitter) endFile() {
	file := FileDiff{Patch: d.file.String(), Omitted: d.omitted || d.kept+d.file.Len() > maxDiff}
	d.file.Reset()
	if d.omitted = false; file.Omitted {
		header, _, _ := strings.Cut(file.Patch, "\n@@ ")
		file.Patch = header + "\n"
	}
	switch {
	case file.Patch == "":
	case len(d.Files) == maxDiffFiles:
		d.More++
	default:
		d.Files, d.kept = append(d.Files, file), d.kept+len(file.Patch)
	}
}
