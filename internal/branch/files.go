package branch

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gatekeeper/internal/git"
)

// likeness says how a file on disk stands to a version that git has.
type likeness int

const (
	same likeness = iota
	missing
	// cutShort is the start of that version, with nothing else.
	cutShort
	different
)

// compare reads a file's very bytes, and not what git would make of them.
func compare(ctx context.Context, checkout *git.Repo, path string, entry git.Entry) (likeness, error) {
	if !checkout.HoldsEntry(path) {
		return missing, nil
	}
	content, size, err := openEntry(filepath.Join(checkout.Root, path))
	if err != nil {
		return different, nil // What cannot be read must not be overwritten.
	}
	defer func() { _ = content.Close() }()
	if blobID(content, size, len(entry.ID)) == entry.ID {
		return same, nil
	}
	if _, err := content.Seek(0, io.SeekStart); err != nil {
		return different, err
	}
	// Line endings and filters make a file differ from its blob, so git is asked what it would write.
	comparison := &comparer{file: content}
	if err := checkout.Stream(ctx, "", comparison, "cat-file", "--filters", "--path="+path, entry.ID); err != nil {
		return different, err
	}
	result := comparison.result()
	if result == different && differsOnlyInLineEndings(ctx, checkout, path, entry) {
		return same, nil
	}
	return result, nil
}

// differsOnlyInLineEndings reports whether git finds a file unchanged with no filter's help.
func differsOnlyInLineEndings(ctx context.Context, checkout *git.Repo, path string, entry git.Entry) bool {
	filter, err := checkout.Run(ctx, "check-attr", "filter", "--", path)
	if err != nil || !strings.HasSuffix(filter, ": unspecified") {
		return false
	}
	id, _ := checkout.Run(ctx, "hash-object", "--", path)
	return id == entry.ID
}

type linkTarget struct{ *strings.Reader }

func (linkTarget) Close() error { return nil }

// openEntry opens a file, or for a link the text that git stores for it.
func openEntry(path string) (io.ReadSeekCloser, int64, error) {
	if target, err := os.Readlink(path); err == nil {
		return linkTarget{strings.NewReader(target)}, int64(len(target)), nil
	}
	info, err := os.Lstat(path)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() {
		return nil, 0, fs.ErrInvalid
	}
	file, err := os.Open(path)
	return file, info.Size(), err
}

// blobID is the id that git gives some content, in a repository whose ids have so many digits.
func blobID(content io.Reader, size int64, digits int) string {
	sum := sha1.New()
	if digits == 2*sha256.Size {
		sum = sha256.New()
	}
	_, _ = fmt.Fprintf(sum, "blob %d\x00", size)
	_, _ = io.Copy(sum, content) // A short read gives another id.
	return hex.EncodeToString(sum.Sum(nil))
}

// comparer holds what is written to it against a file.
type comparer struct {
	file           io.Reader
	ended, differs bool
}

func (c *comparer) Write(p []byte) (int, error) {
	onDisk := make([]byte, len(p))
	n, _ := io.ReadFull(c.file, onDisk)
	c.ended = c.ended || n < len(p)
	c.differs = c.differs || !bytes.Equal(onDisk[:n], p[:n])
	return len(p), nil
}

func (c *comparer) result() likeness {
	more, _ := c.file.Read(make([]byte, 1))
	switch {
	case c.differs || more > 0:
		return different
	case c.ended:
		return cutShort
	}
	return same
}

// isSparse reports whether a tracked file is missing because the checkout leaves it out.
func isSparse(ctx context.Context, checkout *git.Repo, path string) bool {
	listed, _ := checkout.Run(ctx, "--literal-pathspecs", "ls-files", "-t", "--", path)
	return strings.HasPrefix(listed, "S ")
}

// obstacles returns the files on disk that stand where a new file is to go, less those that are leaving.
func obstacles(checkout *git.Repo, path string, leaving map[string]bool) []string {
	var found []string
	disk := os.DirFS(checkout.Root)
	for name := path; name != "."; name = filepath.Dir(name) {
		info, err := fs.Lstat(disk, name)
		switch {
		case err != nil:
		case !info.IsDir():
			if !isLeaving(disk, name, info, leaving) && checkout.HoldsEntry(name) {
				found = append(found, name)
			}
		case name == path:
			_ = fs.WalkDir(disk, name, func(inner string, entry fs.DirEntry, _ error) error {
				if entry != nil && !entry.IsDir() && !leaving[inner] {
					found = append(found, inner)
				}
				return nil
			})
		}
	}
	return found
}

// isLeaving also knows a file under another spelling, on a disk that ignores letter case.
func isLeaving(disk fs.FS, name string, info fs.FileInfo, leaving map[string]bool) bool {
	if leaving[name] {
		return true
	}
	for other, leaves := range leaving {
		if leaves && strings.EqualFold(other, name) {
			otherInfo, err := fs.Lstat(disk, other)
			return err == nil && os.SameFile(info, otherInfo)
		}
	}
	return false
}

// smallFile is a file that is held in memory for a moment.
type smallFile struct {
	content []byte
	mode    fs.FileMode
}

const maxSmallFile = 64 << 20

// read returns those of some paths that are small, plain files.
func (m *move) read(paths []string) map[string]smallFile {
	files := map[string]smallFile{}
	for _, path := range paths {
		name := filepath.Join(m.checkout.Root, path)
		info, err := os.Lstat(name)
		if err != nil || !info.Mode().IsRegular() || info.Size() > maxSmallFile {
			continue
		}
		if content, err := os.ReadFile(name); err == nil {
			files[path] = smallFile{content, info.Mode().Perm()}
		}
	}
	return files
}

func (f smallFile) write(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, f.content, f.mode)
}
