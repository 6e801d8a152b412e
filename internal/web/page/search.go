package page

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/a-h/templ"

	"gatekeeper/internal/record"
)

// LogSearch is the lines of a log that have some words.
type LogSearch struct {
	Words string
	// Attempt is the one whose log was searched, or nil for the whole run's.
	Attempt *record.Attempt
	Found   []*record.Event
	More    bool
}

// SearchLog shows what a search found.
func SearchLog(v Run, search LogSearch) Screen { return v.screen(viewLog, logMatches(v, search), nil) }

func eventText(e *record.Event) string { return lines(append([]string{e.Text}, e.Details...)) }

// marked returns the markup of an event's text, with the words that were searched for marked.
func (s LogSearch) marked(e *record.Event) string {
	said := eventText(e)
	words, err := regexp.Compile("(?i)" + regexp.QuoteMeta(s.Words))
	if err != nil || s.Words == "" {
		return templ.EscapeString(said)
	}
	var markup strings.Builder
	at := 0
	for _, match := range words.FindAllStringIndex(said, 50) {
		markup.WriteString(templ.EscapeString(said[at:match[0]]) + "<mark>" + templ.EscapeString(said[match[0]:match[1]]) + "</mark>")
		at = match[1]
	}
	return markup.String() + templ.EscapeString(said[at:])
}

// contextURL is the address of the log around a line.
func (v Run) contextURL(e *record.Event) string {
	return fmt.Sprintf("%s?before=%d#line-%d", v.url("log"), e.Seq+LogLines/2, e.Seq)
}

func (s LogSearch) nextURL() string {
	query := url.Values{"q": {s.Words}, "after": {fmt.Sprint(s.Found[len(s.Found)-1].Seq)}}
	if s.Attempt != nil {
		query.Set("attempt", fmt.Sprint(s.Attempt.Seq))
	}
	return "?" + query.Encode()
}
