// Package git runs the git CLI and parses its answers. It knows nothing of runs or plans.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
)

// timeout stops a git command that waits for something that will never come, such as a passphrase.
const timeout = 15 * time.Minute

// ErrNoRepository means that a folder is not inside a git checkout.
var ErrNoRepository = errors.New("not inside a git repository")

// The kinds of name that git has.
type (
	// Tree is the id of a tree.
	Tree = record.Tree
	// CommitID is the id of a commit, or empty for none.
	CommitID = record.CommitID
	// Ref is the full name of a ref.
	Ref = record.Ref
)

// Repo is one checkout: a repository's main one, or a linked worktree.
type Repo struct {
	// Root is the top of the work tree. GitDir is the checkout's own git folder, and CommonDir the
	// one that all worktrees share.
	Root, GitDir, CommonDir string
	// HooksDir honours core.hooksPath.
	HooksDir string
	// Scope, when set, ties git's processes to a run.
	Scope *proc.Scope

	// Disposable says that the repository is gatekeeper's own, and need not survive a power cut.
	Disposable bool

	env []string
}

// Open finds the checkout that holds dir.
func Open(ctx context.Context, dir string) (*Repo, error) {
	probe := &Repo{Root: dir}
	out, err := probe.Run(ctx, "rev-parse", "--path-format=absolute",
		"--show-toplevel", "--git-dir", "--git-common-dir", "--git-path", "hooks")
	if _, missing := errors.AsType[*proc.StartError](err); missing {
		return nil, fmt.Errorf("%w; install git 2.34 or later", err)
	}
	if failure, ok := errors.AsType[*Error](err); ok &&
		(strings.Contains(failure.Stderr, "not a git repository") || strings.Contains(failure.Stderr, "must be run in a work tree")) {
		return nil, fmt.Errorf("%s is %w; change to your project's folder, or run `git init` here", dir, ErrNoRepository)
	}
	if err != nil {
		return nil, err
	}
	paths := strings.Split(out, "\n")
	if len(paths) != 4 {
		return nil, errors.New("cannot locate the repository: gatekeeper needs git 2.34 or later, and a path with no line break in it")
	}
	return &Repo{Root: paths[0], GitDir: paths[1], CommonDir: paths[2], HooksDir: paths[3]}, nil
}

// WithIndex returns the same checkout, seen through another index file.
func (r *Repo) WithIndex(path string) *Repo { return r.with("GIT_INDEX_FILE=" + path) }

// WithoutIndex returns the same checkout with an empty index. Commands such as diff-tree read all of the index,
// although they need it only for attributes.
func (r *Repo) WithoutIndex() *Repo { return r.WithIndex("") }

// Bare returns the same repository, named outright, as safe.bareRepository may demand of a bare one.
func (r *Repo) Bare() *Repo { return r.with("GIT_DIR=" + r.GitDir) }

// WithWorkTree returns a repository whose git folder lies apart from its files.
func WithWorkTree(gitDir, root string) *Repo {
	repo := &Repo{Root: root, GitDir: gitDir, CommonDir: gitDir}
	return repo.with("GIT_DIR="+gitDir, "GIT_WORK_TREE="+root)
}

// WithIdentity returns the same checkout, with another author and committer than the user.
func (r *Repo) WithIdentity(name, email string) *Repo {
	return r.with("GIT_AUTHOR_NAME="+name, "GIT_AUTHOR_EMAIL="+email, "GIT_COMMITTER_NAME="+name, "GIT_COMMITTER_EMAIL="+email)
}

// WithDate returns the repository for commands whose commits and reflog entries have some date.
func (r *Repo) WithDate(date string) *Repo { return r.with("GIT_COMMITTER_DATE=" + date) }

func (r *Repo) with(env ...string) *Repo {
	other := *r
	other.env = slices.Concat(r.env, env)
	return &other
}

// Error is a git command that ran and failed.
type Error struct {
	Command  string
	ExitCode int
	Stderr   string
}

func (e *Error) Error() string {
	if e.Stderr == "" {
		return fmt.Sprintf("git %s exited with %d", e.Command, e.ExitCode)
	}
	return fmt.Sprintf("git %s: %s", e.Command, e.Stderr)
}

// ExitedWith reports whether err is a git command's exit with the given code.
func ExitedWith(err error, code int) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.ExitCode == code
}

// Run runs git and returns its output, less the final newline. Output is returned on failure too.
func (r *Repo) Run(ctx context.Context, args ...string) (string, error) {
	return r.Feed(ctx, "", args...)
}

