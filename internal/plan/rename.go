package plan

import (
	"errors"
	"slices"
	"strconv"
)

// rename writes a plan's title where it has one, and otherwise as a heading above all of its text.
func (e *editor) rename(title string) error {
	if title == "" {
		return errors.New("a plan needs a title")
	}
	before := e.layout
	if title == before.Title {
		return nil
	}
	setting, inFrontMatter := e.settings["title"]
	switch h := e.title; {
	case h != nil && h.line < e.steps[0].line:
		line, found := respell(e.written[h.line], h.whole, title)
		if found {
			e.file.replace(h.line, h.line+1, e.file.reworded(h.line, line))
		} else {
			e.file.replace(h.line, h.body, e.file.fresh("# "+title)...)
		}
	case inFrontMatter && e.lines[e.frontMatter-1] == "+++":
		e.file.replace(setting.line, setting.line+1, e.file.fresh("title = "+strconv.Quote(title))...)
	case inFrontMatter:
		e.file.replace(setting.line, setting.end, e.file.fresh("title: "+strconv.Quote(title))...)
	default:
		e.file.replace(e.frontMatter, e.frontMatter, e.file.fresh("# "+title, "")...)
	}
	if e.reread() != nil || e.Title != title || !slices.Equal(e.IDs(), before.IDs()) {
		return errors.New("that title would be read as something else, or would change how the steps are read; word it another way, or edit the file")
	}
	return nil
}
