package progress

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/git"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/record"
)

// entry is one set of trailers in the history.
type entry struct {
	Trailers
	commit  git.CommitID
	summary string
	loss    record.Loss
}

// History is what a branch's commits say about every plan, newest first.
type History struct {
	entries []entry
}

const revertPhrase = "This reverts commit "

// Read returns the history that leads to a commit.
func Read(ctx context.Context, repo *git.Repo, commit git.CommitID) (History, error) {
	if commit == "" {
		return History{}, nil
	}
	return readFrom(ctx, repo, string(commit))
}

func readFrom(ctx context.Context, repo *git.Repo, tips ...string) (History, error) {
	filters := []string{"--fixed-strings", "--grep=" + keyPlan + ": ", "--grep=" + revertPhrase}
	commits, err := repo.Log(ctx, append(filters, tips...)...)
	for i, c := range commits {
		// Reverting a merge reverts every commit that it brought in.
		if m := revertedMerge.FindStringSubmatch(c.Message); m != nil {
			brought, _ := repo.Run(ctx, "rev-list", m[1], "^"+m[2], "--") // A rebase may have left these ids behind.
			for id := range strings.FieldsSeq(brought) {
				commits[i].Message += "\n" + revertPhrase + id
			}
		}
	}
	return historyOf(commits), err
}

var (
	revertedID      = regexp.MustCompile(`(?m)^` + revertPhrase + `([0-9a-f]{7,})`)
	revertedMerge   = regexp.MustCompile(revertPhrase + `([0-9a-f]{7,}), reversing\s+changes made to ([0-9a-f]{7,})`)
	revertedSubject = regexp.MustCompile(`^Revert "(.*)"$`)
	planLine        = regexp.MustCompile(`(?m)^([ \t]*)` + keyPlan + `: `)
	paragraphBreak  = regexp.MustCompile(`\n[ \t]*\n`)
)

func historyOf(commits []git.Commit) History {
	var h History
	// Newest first, so that a revert which was itself reverted is known before it is applied.
	reverted := make([]bool, len(commits))
	for i, c := range commits {
		entries := entriesOf(c)
		if len(entries) == 0 && !reverted[i] {
			for _, target := range revertTargets(c, commits[i+1:]) {
				reverted[i+1+target] = true
			}
		}
		for _, e := range entries {
			if reverted[i] {
				e.loss = record.LossReverted
			}
			h.entries = append(h.entries, e)
		}
	}
	return h
}

// revertTargets finds what a commit reverts among older ones. After a rebase the id that it names
// is gone, and only the subject still points the way.
func revertTargets(c git.Commit, older []git.Commit) []int {
	var targets []int
	for _, m := range revertedID.FindAllStringSubmatch(c.Message, -1) {
		if i := slices.IndexFunc(older, func(o git.Commit) bool { return strings.HasPrefix(string(o.ID), m[1]) }); i >= 0 {
			targets = append(targets, i)
		}
	}
	if m := revertedSubject.FindStringSubmatch(c.Subject()); m != nil && len(targets) == 0 {
		if i := slices.IndexFunc(older, func(o git.Commit) bool { return o.Subject() == m[1] }); i >= 0 {
			targets = append(targets, i)
		}
	}
	return targets
}

// entriesOf returns a commit's sets of trailers, newest first. A squash leaves several in one
// message, or indents them.
func entriesOf(c git.Commit) []entry {
	var entries []entry
	paragraphs := paragraphBreak.Split(strings.TrimSpace(c.Message), -1)
	for i, paragraph := range slices.Backward(paragraphs) {
		m := planLine.FindStringSubmatch(paragraph)
		if m == nil {
			continue
		}
		e := entry{Trailers: parseTrailers(paragraph), commit: c.ID}
		if len(entries) > 0 || m[1] != "" {
			e.loss = record.LossSquashed
		} else if i > 1 {
			e.summary = strings.Join(paragraphs[1:i], "\n\n")
		}
		entries = append(entries, e)
	}
	return entries
}

