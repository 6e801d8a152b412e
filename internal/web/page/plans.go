package page

import (
	"net/http"
	"path"
	"slices"
	"strings"

	"gatekeeper/internal/control"
	"gatekeeper/internal/record"
)

// Shelf is a repository with some of its plans.
type Shelf struct {
	Repository control.Repository
	Plans      List[control.PlanProgress]
	Total      int
	// Runs stand in for the plans of a remote.
	Runs []control.Standing
	// Err says why its plans cannot be listed.
	Err error
}

// UnderWayFirst orders plans by how much they want attention: running, stopped, not begun, finished.
func UnderWayFirst(plans []control.PlanProgress) []control.PlanProgress {
	rank := func(pp control.PlanProgress) int {
		return slices.Index([]bool{
			pp.Run != nil && pp.Run.State.Active(), pp.Run != nil, pp.Err == nil && !pp.Finished(), true,
		}, true)
	}
	return slices.SortedStableFunc(slices.Values(plans), func(a, b control.PlanProgress) int { return rank(a) - rank(b) })
}

// Home shows every repository's plans.
func Home(shelves List[Shelf], latest []control.Standing) Screen {
	return Screen{Title: "Plans", Body: home(shelves, latest), section: sectionPlans}
}

// Repository shows one repository's plans.
func Repository(shelf Shelf) Screen {
	return Screen{Title: line(shelf.Repository.Name), Body: repository(shelf), section: sectionPlans}
}

// AddRepository asks for a path.
func AddRepository() Screen {
	return Screen{Title: "Add a repository", Body: addRepository(), section: sectionPlans}
}

// Browser shows a folder.
func Browser(repository control.Repository, folder string, entries List[control.Entry]) Screen {
	return Screen{
		Title: "Browse " + line(repository.Name), Body: browser(repository, folder, entries), section: sectionPlans,
	}
}

// NewPlan asks for a plan's text.
func NewPlan(repository control.Repository) Screen {
	return Screen{Title: "New plan", Body: newPlan(repository), section: sectionPlans}
}

// Preview shows what a run would do.
func Preview(p control.Prospect) Screen {
	return Screen{Title: line(p.Plan.Title), Body: preview(p), section: sectionPlans}
}

// History lists runs. Chosen is the id of the repository that they are limited to, if any.
func History(runs List[control.Standing], repositories []control.Repository, chosen string) Screen {
	return Screen{Title: "History", Body: history(runs, repositories, chosen), section: sectionHistory}
}

// Failure says why an address has nothing to show.
func Failure(status int, err error) Screen {
	title := "This cannot be shown"
	if status == http.StatusNotFound {
		title = "Not found"
	}
	return Screen{Title: title, Body: failure(title, err.Error())}
}

// planStanding words where a plan stands.
func planStanding(pp control.PlanProgress) (mood, string) {
	switch {
	case pp.Err != nil:
		return moodWarning, "Cannot be read"
	case pp.Run != nil:
		return runStanding(pp.Run)
	case pp.Apart && pp.Finished():
		return moodGood, "To be merged"
	case pp.Finished():
		return moodGood, "Completed"
	case pp.Completed() > 0:
		return moodIdle, "Partly done"
	}
	return moodIdle, "Not started"
}

// trail returns the folders that lead to one, outermost first.
func trail(folder string) []control.Entry {
	var entries []control.Entry
	at := ""
	for name := range strings.SplitSeq(path.Clean(folder), "/") {
		if name != "." && name != "" {
			at = path.Join(at, name)
			entries = append(entries, control.Entry{Name: name, Path: at})
		}
	}
	return entries
}

// waitsForPerson reports whether a run has stopped for something that Resume would not give it.
func waitsForPerson(r *record.Run) bool {
	causes := []record.Cause{
		record.CauseApproval, record.CauseManual, record.CauseLostCommit,
		record.CauseCost, record.CauseStepCost, record.CauseStepTokens,
	}
	return r != nil && r.Stop != nil && (slices.Contains(causes, r.Stop.Cause) || r.State == record.RunFailed && !r.HasStarted())
}

func isActive(r *record.Run) bool { return r != nil && r.State.Active() }

const planTemplate = `# Title of the plan

What every step should know: the goal, the conventions, what to leave alone.

## Step 1: The first change

What to do, and how to tell that it works.

## Step 2: The next change

Each step goes to a fresh agent, and becomes one commit.
`

func launchLabel(p control.Prospect) string {
	switch {
	case p.Run != nil && p.Run.HasStarted():
		return "Resume"
	case p.Run != nil:
		return "Start now"
	case p.Finished:
		return "Run again"
	}
	return "Start Execution"
}
