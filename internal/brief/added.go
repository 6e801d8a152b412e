package brief

import (
	_ "embed"
	"fmt"
	"path"
	"strings"
	"sync"
	"text/template"

	"gatekeeper/internal/gate"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// These write the steps that a run adds to its plan. Whatever they have from elsewhere is quoted.

const (
	quoteLimit    = 14 << 10
	commentsShown = 20
	hunkLines     = 12
	titleLimit    = 50
)

//go:embed added.md
var addedSource string

var addedLayout = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("added").Funcs(template.FuncMap{
		"quote":    func(s string) string { return text.Fenced(text.Truncate(text.Clean(s), quoteLimit)) },
		"lines":    func(lines []string) string { return strings.Join(lines, "\n") },
		"short":    text.ShortCommit[record.CommitID],
		"line":     text.Line,
		"describe": gate.Describe,
	}).Parse(addedSource))
})

func withBody(added record.Added, name string, data any) (record.Added, error) {
	var body strings.Builder
	if err := addedLayout().ExecuteTemplate(&body, name, data); err != nil {
		return added, fmt.Errorf("write the step %q: %w", added.Title, err)
	}
	added.Body = body.String()
	return added, nil
}

// ForRework returns the step that changes the work of one whose commit stays.
func ForRework(step *record.Step) (record.Added, error) {
	return withBody(record.Added{Kind: record.AddedRedo, Source: step.ID, Title: "Rework: " + step.Title}, "rework", step)
}

// Trouble is a merge that conflicts, or that fails some gates.
type Trouble struct {
	// Name is the branch that is merged, and Theirs its tip.
	Name         string
	Ours, Theirs record.CommitID
	Conflicts    []string
	Red          []record.GateResult
	// These have the messages of each side's commits.
	OurIntent, TheirIntent string
}

// ForMerge returns the step that finishes a merge.
func ForMerge(title string, trouble Trouble) (record.Added, error) {
	return withBody(record.Added{Kind: record.AddedMerge, Title: title}, "merge", trouble)
}

// ForChecks returns the step for the failed jobs of one matrix, given the log of the first.
func ForChecks(checks []record.ForgeCheck, head record.CommitID, log string) (record.Added, error) {
	var names []string
	for _, check := range checks {
		names = append(names, text.Line(check.Name, 200))
	}
	first := checks[0]
	added := record.Added{
		Kind:   record.AddedCheck,
		Source: first.Key(head),
		Title:  "Fix the failing check " + text.Line(first.Job(), titleLimit),
	}
	return withBody(added, "check", map[string]any{"Head": head, "Names": names, "Details": first.Details, "Log": log})
}

// ForThread returns the step that does what a reviewer asks.
func ForThread(thread record.Thread) (record.Added, error) {
	added := record.Added{Kind: record.AddedComment, Source: thread.ID, Title: "Address a review of the whole change"}
	about := ""
	if thread.File != "" {
		added.Title = "Address a comment on " + text.Line(path.Base(thread.File), titleLimit)
		hunk := strings.Split(thread.Hunk, "\n")
		about = strings.TrimSpace(thread.Place() + "\n" + strings.Join(hunk[max(0, len(hunk)-hunkLines):], "\n"))
	}
	comments := thread.Comments[:min(len(thread.Comments), commentsShown)]
	return withBody(added, "thread", map[string]any{"About": about, "Comments": comments})
}