// LatestPlan returns the plan that the newest of gatekeeper's commits belongs to, and its run.
func (h History) LatestPlan() (name, runID string) {
	if len(h.entries) == 0 {
		return "", ""
	}
	return h.entries[0].Plan, h.entries[0].RunID
}

// StepOfRun names one run's go at a step.
type StepOfRun struct{ RunID, StepID string }

// Committed returns the steps that have commits, of every plan.
func (h History) Committed() map[StepOfRun]bool {
	steps := map[StepOfRun]bool{}
	for _, e := range h.entries {
		steps[StepOfRun{e.RunID, e.StepID}] = true
	}
	return steps
}

// Debt returns what a plan's newest commit owes.
func (h History) Debt(q Query) record.Debt {
	for _, e := range h.entriesFor(q) {
		if e.loss != record.LossReverted {
			return e.Debt
		}
	}
	return record.Debt{}
}

// TrailersIn returns a commit's own trailers, and false if it is not one of gatekeeper's.
func TrailersIn(c git.Commit) (Trailers, bool) {
	if entries := entriesOf(c); len(entries) > 0 {
		return entries[0].Trailers, true
	}
	return Trailers{}, false
}

// MarksIn returns the marks that some commits carry, given the newest first.
func MarksIn(commits []git.Commit) (marks []record.Mark) {
	for _, c := range slices.Backward(commits) {
		t, _ := TrailersIn(c)
		marks = append(marks, t.Marks...)
	}
	return marks
}

// Query names the plan whose progress is wanted.
type Query struct {
	// Name is the plan's path, and FormerName one whose change no commit records yet.
	Name, FormerName string
	Plan             *plan.Plan
	// RunID is the run that asks, if any. With Again, only its own commits count.
	RunID string
	Again bool
}

// Steps returns a record for each step of a plan that has one, by id.
func (h History) Steps(q Query) map[string]record.Progress {
	records, texts := map[string]record.Progress{}, map[string]string{}
	for _, e := range slices.Backward(h.entriesFor(q)) {
		for _, mark := range e.Marks {
			applyMark(records, mark, e.RunID)
		}
		if e.StepID == "" {
			continue
		}
		r := record.Progress{
			State: record.StepCompleted, Loss: e.loss, Commit: e.commit, RunID: e.RunID,
			Summary: e.summary, Flags: e.Flags, Evidence: e.Evidence, Reviewed: e.Reviewed,
		}
		if e.loss != "" {
			r.State = record.StepPending
		} else if slices.Contains(e.Flags, record.FlagManual) {
			r.State = record.StepManual
		}
		records[e.StepID], texts[e.StepID] = r, e.Text
	}
	// A step that was replaced stands as the last of its replacements does.
	for _, revision := range slices.Backward(h.Revisions(q)) {
		if r, known := records[revision.Steps[len(revision.Steps)-1].ID]; known {
			records[revision.Replaces] = r
		}
	}
	byCurrentID := map[string]record.Progress{}
	partners := plan.Match(slices.Collect(maps.Keys(records)), q.Plan.IDs())
	maps.DeleteFunc(texts, func(id, _ string) bool { return records[id].Commit == "" })
	matchRetitled(partners, texts, q.Plan)
	for current, earlier := range partners {
		r := records[earlier]
		r.Edited = current != earlier
		byCurrentID[current] = r
	}
	for _, step := range q.Plan.Steps {
		if r := byCurrentID[step.ID]; r.Commit != "" && !r.Reviewed {
			r.Unchecked = step.Criteria
			byCurrentID[step.ID] = r
		}
	}
	return byCurrentID
}

// matchRetitled adds the partners of steps that have a new title over the same text, given the digest of each
// committed step's text. A text that two steps have, now or in the history, tells nothing.
func matchRetitled(partners, texts map[string]string, p *plan.Plan) {
	earlier := map[string][]string{}
	for id, digest := range texts {
		earlier[digest] = append(earlier[digest], id)
	}
	for _, id := range partners {
		delete(earlier, texts[id])
	}
	delete(earlier, "")
	if len(earlier) == 0 {
		return
	}
	current := map[string][]string{}
	for _, step := range p.Steps {
		digest := step.TextDigest()
		current[digest] = append(current[digest], step.ID)
	}
	for digest, was := range earlier {
		if now := current[digest]; len(was) == 1 && len(now) == 1 && partners[now[0]] == "" {
			partners[now[0]] = was[0]
		}
	}
}

