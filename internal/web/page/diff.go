package page

import (
	"cmp"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"gatekeeper/internal/git"
	"gatekeeper/internal/text"
)

// fileDiff is one file's changes, ready to be shown.
type fileDiff struct {
	name, change string
	// language is a name that the highlighter may know.
	language       string
	added, removed int64
	// note stands in for the hunks of a file that has none to show.
	note  string
	hunks []hunk
}

type hunk struct {
	header string
	rows   []row
}

type row struct{ kind, sign, oldLine, newLine, code string }

func parseDiff(file git.FileDiff) fileDiff {
	parsed, _, err := gitdiff.Parse(strings.NewReader(file.Patch))
	if err != nil || len(parsed) == 0 {
		header, _, _ := strings.Cut(file.Patch, "\n")
		return fileDiff{name: strings.TrimPrefix(header, "diff --git "), note: "This change cannot be shown here."}
	}
	f := parsed[0]
	out := fileDiff{name: cmp.Or(f.NewName, f.OldName)}
	out.language = strings.ToLower(cmp.Or(strings.TrimPrefix(path.Ext(out.name), "."), path.Base(out.name)))
	switch {
	case f.IsNew:
		out.change = "new"
	case f.IsDelete:
		out.change = "deleted"
	case f.IsRename:
		out.change = "renamed from " + f.OldName
	case f.NewMode != 0 && f.NewMode != f.OldMode:
		out.change = fmt.Sprintf("mode %o", f.NewMode)
	}
	switch {
	case file.Omitted:
		out.note = "This change is too large to show here."
	case f.IsBinary || len(f.TextFragments) == 0 && strings.Contains(file.Patch, "\nBinary files "):
		out.note = "This is a binary file."
	case len(f.TextFragments) == 0:
		out.note = "No line changed."
	}
	for _, fragment := range f.TextFragments {
		out.added, out.removed = out.added+fragment.LinesAdded, out.removed+fragment.LinesDeleted
		out.hunks = append(out.hunks, hunkOf(fragment))
	}
	return out
}

func hunkOf(fragment *gitdiff.TextFragment) hunk {
	h := hunk{header: line(fragment.Header())}
	oldLine, newLine := fragment.OldPosition, fragment.NewPosition
	for _, l := range fragment.Lines {
		r := row{sign: l.Op.String(), code: text.Clean(strings.TrimRight(l.Line, "\r\n"))}
		r.kind = map[gitdiff.LineOp]string{gitdiff.OpAdd: "added", gitdiff.OpDelete: "removed"}[l.Op]
		if l.Old() {
			r.oldLine, oldLine = strconv.FormatInt(oldLine, 10), oldLine+1
		}
		if l.New() {
			r.newLine, newLine = strconv.FormatInt(newLine, 10), newLine+1
		}
		h.rows = append(h.rows, r)
	}
	return h
}
