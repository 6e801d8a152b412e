package brief

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"gatekeeper/internal/git"
	"gatekeeper/internal/index/tree"
	"gatekeeper/internal/proc"
)

// Diff returns the patch between two trees in about limit bytes. It names lock files, licences and
// generated code, and leaves out their lines.
func Diff(ctx context.Context, repo *git.Repo, from, to git.Tree, limit int) (string, error) {
	if from == to { // A folder that is no checkout has no repo.
		return "", nil
	}
	patch := proc.NewExcerpt(limit)
	filter := &patchFilter{root: repo.Root, out: patch}
	lines := &proc.Lines{Limit: limit, KeepBlank: true, Emit: filter.take}
	err := repo.WriteDiff(ctx, lines, from, to)
	lines.Flush()
	filter.decide()
	return patch.String(), err
}

// patchFilter holds back the start of each file's patch, until it can tell what kind of file it is.
type patchFilter struct {
	root string
	out  io.Writer
	// header is the first line of the current file's patch, and held the lines after it.
	header   string
	held     []byte
	dropping bool
}

// enoughToTell is the length of a patch's header and of the lines in which a generator signs its work.
const enoughToTell = 1000

func (p *patchFilter) take(line []byte) (more bool) {
	switch {
	case bytes.HasPrefix(line, []byte("diff --git ")):
		p.decide()
		p.header, p.dropping = string(line), false
	case p.header != "":
		p.held = append(append(p.held, line...), '\n')
		if len(p.held) > enoughToTell {
			p.decide()
		}
	case !p.dropping:
		_, _ = io.WriteString(p.out, string(line)+"\n")
	}
	return true
}

// decide passes on the lines that were held back, or a note in their place.
func (p *patchFilter) decide() {
	if p.header == "" {
		return
	}
	// Git puts quotes around a name with odd characters.
	header := strings.ReplaceAll(p.header, `"`, "")
	name := header[strings.LastIndex(header, " b/")+len(" b/"):]
	start := firstBytes(filepath.Join(p.root, name))
	if _, added, isNew := bytes.Cut(p.held, []byte("\n@@ -0,0 ")); isNew {
		start = added
	}
	body := string(p.held)
	p.dropping = !isQuotable(name, tree.RoleOf(name, start))
	if p.dropping {
		body = "(Its lines are left out: it is a lock file, a licence or generated code.)\n"
	}
	_, _ = io.WriteString(p.out, p.header+"\n"+body)
	p.header, p.held = "", nil
}

// firstBytes returns nothing for what is not a plain file.
func firstBytes(path string) []byte {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	start, _ := io.ReadAll(io.LimitReader(file, enoughToTell))
	return start
}