func applyMark(records map[string]record.Progress, mark record.Mark, runID string) {
	switch r := records[mark.StepID]; mark.Kind {
	case record.MarkSkipped:
		records[mark.StepID] = record.Progress{State: record.StepSkipped, RunID: runID}
	case record.MarkFailed:
		records[mark.StepID] = record.Progress{State: record.StepFailed, RunID: runID}
	case record.MarkConfirmed:
		r.State, r.Loss, r.RunID = record.StepCompleted, "", runID
		records[mark.StepID] = r
	case record.MarkReopened:
		delete(records, mark.StepID)
	}
}

// entriesFor selects the entries that are about a plan, following it back through its moves.
func (h History) entriesFor(q Query) []entry {
	names := map[string]bool{planKey(q.Name): true, planKey(q.FormerName): true}
	onlyRun := ""
	if q.Again {
		onlyRun = q.RunID
	}
	var selected []entry
	for _, e := range h.entries {
		if !names[e.Plan] {
			delete(names, e.MovedFrom) // Whatever has that path now is another plan.
			continue
		}
		if e.MovedFrom != "" {
			names[e.MovedFrom] = true
		}
		if onlyRun != "" && e.RunID != onlyRun {
			continue
		}
		if e.Again {
			onlyRun = e.RunID
		}
		selected = append(selected, e)
	}
	return withoutPredecessors(selected, q)
}

// withoutPredecessors drops the entries of other plans that once had the same path: those under
// another title, unless every step done under that title is still in the plan, word for word.
func withoutPredecessors(entries []entry, q Query) []entry {
	current := map[string]bool{"": true}
	for _, id := range q.Plan.IDs() {
		current[id] = true
	}
	title := Subject(q.Plan.Title)
	otherPlan := map[string]bool{}
	for _, e := range entries {
		if e.Title != title && e.Title != "" && e.RunID != q.RunID && !current[e.StepID] && !record.IsAddedID(e.StepID) {
			otherPlan[e.Title] = true
		}
	}
	return slices.DeleteFunc(entries, func(e entry) bool { return otherPlan[e.Title] && e.RunID != q.RunID })
}

// ChangedByOthers returns the paths that commits other than steps' have changed, in the history of head
// and not in that of since, which may be empty or gone.
func ChangedByOthers(ctx context.Context, repo *git.Repo, since, head git.CommitID) (map[string]bool, error) {
	if head == "" {
		return nil, nil
	}
	args := []string{
		"log", "--ignore-missing", "--invert-grep", "--grep=^" + keyStep + ": ",
		"--no-renames", "--no-show-signature", "--name-only", "--format=", "-z", string(head),
	}
	if since != "" {
		args = append(args, "^"+string(since))
	}
	list, err := repo.Run(ctx, append(args, "--")...)
	paths := map[string]bool{}
	for path := range strings.SplitSeq(list, "\x00") {
		paths[path] = true
	}
	return paths, err
}

// Knows reports whether any commit is one of the plan's.
func (h History) Knows(q Query) bool { return len(h.entriesFor(q)) > 0 }

// Edited returns a warning for each of a plan's completed steps whose text has changed since its commit.
func (h History) Edited(q Query) (warnings []string) {
	records := h.Steps(q)
	for i, step := range q.Plan.Steps {
		if r := records[step.ID]; r.Edited && r.State == record.StepCompleted {
			warnings = append(warnings, EditedWarning(i+1, step.ID))
		}
	}
	return warnings
}

// EditedWarning says how to have an edited step done again. Name is its position in a run, or its id.
func EditedWarning(position int, name string) string {
	return fmt.Sprintf("Step %d has been edited since it was committed, and still counts as done. "+
		"`gatekeeper redo %s --note \"Follow the new text\"` has it done again.", position, name)
}
