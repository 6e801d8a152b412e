// Package page is the dashboard's HTML. Text from plans, agents and gates reaches it only through
// templ's escaping, or through markdown, which lets no HTML by.
package page

//go:generate go run github.com/a-h/templ/cmd/templ@v0.3.1118 generate -log-level warn

import (
	"fmt"
	"maps"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/a-h/templ"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// LivePrefix goes before a page's address to make that of its event stream.
const LivePrefix = "/live"

// Screen is what one address shows.
type Screen struct {
	Title string
	Body  templ.Component
	// Log is the part of Body that grows line by line, if it has one.
	Log *Log

	section section
}

// section is an entry in the top bar.
type section string

const (
	sectionPlans   section = "Plans"
	sectionQueue   section = "Queue"
	sectionHistory section = "History"
)

// Pager is a place in a long list.
type Pager struct {
	// Page counts from one.
	Page  int
	More  bool
	Query url.Values
}

func (p Pager) url(page int) string {
	query := url.Values{}
	maps.Copy(query, p.Query)
	query.Set("page", strconv.Itoa(page))
	return "?" + query.Encode()
}

// List is one page of a list.
type List[T any] struct {
	Items []T
	Pager
}

// RepositoryURL is the address of a repository's plans.
func RepositoryURL(id string) string { return "/repositories/" + url.PathEscape(id) }

// PreviewURL is the address of a plan.
func PreviewURL(repositoryID, plan string) string {
	return RepositoryURL(repositoryID) + "/preview?plan=" + url.QueryEscape(plan)
}

func browseURL(repositoryID, folder string) string {
	return RepositoryURL(repositoryID) + "/browse?path=" + url.QueryEscape(folder)
}

// RunURL is the address of a run.
func RunURL(id string) string { return "/runs/" + url.PathEscape(id) }

// line makes one line of anyone's text.
func line(s string) string { return text.Line(s, 500) }

func capital(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	if size == 0 || strings.HasPrefix(s, "gatekeeper") {
		return s
	}
	return string(unicode.ToUpper(first)) + s[size:]
}

// sentence dresses one of gatekeeper's messages, which are written to follow a colon. One that
// starts with a path or a name keeps its spelling.
func sentence(s string) string {
	s = inPageTerms(strings.TrimSpace(text.Clean(s)))
	if word, _, _ := strings.Cut(s, " "); !strings.ContainsAny(word, "./_") {
		s = capital(s)
	}
	if last, _ := utf8.DecodeLastRuneInString(s); !strings.Contains(s, "\n") && !strings.ContainsRune(".?!:…", last) {
		s += "."
	}
	return s
}

// words turns a stored word, such as gate_failed, into a label.
func words[T ~string](word T) string {
	return capital(strings.ReplaceAll(line(string(word)), "_", " "))
}

func lines(list []string) string { return text.Clean(strings.Join(list, "\n")) }

func percent(part, whole float64) string {
	if whole <= 0 {
		return "0%"
	}
	return fmt.Sprintf("%.2f%%", 100*part/whole)
}

func millis(t time.Time) string { return strconv.FormatInt(t.UnixMilli(), 10) }

// ariaCurrent is the value of aria-current.
func ariaCurrent(is bool) string {
	if is {
		return "page"
	}
	return "false"
}

// mood is how a state looks. Each has an icon of its own, so that colour is never the only sign.
type mood string

const (
	moodIdle    mood = "idle"
	moodBusy    mood = "busy"
	moodGood    mood = "good"
	moodBad     mood = "bad"
	moodHeld    mood = "held"
	moodWaiting mood = "waiting"
	moodSkipped mood = "skipped"
	moodWarning mood = "warning"
)

// moodOf takes the state of a run, a step or a gate, or an attempt's outcome.
func moodOf[T ~string](state T) mood {
	switch string(state) {
	case "", string(record.StepPending):
		return moodIdle
	case string(record.StepRunning):
		return moodBusy
	case string(record.RunWaiting):
		return moodWaiting
	case string(record.StepCompleted), string(record.GatePassed), string(record.GateTolerated),
		string(record.OutcomeAdvised):
		return moodGood
	case string(record.RunPaused), string(record.OutcomeInterrupted), string(record.OutcomeHeld):
		return moodHeld
	case string(record.StepSkipped), string(record.RunCancelled), string(record.GateEmpty):
		return moodSkipped
	case string(record.StepFailed), string(record.GateTimedOut), string(record.GateCouldNotStart),
		string(record.OutcomeGateFailed), string(record.OutcomeAgentFailed), string(record.OutcomeNoChange),
		string(record.OutcomeRejected), string(record.OutcomeDeclined):
		return moodBad
	}
	return moodWarning
}

func stateLabel(state record.RunState) string {
	if state == record.RunPending {
		return "Queued"
	}
	return words(state)
}

// runStanding words a run as `status` finds it: one that is complete may have lost commits since.
func runStanding(r *record.Run) (mood, string) {
	switch {
	case hasLostCommits(r):
		return moodWarning, "Commits lost"
	case r.State == record.RunFailed && !r.HasStarted():
		return moodBad, "Could not start"
	}
	return moodOf(r.State), stateLabel(r.State)
}

func hasLostCommits(r *record.Run) bool {
	return r.State == record.RunCompleted && r.Stop != nil && r.Stop.Cause == record.CauseLostCommit
}

func completed(steps []*record.Step) (n int) {
	for _, step := range steps {
		if step.State == record.StepCompleted {
			n++
		}
	}
	return n
}

// stretch is a number of neighbouring steps that look alike, in a progress bar.
type stretch struct {
	mood        mood
	first, size int
}

// stretches gives each step its own part of the bar while those are wide enough to see.
func stretches(steps []*record.Step) []stretch {
	const mostParts = 24
	var all []stretch
	for i, step := range steps {
		if last := len(all) - 1; len(steps) > mostParts && last >= 0 && all[last].mood == moodOf(step.State) {
			all[last].size++
		} else {
			all = append(all, stretch{moodOf(step.State), i, 1})
		}
	}
	return all
}
