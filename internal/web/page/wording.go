package page

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/a-h/templ"

	"gatekeeper/internal/text"
)

// pageTerms reword the remedies in gatekeeper's messages, which are written for a terminal, so that each
// names something on the page. Each is a pattern, and what takes its place.
var pageTerms = func() (terms []pageTerm) {
	for _, pair := range [][2]string{
		{"; `gatekeeper (?:status|plans|runs|schedule list)[^`]*` (?:says|lists|shows) [^;]*$", ""},
		{", or (?:list the plans with|an id from) `gatekeeper [^`]*`", ""},
		{"(name another(?: branch)?|name a branch) with --base", "$1 to start from"},
		{"(?:;|, and) --again runs it afresh", "; Run again, on the plan's page, starts it afresh"},
		{" --again starts afresh\\.", ""},
		{"start a new run with --again", "cancel the run and start the plan again"},
		{"start a new one with `gatekeeper run [^`]*`", "start a new one from the plan's page"},
		{"stop it first with `gatekeeper (?:pause|cancel)[^`]*`", "pause it first"},
		{"go on without them with `gatekeeper resume --move[^`]*`", "move the run to another worker"},
		{"`gatekeeper resume[^`]* --reload` adopts the file as it stands", "it can be paused, and resumed with the file as it is"},
		{"`gatekeeper resume[^`]*` checks them, and asks again", "resume the run to have them checked"},
		{"`gatekeeper redo \\d+` has it done again", "redo the step to have it done again"},
		{"`gatekeeper redo \\d+[^`]*` changes it with one", "sending the step back changes it with one"},
		{"`gatekeeper resume[^`]*` has an agent change that work, and replays the steps after it; `[^`]*` returns",
			"Resuming has an agent change that work, and replays the steps after it; undoing the redo returns"},
		{"`gatekeeper redo [^`]*` (?:has it done again|sends it back)", "it can be sent back from its page"},
		{` with --note "\.\.\."`, " in a note"},
		{"confirm it with `gatekeeper done \\d+`", "confirm it"},
		{"name an open step, or use --all", "give it to every later step instead"},
		{`remove it from the config or give its flag the value "none", and limit the run with --.*`, "go on with no cap"},
		{"needs more values; add --var .*", "needs more values; fill in each field that is not optional"},
		{", or try another --model", ""},
		{"it is past --until", "it is past the run's deadline of"},
		{"which is after --until", "which is after the run's deadline"},
		{"--worktree needs a commit", "a branch of its own needs a commit"},
		{"--pr needs a remote", "a pull request needs a remote"},
	} {
		terms = append(terms, pageTerm{text.Pattern(pair[0]), pair[1]})
	}
	return terms
}()

type pageTerm struct {
	pattern     func() *regexp.Regexp
	replacement string
}

func inPageTerms(message string) string {
	if !strings.Contains(message, "--") && !strings.Contains(message, "`gatekeeper ") {
		return message
	}
	for _, term := range pageTerms {
		message = term.pattern().ReplaceAllString(message, term.replacement)
	}
	return message
}

// localTime is the markup of an instant that the script words in the reader's zone. Until then it shows the
// words given.
func localTime(t time.Time, words string) string {
	return fmt.Sprintf(`<time data-at="%s" data-dated hx-morph-skip-children>%s</time>`,
		millis(t), templ.EscapeString(words))
}

// serverTime matches what text.Date and text.Moment write.
var serverTime = text.Pattern(`\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) (?:\d{4}-\d\d-\d\d \d\d:\d\d [\w+-]+|\d\d:\d\d:\d\d)`)

// withLocalTimes marks up the times that a message has in the server's zone. The message is already escaped.
func withLocalTimes(markup string) string {
	return serverTime().ReplaceAllStringFunc(markup, func(words string) string {
		t, found := readServerTime(words, time.Now())
		if !found {
			return words
		}
		return localTime(t, words)
	})
}

// readServerTime takes a time that has only a weekday for the one that is nearest to now.
func readServerTime(words string, now time.Time) (time.Time, bool) {
	const date, clock = "2006-01-02 15:04", "15:04:05"
	if t, err := time.ParseInLocation(date, words[4:min(len(words), 4+len(date))], time.Local); err == nil {
		return t, text.Date(t) == words
	}
	for days := -3; days <= 3; days++ {
		day := now.AddDate(0, 0, days).Format(time.DateOnly)
		t, err := time.ParseInLocation(time.DateOnly+clock, day+words[4:], time.Local)
		if err == nil && text.Moment(t) == words {
			return t, true
		}
	}
	return time.Time{}, false
}
