package check

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
	"gatekeeper/internal/workspace"
	"gatekeeper/internal/workspace/untracked"
)

const reinstallTimeout = 30 * time.Minute

// reinstaller starts the processes of gates and hooks. If Python has the project as an installed copy, it first
// installs that again, since the tests would otherwise pass or fail on the code of an earlier tree. An editable
// install would not do: it leaves compiled extensions and entry points as they were.
type reinstaller struct {
	*workspace.Workspace
	last *reinstall
}

// reinstall is what came of bringing the copies up to date with a tree.
type reinstall struct {
	tree   record.Tree
	copies []untracked.InstalledCopy
	// failure explains why one of them could not be installed. It is empty if all were.
	failure string
}

// Run fails in a process's place while a copy is out of date.
func (r reinstaller) Run(ctx context.Context, spec proc.Spec) (proc.Result, error) {
	if _, err := r.refresh(ctx); err != nil {
		return proc.Result{}, err
	}
	if r.last.failure == "" {
		return r.Workspace.Run(ctx, spec)
	}
	_, err := fmt.Fprint(spec.Stdout, r.last.failure)
	return proc.Result{ExitCode: 1}, err
}

// refresh reports whether there was anything to install.
func (r reinstaller) refresh(ctx context.Context) (bool, error) {
	copies := r.InstalledCopies()
	if r.last.tree == r.Tree() && slices.Equal(r.last.copies, copies) {
		return false, nil
	}
	done := reinstall{tree: r.Tree()}
	for _, c := range copies {
		failure, err := r.install(ctx, c)
		if err != nil {
			return false, err
		}
		done.failure += failure
	}
	if len(copies) > 0 {
		done.copies = r.InstalledCopies()
	}
	*r.last = done
	return len(copies) > 0, nil
}

func (r reinstaller) install(ctx context.Context, c untracked.InstalledCopy) (failure string, err error) {
	scratch, err := r.TempDir("install")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	// In the project's own build folder, setuptools would keep and install the modules that have been deleted.
	settings := filepath.Join(scratch, "setuptools.cfg")
	if err := os.WriteFile(settings, []byte("[build]\nbuild_base = "+scratch+"/build\n"), 0o600); err != nil {
		return "", err
	}
	argv := []string{c.Python, "-I", "-m", "pip", "install", "--quiet", "--retries=1", "--force-reinstall"}
	if c.ByUV {
		argv = []string{"uv", "pip", "install", "--quiet", "--python", c.Python, "--reinstall-package", c.Name}
	}
	argv = append(argv, "--no-deps", c.Source)

	var output bytes.Buffer
	// The second way needs no network, if the environment has the tools that build the project.
	for _, argv := range [][]string{argv, append(slices.Clone(argv), "--no-build-isolation")} {
		ended, err := r.Workspace.Run(ctx, proc.Spec{
			Argv:   slices.Concat([]string{"env", "DIST_EXTRA_CONFIG=" + settings}, argv),
			Stdout: &output, Stderr: &output, Timeout: reinstallTimeout,
		})
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
		if err != nil || ended.OK() {
			return "", err
		}
	}
	return fmt.Sprintf("%s\nPython has %s as an installed copy, which could not be installed again from these files. "+
		"Correct the error above, or install it with `pip install -e`.\n", &output, c.Name), nil
}