// Feed is Run with text on git's standard input.
func (r *Repo) Feed(ctx context.Context, input string, args ...string) (string, error) {
	var out bytes.Buffer
	err := r.Stream(ctx, input, &out, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

// settings keep the user's display options out of what is parsed, and keep git from assuming that a
// file which it has just added will not change.
var settings = []string{
	"git", "-c", "core.splitIndex=false", "-c", "core.ignoreStat=false",
	"-c", "log.showSignature=false", "-c", "color.ui=false", "-c", "submodule.recurse=false",
	"-c", "i18n.commitEncoding=UTF-8", "-c", "i18n.logOutputEncoding=UTF-8",
	// By default git maps whole packs into memory.
	"-c", "core.packedGitWindowSize=16m", "-c", "core.packedGitLimit=64m",
}

// streamed keeps git from holding a file of up to 512 MB in memory. It then compresses such a file even when it
// only wants its id, so that is turned off.
var streamed = []string{"-c", "core.bigFileThreshold=32m", "-c", "pack.compression=0"}

// durable makes writes survive a power cut. On macOS, git's default method leaves them in the disk's own cache.
var durable = []string{"-c", "core.fsync=committed,reference,index", "-c", "core.fsyncMethod=fsync"}

// Stream runs git and copies its output to out.
func (r *Repo) Stream(ctx context.Context, input string, out io.Writer, args ...string) error {
	if input == "" {
		return r.pipe(ctx, nil, out, args...)
	}
	return r.pipe(ctx, strings.NewReader(input), out, args...)
}

func (r *Repo) pipe(ctx context.Context, in io.Reader, out io.Writer, args ...string) error {
	argv := slices.Concat(settings, durable, args)
	// A mere look at the user's checkout must not lock their index.
	env := []string{"LANGUAGE=en", "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0"}
	if args[0] == "unpack-objects" {
		argv = slices.Concat(settings, streamed, durable, args)
	}
	if r.Disposable {
		argv = slices.Concat(settings, streamed, []string{"-c", "core.fsync=none"}, args)
		env = append(env, "GIT_OPTIONAL_LOCKS=1")
	}
	stderr := proc.NewExcerpt(4 << 10)
	spec := proc.Spec{
		Argv: argv, Dir: r.Root, Stdin: in, Stdout: out, Stderr: stderr,
		Env:     append(env, r.env...),
		Timeout: timeout, Scope: r.Scope, KeepDescendants: true,
	}
	result, err := proc.Run(ctx, spec)
	switch {
	case err != nil:
		return err
	case result.Ending == proc.Cancelled:
		return context.Cause(ctx)
	case result.Ending == proc.TimedOut:
		return fmt.Errorf("git %s did not finish in %s", args[0], timeout)
	case !result.OK():
		return &Error{Command: args[0], ExitCode: result.ExitCode, Stderr: strings.TrimSpace(stderr.String())}
	}
	return nil
}

// lookup runs a query that exits 1 when it has no answer.
func (r *Repo) lookup(ctx context.Context, args ...string) (string, error) {
	out, err := r.Run(ctx, args...)
	if ExitedWith(err, 1) {
		return "", nil
	}
	return out, err
}

// Config returns a setting, or "" if it is not set.
func (r *Repo) Config(ctx context.Context, args ...string) (string, error) {
	return r.lookup(ctx, append([]string{"config"}, args...)...)
}

// Version returns git's version, such as "2.39.5".
func (r *Repo) Version(ctx context.Context) (string, error) {
	out, err := r.Run(ctx, "version")
	return strings.TrimPrefix(out, "git version "), err
}

// IsAtLeast reports whether git is of a version 2.minor or later.
func (r *Repo) IsAtLeast(ctx context.Context, minor int) (bool, error) {
	version, err := r.Version(ctx)
	var major, found int
	_, _ = fmt.Sscanf(version, "%d.%d", &major, &found) // What cannot be read is taken to be new.
	return major != 2 || found >= minor, err
}

// Hook returns the path of a hook, or "" if the repository has none that can run.
func (r *Repo) Hook(name string) string {
	path := filepath.Join(r.HooksDir, name)
	if info, err := os.Stat(path); err != nil || info.IsDir() || info.Mode()&0o111 == 0 {
		return ""
	}
	return path
}

func splitNUL(s string) []string {
	if s == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(s, "\x00"), "\x00")
}

// JoinNUL prepares a list for a command that takes -z.
func JoinNUL(items []string) string { return strings.Join(items, "\x00") + "\x00" }
