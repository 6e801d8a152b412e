package git

import (
	"bytes"
	"context"
	"strings"

	"gatekeeper/internal/proc"
)

// A patch shows each file whole or not at all, so that one lockfile cannot crowd out the rest.
const (
	maxFileDiff, maxDiff = 128 << 10, 768 << 10
	maxDiffFiles         = 1000
)

// FileDiff is one file's part of a patch.
type FileDiff struct {
	Patch string `json:"patch" doc:"In git's format."`
	// Omitted says that Patch is only the header of a change that is too large to show.
	Omitted bool `json:"omitted,omitempty" doc:"The change is too large, and the patch is only its header."`
}

// Patch is a change, file by file.
type Patch struct {
	Files []FileDiff `json:"files"`
	More  int        `json:"more,omitempty" doc:"How many further files are not listed."`
}

// Texts returns the files' parts, to be masked.
func (p Patch) Texts() []*string {
	texts := make([]*string, len(p.Files))
	for i := range texts {
		texts[i] = &p.Files[i].Patch
	}
	return texts
}

// Patch returns the change from a commit, or from none, to a tree.
func (r *Repo) Patch(ctx context.Context, base CommitID, tree Tree) (Patch, error) {
	from, err := r.Tree(ctx, base)
	if err != nil {
		return Patch{}, err
	}
	splitter := diffSplitter{Patch: Patch{Files: []FileDiff{}}}
	lines := &proc.Lines{Limit: maxFileDiff, Emit: splitter.add, KeepBlank: true}
	err = r.Stream(ctx, "", lines, "diff-tree", "-r", "--patch", "--find-renames", "--no-ext-diff", "--no-textconv",
		string(from), string(tree), "--")
	splitter.endFile()
	return splitter.Patch, err
}

// diffSplitter divides a patch into files as it streams past, keeping only what fits.
type diffSplitter struct {
	Patch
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
