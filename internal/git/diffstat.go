package git

import (
	"context"
	"strconv"
	"strings"

	"gatekeeper/internal/record"
)

// Diffstats returns the size of each commit's change to its first parent. One that has been pruned is left out.
func (r *Repo) Diffstats(ctx context.Context, commits []CommitID) (map[CommitID]record.Diffstat, error) {
	stats := map[CommitID]record.Diffstat{}
	if len(commits) == 0 {
		return stats, nil
	}
	out, err := r.Feed(ctx, asLines(commits), "log", "--no-walk", "--ignore-missing", "--stdin", "--root", "--format=%H",
		"--numstat",
		"--find-renames", "--diff-merges=first-parent", "--no-show-signature", "--no-notes", "--no-ext-diff", "--no-textconv")
	var commit CommitID
	for line := range strings.Lines(out) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if isObjectID(fields[0]) {
			commit = CommitID(fields[0])
			stats[commit] = record.Diffstat{}
		} else if len(fields) > 2 {
			added, _ := strconv.Atoi(fields[0]) // A binary file has a dash.
			removed, _ := strconv.Atoi(fields[1])
			was := stats[commit]
			stats[commit] = record.Diffstat{Files: was.Files + 1, Added: was.Added + added, Removed: was.Removed + removed}
		}
	}
	return stats, err
}

func asLines(commits []CommitID) string {
	var lines strings.Builder
	for _, commit := range commits {
		lines.WriteString(string(commit) + "\n")
	}
	return lines.String()
}

// Diffstat returns the size of a patch, and whether that has all of the change.
func (p Patch) Diffstat() (stat record.Diffstat, whole bool) {
	whole = p.More == 0
	for _, file := range p.Files {
		_, hunks, _ := strings.Cut(file.Patch, "\n@@ ")
		stat.Files++
		stat.Added += strings.Count(hunks, "\n+")
		stat.Removed += strings.Count(hunks, "\n-")
		whole = whole && !file.Omitted
	}
	return stat, whole
}

// Span returns the newest of some commits on one branch, and the commit to compare that with to see all of
// their work: the one before the oldest, or the last that was merged in from a branch which lacks them.
func (r *Repo) Span(ctx context.Context, commits []CommitID) (base, newest CommitID, err error) {
	ids := strings.Fields(asLines(commits))
	oldest, err := r.Run(ctx, append([]string{"merge-base", "--octopus"}, ids...)...)
	if err != nil {
		return "", "", err
	}
	tips, err := r.Run(ctx, append([]string{"merge-base", "--independent"}, ids...)...)
	if err != nil {
		return "", "", err
	}
	tip, _, _ := strings.Cut(tips, "\n")
	newest = CommitID(tip)
	merges, err := r.Run(ctx, "rev-list", "--first-parent", "--merges", "--parents", oldest+".."+tip, "--")
	if err != nil {
		return "", "", err
	}
	for line := range strings.Lines(merges) {
		merged := CommitID(strings.Fields(line)[2])
		if has, err := r.Contains(ctx, merged, CommitID(oldest)); err != nil || !has {
			return merged, newest, err
		}
	}
	base, err = r.Parent(ctx, CommitID(oldest))
	return base, newest, err
}
