// Package tree decides which files of a folder are indexed, and reads them without leaving it.
package tree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"gatekeeper/internal/config"
	"gatekeeper/internal/git"
	"gatekeeper/internal/index/parallel"
	"gatekeeper/internal/proc"
)

// Tree is a git checkout, or a plain folder.
type Tree struct {
	Root string
	// Repo is nil for a plain folder.
	Repo *git.Repo
}

// Find returns the checkout that holds dir. A folder that is in none, or that its checkout ignores,
// is a tree of its own.
func Find(ctx context.Context, dir string) (Tree, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return Tree{}, err
	}
	if !belowGit(dir) {
		return Tree{Root: dir}, nil
	}
	repo, err := git.Open(ctx, dir)
	if _, noGit := errors.AsType[*proc.StartError](err); noGit || errors.Is(err, git.ErrNoRepository) {
		return Tree{Root: dir}, nil
	}
	if err != nil {
		return Tree{}, err
	}
	if dir != repo.Root {
		if _, err := repo.Run(ctx, "check-ignore", "--quiet", "--", dir); err == nil {
			return Tree{Root: dir}, nil
		}
	}
	return Tree{Root: repo.Root, Repo: repo}, nil
}

// belowGit saves starting git where it could find nothing.
func belowGit(dir string) bool {
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
		return true
	}
	return dir != filepath.Dir(dir) && belowGit(filepath.Dir(dir))
}

// File is one that git would not ignore.
type File struct {
	// Path is from the root, with slashes.
	Path string
	Stamp
	// Skip says why the file is not indexed, if it is not.
	Skip Skip
}

// Stamp changes when a file does.
type Stamp struct{ Size, Modified, Changed, Inode int }

// Settled reports whether any write after a moment is sure to change the stamp. One in the same
// tick of the file system's clock might not.
func (s Stamp) Settled(moment time.Time) bool {
	tick := 25 * time.Millisecond
	if s.Changed%int(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return moment.Sub(time.Unix(0, int64(s.Changed))).Abs() > tick
}

// List returns the tree's files, in order of path.
func (t Tree) List(ctx context.Context, settings config.Index) ([]File, error) {
	paths, err := t.paths(ctx, newRules(settings))
	if err != nil {
		return nil, fmt.Errorf("list the files in %s: %w", t.Root, err)
	}
	return t.Describe(paths, settings), nil
}

// Describe returns the files at some paths, in order of path. It sorts the paths too.
func (t Tree) Describe(paths []string, settings config.Index) []File {
	rules := newRules(settings)
	slices.Sort(paths)
	paths = slices.Compact(paths) // git lists each side of a conflict.
	files := make([]File, len(paths))
	parallel.Each(len(paths), func(i int) {
		var stat unix.Stat_t
		if unix.Lstat(t.Root+"/"+paths[i], &stat) != nil || stat.Mode&unix.S_IFMT == unix.S_IFDIR {
			return // It was deleted, or is a repository of its own.
		}
		f := File{Path: paths[i], Stamp: Stamp{int(stat.Size), int(stat.Mtim.Nano()), int(stat.Ctim.Nano()), int(stat.Ino)}}
		if f.Skip = rules.skip(f); stat.Mode&unix.S_IFMT != unix.S_IFREG {
			f.Skip = Link
		}
		files[i] = f
	})
	return slices.DeleteFunc(files, func(f File) bool { return f.Path == "" })
}

func (t Tree) paths(ctx context.Context, rules rules) ([]string, error) {
	if t.Repo == nil {
		return walk(ctx, t.Root, rules)
	}
	out, err := t.Repo.Run(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

// Reader reads a tree's files.
type Reader struct{ *os.Root }

// Reader returns a Reader, which must be closed.
func (t Tree) Reader() (Reader, error) {
	root, err := os.OpenRoot(t.Root)
	return Reader{root}, err
}

// Read returns a regular file's content, and follows no link out of the tree to get it.
func (r Reader) Read(path string) ([]byte, error) {
	listed, err := r.Lstat(path)
	if err != nil {
		return nil, err
	}
	f, err := r.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() || !listed.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "read", Path: path, Err: errors.Join(err, errors.New("not a regular file"))}
	}
	data := make([]byte, info.Size())
	n, err := f.ReadAt(data, 0)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}
