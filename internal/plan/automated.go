package plan

import (
	"slices"
	"strings"

	"gatekeeper/internal/text"
)

var (
	automatedCheck = text.Pattern(`(?s)^\s*(?:<verify>\s*)?<automated>(.*?)</automated>`)
	// leavesWorkspace marks a command that was written for the folder of its author's checkout.
	leavesWorkspace = text.Pattern(`(?:^|[\s;&(])cd\s+["']?(?:/|~|[A-Za-z]:[\\/])`)
	xmlEntities     = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">", "&quot;", `"`, "&apos;", "'")
)

// readAutomated makes a gate of each <automated> element in a step, which is how GSD gives a task's own check.
func (d *document) readAutomated(step *Step, b *block) {
	for i := b.line; i < b.end; i++ {
		line := d.lines[i]
		if d.hidden[i] || !strings.Contains(line, "<automated>") {
			continue
		}
		start := i
		if b.shape == elementBlock { // A whole task may be on one line.
			line = line[max(0, strings.Index(line, "<verify>")):]
		}
		lines := []string{line}
		for i+1 < b.end && !strings.Contains(d.lines[i], "</automated>") {
			i++
			lines = append(lines, d.lines[i])
		}
		if m := automatedCheck().FindStringSubmatch(strings.Join(lines, "\n")); m != nil {
			d.addCheck(step, start, m[1])
		}
	}
}

func (d *document) addCheck(step *Step, line int, written string) {
	command := commandInElement(written)
	switch {
	case command == "":
	case leavesWorkspace().MatchString(command):
		d.remark(RemarkDoubt, line, "this check is not run, since its `cd` leaves the workspace that has the step's work; "+
			"give the folder as a path from the repository's root")
	case strings.HasPrefix(command, "MISSING"), placeholder().MatchString(quoted().ReplaceAllString(command, "")):
		d.remark(RemarkDoubt, line, "this check is not run, since it only stands in for a command")
	default:
		step.Commands = append(step.Commands, Command{Run: command, Line: line + 1})
		flat := strings.Join(strings.Fields(written), " ")
		step.Criteria = slices.DeleteFunc(step.Criteria, func(criterion string) bool {
			return strings.Contains(flat, strings.Trim(wrapperTag().ReplaceAllString(criterion, ""), "` "))
		})
	}
}

// commandInElement takes the markup off a command, and makes one script of several lines.
func commandInElement(written string) string {
	written = strings.TrimSpace(written)
	if data, isData := strings.CutPrefix(written, "<![CDATA["); isData {
		written = strings.TrimSuffix(data, "]]>")
	} else {
		written = xmlEntities.Replace(written)
	}
	var lines []string
	for line := range strings.Lines(written) {
		if line = strings.TrimRight(line, " \t\n"); !strings.HasPrefix(strings.TrimSpace(line), "```") {
			lines = append(lines, line)
		}
	}
	// The first line has lost its indent, so the last one shows how far the element is indented.
	if len(lines) > 1 {
		lines = dedent(lines, indentOf(lines[len(lines)-1]))
	}
	command := strings.TrimSpace(strings.Join(lines, "\n"))
	if strings.Contains(command, "\n") {
		return "set -e\n" + command
	}
	if strings.Count(command, "`") == 2 && command[0] == '`' && command[len(command)-1] == '`' {
		return strings.Trim(command, "`")
	}
	return command
}
