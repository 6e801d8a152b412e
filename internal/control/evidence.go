package control

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"gatekeeper/internal/attempt"
	"gatekeeper/internal/errkind"
	"gatekeeper/internal/git"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
	"gatekeeper/internal/run"
	"gatekeeper/internal/secret"
	"gatekeeper/internal/store"
)

// BriefFile is the one of an attempt's files that has its prompt.
const BriefFile = attempt.BriefFile

// maxFile is more than any log that gatekeeper writes; a report is the agent's own.
const maxFile = 8 << 20

// AttemptFiles names an attempt's brief, logs and report: this machine's, or the store's copies.
// There are none once `clean` has removed them.
func (rs Runs) AttemptFiles(ctx context.Context, runID string, a *record.Attempt) []string {
	copies, _ := rs.Store.AttemptFiles(ctx, runID, a.Seq)
	names := append([]string{}, slices.DeleteFunc(copies, func(name string) bool { return name == run.DiffCopy })...)
	entries, _ := os.ReadDir(rs.Home.AttemptDir(runID, a.Seq))
	for _, entry := range entries {
		if entry.Type().IsRegular() {
			names = append(names, entry.Name())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// AttemptFile returns one of them.
func (rs Runs) AttemptFile(ctx context.Context, runID string, a *record.Attempt, name string) (string, error) {
	body, err := rs.localFile(runID, a, name)
	if err != nil && name != run.DiffCopy {
		if copied, _ := rs.Store.AttemptFile(ctx, runID, a.Seq, name); copied != nil {
			return *copied, nil
		}
	}
	return body, err
}

func (rs Runs) localFile(runID string, a *record.Attempt, name string) (string, error) {
	missing := errkind.NotFound("the attempt has no file %q: it was never written, or `gatekeeper clean` has removed it",
		name)
	// The agent is told of this folder, and may have put a link or a pipe in it.
	root, err := os.OpenRoot(rs.Home.LogDir(runID))
	if err != nil || !fs.ValidPath(name) || strings.Contains(name, "/") {
		return "", missing
	}
	defer func() { _ = root.Close() }()
	inside := strings.TrimPrefix(rs.Home.AttemptDir(runID, a.Seq), root.Name()+"/") + "/" + name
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
	if a.EndedAt.IsZero() && name != BriefFile { // The run masks output only as its attempt ends.
		secret.HideLikely(&body)
	}
	return body, err
}

// AttemptDiff returns an attempt's changes, with likely secrets masked. It is empty until the
// attempt's snapshot has been taken.
func (rs Runs) AttemptDiff(ctx context.Context, r *record.Run, a *record.Attempt) (git.Patch, error) {
	p, err := rs.ProjectOf(ctx, r)
	if err == nil && p.Repo == nil {
		return copiedPatch(ctx, rs.Store, r.ID, a)
	}
	if err != nil || a.Tree == "" {
		return git.Patch{Files: []git.FileDiff{}}, err
	}
	patch, err := p.Repo.Patch(ctx, a.Base, a.Tree)
	if git.ExitedWith(err, 128) {
		return git.Patch{}, errkind.NotFound("git no longer has this attempt's snapshot; the step's commit, if it has one, shows what was kept")
	}
	secret.HideLikely(patch.Texts()...)
	return patch, err
}

// CommitDiff returns what a step's commit changes, with likely secrets masked. For a checkout that is
// elsewhere, that is the store's copy of the changes of the attempt that was committed.
func (rs Runs) CommitDiff(ctx context.Context, view RunView, step *record.Step) (git.Patch, error) {
	gone := errkind.NotFound("the commit of step %d cannot be read here; it is no longer in the repository, or was made elsewhere", step.Position)
	p, err := rs.ProjectOf(ctx, view.Run)
	if err != nil {
		return git.Patch{}, err
	}
	if p.Repo == nil {
		own := step.Own(view.Attempts)
		if len(own) == 0 {
			return git.Patch{}, gone
		}
		return copiedPatch(ctx, rs.Store, view.Run.ID, own[len(own)-1])
	}
	commit := step.Commit
	if step.Earlier != nil {
		commit = step.Earlier.Commit
	}
	treeAndParents, err := p.Repo.Run(ctx, "show", "--no-patch", "--format=%T %P", string(commit), "--")
	if err != nil {
		return git.Patch{}, gone
	}
	ids := append(strings.Fields(treeAndParents), "") // A first commit has no parent.
	base := git.CommitID(ids[1])
	// Of a merge, only what was done to git's own result is the step's work.
	if merge := view.Run.MergeOf(step); merge != nil {
		if kept, _ := p.Repo.Tip(ctx, merge.Work.Ref); kept != "" {
			base = kept
		}
	}
	patch, err := p.Repo.Patch(ctx, base, git.Tree(ids[0]))
	secret.HideLikely(patch.Texts()...)
	return patch, err
}

func copiedPatch(ctx context.Context, db *store.Store, runID string, a *record.Attempt) (git.Patch, error) {
	patch := git.Patch{Files: []git.FileDiff{}}
	copied, err := db.AttemptFile(ctx, runID, a.Seq, run.DiffCopy)
	switch {
	case copied != nil:
		return patch, json.Unmarshal([]byte(*copied), &patch)
	case err == nil && a.Tree != "" && !a.EndedAt.IsZero():
		return patch, errkind.NotFound("the store has no copy of this attempt's diff; the step's commit, if it has one, shows what was kept")
	}
	return patch, err
}

// AttemptDiffText returns, as one text, what an attempt's snapshot changes, with likely secrets masked.
func (rs Runs) AttemptDiffText(ctx context.Context, r *record.Run, a *record.Attempt) (string, error) {
	if rs.IsElsewhere(r) {
		patch, err := copiedPatch(ctx, rs.Store, r.ID, a)
		var whole strings.Builder
		for _, file := range patch.Files {
			whole.WriteString(file.Patch)
		}
		if errors.Is(err, errkind.ErrNotFound) {
			err = nil
		}
		return strings.TrimSpace(whole.String()), err
	}
	if kept, err := rs.Repo.Tip(ctx, a.Snapshot); a.Snapshot == "" || kept == "" {
		return "", err
	}
	patch := proc.NewExcerpt(1 << 20)
	err := rs.Repo.Stream(ctx, "", patch, "diff-tree", "-r", "--root", "--no-commit-id", "--patch", "--find-renames",
		"--no-ext-diff", "--no-textconv", string(a.Snapshot), "--")
	diff := strings.TrimSpace(patch.String())
	secret.HideLikely(&diff)
	return diff, err
}
