package plan

import (
	"cmp"
	"html"
	"strings"

	"gatekeeper/internal/text"
)

var (
	taskStart = text.Pattern(`(?i)^\s*(?:<tasks>\s*)?<task(\s[^>]*)?>`)
	attribute = text.Pattern(`([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')`)
	// titleTags are tried in order. A stop for a person has no name, but says what it is about.
	titleTags = []string{"name", "title", "what-built", "decision", "action", "description"}
	anyTag    = text.Pattern(`</?[\w-]+(?:\s[^<>]*)?>`)
)

// taskElements reads GSD's <task> elements.
func (d *document) taskElements() reading {
	var tasks []*block
	var open *block
	closed := 0
	for i, line := range d.lines {
		if d.hidden[i] && open == nil || !strings.Contains(line, "<") {
			continue
		}
		if !d.hidden[i] && taskStart().MatchString(line) {
			if open != nil {
				d.remark(RemarkFence, open.line, "this <task> is never closed, so it is read as ending where the next one starts")
				open.end = i
			}
			open = &block{shape: elementBlock, line: i, body: i, end: len(d.lines)}
			tasks = append(tasks, open)
		}
		// The last line of a code block is hidden too, and the tag may follow its fence.
		endsCode := i+1 == len(d.lines) || !d.hidden[i+1]
		if open != nil && (!d.hidden[i] || endsCode) &&
			strings.Contains(strings.ReplaceAll(strings.ToLower(line), "`</task>`", ""), "</task>") {
			open.end, open, closed = i+1, nil, closed+1
		}
	}
	if closed == 0 && len(tasks) < 2 {
		return reading{}
	}
	if open != nil {
		d.remark(RemarkFence, open.line, "this <task> is never closed, so it takes in the rest of the file")
	}
	for _, task := range tasks {
		d.describeTask(task)
	}
	// One element with no parts, around ordinary markdown, is a wrapper and not a step.
	if len(tasks) == 1 && len(within(d.headings, tasks))+len(within(d.boxes, tasks)) > 1 &&
		!strings.Contains(d.lines[tasks[0].line], "=") {
		return reading{}
	}
	return reading{key: "elements", how: "each <task> element", steps: tasks}
}

func (d *document) describeTask(task *block) {
	attributes := map[string]string{}
	for _, m := range attribute().FindAllStringSubmatch(taskStart().FindString(d.lines[task.line]), -1) {
		attributes[strings.ToLower(m[1])] = m[2] + m[3]
	}
	task.human = strings.HasPrefix(strings.ToLower(attributes["type"]), "checkpoint")
	content := strings.Join(d.lines[task.line:task.end], "\n")
	title := cmp.Or(attributes["name"], attributes["title"])
	for _, tag := range titleTags {
		title = cmp.Or(title, firstLine(elementText(content, tag)))
	}
	task.label = parseLabel(html.UnescapeString(cmp.Or(title, firstLine(anyTag().ReplaceAllString(content, "")))))
	if task.kind != unitLabel {
		task.label = unlabelled(task.whole)
		task.number = standardNumber(narrow(attributes["id"]))
	}
}

// elementText returns what is inside the first element with a given name.
func elementText(content, tag string) string {
	for _, name := range []string{tag, strings.ToUpper(tag)} {
		if _, rest, found := strings.Cut(content, "<"+name+">"); found {
			inside, _, _ := strings.Cut(rest, "</"+name+">")
			return inside
		}
	}
	return ""
}

func firstLine(s string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(s), "\n")
	return line
}
