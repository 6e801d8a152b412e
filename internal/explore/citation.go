package explore

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff/lcs"

	"gatekeeper/internal/text"
)

// CitedLine returns where a line that a document cited at some time is now, in an indexed file with the
// given text. It returns 0 if the line has changed since, or if git does not know what the file was then.
func (c Codebase) CitedLine(ctx context.Context, source Source, line int, cited time.Time) int {
	path := source.File.Path
	info, err := os.Stat(filepath.Join(c.Repo.Root, path))
	// A checkout writes the documents and the code together, in any order.
	if err != nil || !info.ModTime().Truncate(time.Second).After(cited) {
		return line
	}
	// With no such commit there is nothing to show either.
	commit, _ := c.Repo.Run(ctx, "rev-list", "-1", fmt.Sprint("--before=@", cited.Unix()), "HEAD", "--")
	then, err := c.Repo.Run(ctx, "cat-file", "blob", commit+":"+path)
	if commit == "" || err != nil {
		return 0
	}
	return follow(strings.Split(text.Decode([]byte(then)), "\n"), strings.Split(source.Text, "\n"), line)
}

// follow returns the number that a line has in a later version of its file, or 0.
func follow(earlier, later []string, line int) int {
	moved := line
	for _, change := range lcs.DiffLines(earlier, later) {
		if line > change.End {
			moved = line + change.ReplEnd - change.End
		} else if line > change.Start {
			return 0
		}
	}
	return moved
}
