package page

import (
	"net/url"
	"slices"

	"gatekeeper/internal/author"
	"gatekeeper/internal/control"
	"gatekeeper/internal/plan"
)

// DraftURL is the address of a draft.
func DraftURL(id string) string { return "/drafts/" + url.PathEscape(id) }

func startURL(repositoryID, way string) string {
	return RepositoryURL(repositoryID) + "/plans/new" + way
}

// Templates asks for the values of the chosen template.
func Templates(r control.Repository, all []author.Template, chosen author.Template) Screen {
	return Screen{Title: "New plan from a template", Body: templates(r, all, chosen), section: sectionPlans}
}

// Blank asks for the least that makes a plan.
func Blank(r control.Repository) Screen {
	return Screen{Title: "New blank plan", Body: blank(r), section: sectionPlans}
}

// Idea asks what to draft, and lists the drafts that are not saved.
func Idea(r control.Repository, unsaved []author.OpenDraft) Screen {
	return Screen{Title: "Draft a plan", Body: idea(r, unsaved), section: sectionPlans}
}

// Draft shows a draft's agent at work, its questions or its plan.
func Draft(r control.Repository, d author.OpenDraft) Screen {
	_, label := draftStanding(d)
	return Screen{Title: "Draft: " + label, Body: draft(r, d), section: sectionPlans}
}

func draftStanding(d author.OpenDraft) (mood, string) {
	switch {
	case d.Saved:
		return moodGood, "Saved"
	case d.Working:
		return moodBusy, "The agent is at work"
	case d.Text != "":
		return moodGood, "Ready to save"
	case len(d.Questions) > 0:
		return moodHeld, "Waiting for your answers"
	}
	return moodWarning, "Stopped"
}

// answerTo returns what was last said to a question: which suggestion, or else the user's own words.
func answerTo(d author.OpenDraft, question int) (suggestion int, own string) {
	if question >= len(d.Answers) {
		return 0, ""
	}
	if i := slices.Index(d.Questions[question].Suggestions, d.Answers[question].Answer); i >= 0 {
		return i, ""
	}
	return 0, d.Answers[question].Answer
}

// fallback words what a variable is if it is left empty.
func fallback(v plan.Variable) string {
	if v.Default == nil {
		return ""
	}
	return line(plan.Expand(*v.Default, map[string]string{
		"title": "the plan's title", "name": "the plan's name", "date": "today's date",
	}))
}
