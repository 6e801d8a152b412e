package guard

import (
	"bytes"
	"context"
	"slices"

	"gatekeeper/internal/git"
	"gatekeeper/internal/secret"
)

// A file that is too large to hold is searched in pieces. They overlap by more than the longest key.
const pieceBytes, overlapBytes = 4 << 20, 32 << 10

// SearchLarge looks for secrets in the files that Load could not hold. The caller has set Own.
func (c *Change) SearchLarge(ctx context.Context, repo *git.Repo) error {
	for _, change := range c.large {
		if !c.Settings.Secrets || c.Allows(change.Path) {
			continue
		}
		found, err := c.secretsInBlob(ctx, repo, change.Path, change.To.ID)
		if err != nil {
			return err
		}
		if len(found) > 0 && change.From.Exists() && !change.From.IsSubmodule() {
			err := eachPiece(ctx, repo, change.From.ID, func(piece []byte, _ int) {
				found = slices.DeleteFunc(found, func(s secret.Secret) bool {
					return s.Value != "" && bytes.Contains(piece, []byte(s.Value))
				})
			})
			if err != nil {
				return err
			}
		}
		c.inLarge = append(c.inLarge, found...)
	}
	return nil
}

// secretsInBlob returns each secret once, whether it is new or not.
func (c *Change) secretsInBlob(ctx context.Context, repo *git.Repo, path, id string) (found []secret.Secret, err error) {
	seen := map[string]bool{}
	err = eachPiece(ctx, repo, id, func(piece []byte, firstLine int) {
		content := textOf(piece)
		secrets := append(c.ownSecretsIn(File{Path: path, New: content, data: piece}), secret.Scan(path, content)...)
		for _, s := range secrets {
			if !seen[s.Value] {
				seen[s.Value] = true
				s.Line = firstLine + bytes.Count(piece[:max(bytes.Index(piece, []byte(s.Value)), 0)], []byte("\n"))
				found = append(found, s)
			}
		}
	})
	return found, err
}

// eachPiece streams a blob to visit, with the number of the line on which each piece starts.
func eachPiece(ctx context.Context, repo *git.Repo, id string, visit func(piece []byte, firstLine int)) error {
	pieces := &pieceWriter{visit: visit, line: 1}
	if err := repo.Stream(ctx, "", pieces, "cat-file", "blob", id); err != nil {
		return err
	}
	visit(pieces.held, pieces.line)
	return nil
}

type pieceWriter struct {
	visit func(piece []byte, firstLine int)
	held  []byte
	line  int
}

// Write ends a piece with a line where it can, since half of an old key would be taken for a new one.
func (w *pieceWriter) Write(p []byte) (int, error) {
	w.held = append(w.held, p...)
	if len(w.held) < pieceBytes {
		return len(p), nil
	}
	end := lineStartNear(w.held, len(w.held))
	w.visit(w.held[:end], w.line)
	next := lineStartNear(w.held, end-overlapBytes)
	w.line += bytes.Count(w.held[:next], []byte("\n"))
	w.held = append(w.held[:0], w.held[next:]...)
	return len(p), nil
}

// lineStartNear returns the start of the line that an offset is in, or the offset itself if that is far before it.
func lineStartNear(data []byte, offset int) int {
	from := offset - overlapBytes
	if at := bytes.LastIndexByte(data[from:offset], '\n'); at >= 0 {
		return from + at + 1
	}
	return offset
}
