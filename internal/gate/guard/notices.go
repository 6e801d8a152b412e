package guard

import (
	"path"
	"regexp"

	"gatekeeper/internal/text"
)

var tickedBox = regexp.MustCompile(`\[[xX]\]`)

// Notices returns what a person should know of a change that passes, each as the end of a sentence
// about its step.
func (c *Change) Notices() []string {
	var notices, ticked, unparsed []string
	for _, f := range c.Files {
		if c.parse()[f.Path].tooLarge {
			unparsed = append(unparsed, f.Path)
		}
		if path.Ext(f.Path) == ".md" && f.Existed &&
			len(tickedBox.FindAllString(f.New, -1)) > len(tickedBox.FindAllString(f.Old, -1)) {
			ticked = append(ticked, f.Path)
		}
	}
	if c.Settings.Notices && len(ticked) > 0 {
		notices = append(notices, "ticked boxes in "+text.Paths(ticked)+", and a run of such a file would count those as done")
	}
	if c.Settings.Notices && len(unparsed) > 0 {
		notices = append(notices, "changed more code than is searched for stubs and empty tests: "+text.Paths(unparsed))
	}
	return notices
}
