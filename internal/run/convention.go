package run

import (
	"os"
	"path/filepath"

	"gatekeeper/internal/progress"
)

// compose returns a commit's message, in the form that the project's commitlint or like hook demands.
func (l lander) compose(subject, body string, trailers *progress.Trailers) string {
	hook, _ := os.ReadFile(filepath.Join(l.line.Repo.HooksDir, "commit-msg"))
	convention := progress.ConventionOf(l.desk.readText, string(hook))
	if convention == nil {
		return progress.Message(subject, body, *trailers)
	}
	trailers.Folded = true
	return convention.Message(subject, body, *trailers)
}

// readText returns one of the workspace's files, or "".
func (d *desk) readText(name string) string {
	content, found := d.committed(name)
	if !found {
		return ""
	}
	return string(content)
}
