package forge

import (
	"strings"

	"gatekeeper/internal/text"
)

// What gatekeeper has written is told from what people have by comments, which a forge does not show.
const (
	sectionStart = "<!-- gatekeeper: start -->"
	sectionEnd   = "<!-- gatekeeper: end -->"
)

// maxSection leaves room for the user's own words within GitHub's limit of 65,536 characters.
const maxSection = 55_000

// WithSection returns a pull request's body with new text in gatekeeper's part. The rest stays as people wrote it.
func WithSection(body, section string) string {
	section = sectionStart + "\n" + strings.TrimSpace(text.Truncate(section, maxSection)) + "\n" + sectionEnd
	before, rest, _ := strings.Cut(body, sectionStart)
	if _, after, found := strings.Cut(rest, sectionEnd); found {
		return before + section + after
	}
	return strings.TrimSpace(body + "\n\n" + section)
}

func answerMark(threadID string) string { return "<!-- gatekeeper: answers " + threadID + " -->" }

func asAnswer(threadID, markdown string) string { return markdown + "\n\n" + answerMark(threadID) }

// isAnswer is false for a comment that only quotes an answer.
func isAnswer(threadID, body string) bool {
	return strings.HasSuffix(strings.TrimSpace(body), "\n"+answerMark(threadID))
}
