package record

// ReportStatus is an agent's own account of its attempt.
type ReportStatus string

// The statuses of a report.
const (
	ReportDone      ReportStatus = "done"
	ReportUnchanged ReportStatus = "unchanged"
	ReportRedFirst  ReportStatus = "red-first"
	ReportManual    ReportStatus = "manual"
	ReportBlocked   ReportStatus = "blocked"
	ReportReplan    ReportStatus = "replan"
)

// Report is what an agent may leave at the end of an attempt. Its descriptions are what the agent reads.
type Report struct {
	Status       ReportStatus  `json:"status" jsonschema:"done: you made the changes. unchanged: none were needed. manual: a person must do or check something. blocked: you need a person's answer. replan: the plan itself must change. red-first: you added tests that are meant to fail for now."`
	Summary      string        `json:"summary" jsonschema:"A few sentences on what you did and where, for the commit message and for later steps."`
	Subject      string        `json:"subject,omitempty" jsonschema:"The first line of the commit message, if the step's title will not do."`
	Question     string        `json:"question,omitempty" jsonschema:"With status blocked: what you need a person to answer."`
	RemovedTests []RemovedTest `json:"removed_tests,omitempty" jsonschema:"Each test that you removed or skipped because the step calls for it."`

	ChangedTests  []DeclaredChange `json:"changed_tests,omitempty" jsonschema:"Each existing test, helper, fixture or golden file whose old version no longer passes, because the step changes that behaviour."`
	ChangedChecks []DeclaredChange `json:"changed_checks,omitempty" jsonschema:"Each script, make target or tool config behind a gate whose old version no longer passes, because the step calls for that."`

	Decisions []string `json:"decisions,omitempty" jsonschema:"Choices that later work in this repository should follow, a sentence each."`
	Lessons   []string `json:"lessons,omitempty" jsonschema:"What you learned about this repository that would save a later agent time, a sentence each."`

	Complexity   string      `json:"complexity,omitempty" jsonschema:"Only if the step is much larger than its text suggests: how."`
	Dependencies []string    `json:"dependencies,omitempty" jsonschema:"Work that must come first, and that the plan does not have."`
	Blockers     []string    `json:"blockers,omitempty" jsonschema:"What stops you and is beyond this step."`
	BlockerType  BlockerType `json:"blocker_type,omitempty" jsonschema:"The blockers' type: technical, dependency, unclear_requirement, external or knowledge_gap."`
	Suggestion   string      `json:"suggestion,omitempty" jsonschema:"With status replan: how the step could be split or changed."`
}

// Texts returns all that the agent wrote in its own words, for changing in place.
func (r *Report) Texts() []*string {
	texts := []*string{&r.Summary, &r.Subject, &r.Question, &r.Complexity, &r.Suggestion}
	for i := range r.RemovedTests {
		texts = append(texts, &r.RemovedTests[i].Reason)
	}
	for _, changes := range [][]DeclaredChange{r.ChangedTests, r.ChangedChecks} {
		for i := range changes {
			texts = append(texts, &changes[i].Name, &changes[i].Reason)
		}
	}
	for _, list := range [][]string{r.Decisions, r.Lessons, r.Dependencies, r.Blockers} {
		for i := range list {
			texts = append(texts, &list[i])
		}
	}
	return texts
}

// Is reports whether there is a report, with the given status.
func (r *Report) Is(status ReportStatus) bool { return r != nil && r.Status == status }
