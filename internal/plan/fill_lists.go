package plan

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gatekeeper/internal/text"
)

// The parts of a step that have several values. A new value is written as its neighbour is.

// sibling returns the line for a new value that stands beside another, and so many places after it.
func (s stepPatch) sibling(like formValue, value string, places int) string {
	line := s.written[like.line]
	if at := strings.LastIndex(line, like.text); like.line == like.label && at >= 0 {
		return line[:at] + value + line[at+len(like.text):]
	}
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	marker := strings.TrimSpace(s.markerAt(like.line))
	if marker == "" {
		return indent + "- " + value
	}
	if number, err := strconv.Atoi(marker[:len(marker)-1]); err == nil {
		marker = strconv.Itoa(number+places) + marker[len(marker)-1:]
	}
	if s.hasBox(like.line) {
		value = s.newBox() + value
	}
	return indent + marker + " " + value
}

// newBox is ticked in a step that is done, which would otherwise be done no longer.
func (s stepPatch) newBox() string {
	if s.done {
		return "[x] "
	}
	return "[ ] "
}

// endOf returns the line after a value of a step, and after whatever is set in below it.
func (l *layout) endOf(step *block, v formValue) int {
	end := v.end
	for line := end; line < l.textEnd(step); line++ {
		if l.lines[line] == "" {
			continue
		}
		if indentOf(l.lines[line]) <= indentOf(l.lines[v.line]) {
			break
		}
		end = line + 1
	}
	return end
}

// outermost returns the last of some values that is set in no further than those of its field before it.
func (s stepPatch) outermost(values []formValue) formValue {
	last := values[len(values)-1]
	found := last
	for _, v := range slices.Backward(values) {
		if v.label == last.label && v.line != v.label && indentOf(s.lines[v.line]) < indentOf(s.lines[found.line]) {
			found = v
		}
	}
	return found
}

// addAfter adds values at the end of a part that has some.
func (s stepPatch) addAfter(old []formValue, values ...string) {
	like := s.outermost(old)
	for k, value := range values {
		s.insert(s.endOf(s.block, like), s.sibling(like, value, k+1))
	}
}

// setCriteria changes those of a step that has some. Each keeps its tick, its depth and its place.
func (s stepPatch) setCriteria(criteria []string) {
	old := s.old.values[criteriaPart]
	places := align(s.old.Criteria, criteria)
	moved := func(k int) int { return slices.Index(s.old.Criteria, criteria[k]) }
	for k, place := range places {
		// One that has moved takes its own line along, and so does not take another's.
		if place >= 0 && criteria[k] != old[place].text && (moved(k) >= 0 || slices.Contains(criteria, old[place].text)) {
			places[k] = -1
		}
	}
	next, added := 0, 0
	for k, place := range places {
		if place >= 0 {
			next, added = place+1, 0
			if criteria[k] != old[place].text {
				s.reword(old[place], criteria[k])
			}
			continue
		}
		added++
		like, before := s.neighbour(old, next)
		if was := moved(k); was >= 0 && old[was].line != old[was].label {
			s.insert(before, s.written[old[was].line:old[was].end]...)
		} else {
			s.insert(before, s.sibling(like, criteria[k], added))
		}
	}
	s.drop(criteriaPart, unplaced(old, places)...)
}

// neighbour returns the line before which to add a value that comes before the one of an index, and the
// value that it should look like.
func (s stepPatch) neighbour(values []formValue, next int) (like formValue, before int) {
	if next == 0 {
		return values[0], values[0].line
	}
	previous := values[next-1]
	if next < len(values) && values[next].line == previous.end {
		if indentOf(s.lines[previous.line]) == indentOf(s.lines[values[next].line]) && previous.line != previous.label {
			return previous, previous.end
		}
		return values[next], previous.end
	}
	like = s.outermost(values[:next])
	return like, s.endOf(s.block, like)
}

func unplaced(values []formValue, places []int) (gone []formValue) {
	for k, v := range values {
		if !slices.Contains(places, k) {
			gone = append(gone, v)
		}
	}
	return gone
}

// addCriteria gives a step its first that the form shows. Where its boxes are its criteria, they are more boxes.
func (s stepPatch) addCriteria(criteria []string) {
	var boxes []formValue
	for _, inner := range s.boxesIn(s.block) {
		boxes = append(boxes, formValue{line: inner.line, end: inner.body, label: -1})
	}
	position := slices.Index(s.steps, s.block)
	if s.boxesAreCriteria && len(boxes) > 0 && len(s.Steps[position].Criteria) > 0 {
		s.addAfter(boxes, criteria...)
		return
	}
	if s.boxesAreCriteria || len(boxes) > 0 {
		for k := range criteria {
			criteria[k] = s.newBox() + criteria[k]
		}
	}
	s.addPart(writeField(criteriaPart, criteria...))
}

// setGates changes those of a step that has some.
func (s stepPatch) setGates(typed []string) {
	old, commands := s.old.values[gatePart], tidiedCommands(typed)
	places := align(s.old.Gates, commands)
	next := 0
	for k, place := range places {
		if place >= 0 && commands[k] == s.old.Gates[place] {
			next = place + 1
			continue
		}
		if place >= 0 && s.rewordGate(old[place], commands[k]) {
			next = place + 1
			continue
		}
		places[k] = -1
		like, before := s.neighbour(old, next)
		if like.text != "" && !needsFence(commands[k]) {
			s.insert(before, s.sibling(like, "`"+commands[k]+"`", 1))
		} else {
			s.insertGate(old, next, commands[k])
		}
	}
	s.drop(gatePart, unplaced(old, places)...)
}

// rewordGate reports false if the new command cannot be written in the way that the old one is.
func (s stepPatch) rewordGate(v formValue, command string) bool {
	if v.text != "" {
		if !needsFence(command) {
			s.reword(v, "`"+command+"`")
		}
		return !needsFence(command)
	}
	if strings.Contains(command, "```") || strings.Contains(command, "~~~") || v.end-v.line < 3 {
		return false
	}
	indent := strings.Repeat(" ", indentOf(s.lines[v.line]))
	code := strings.TrimPrefix(command, stopAtError)
	s.rewrite(v.line+1, v.end-1, indent+strings.ReplaceAll(code, "\n", "\n"+indent))
	return true
}

// insertGate writes a gate as a field of its own, before the field of the gate of an index.
func (s stepPatch) insertGate(old []formValue, next int, command string) {
	before := old[len(old)-1].end
	if next < len(old) {
		before = old[next].label
	}
	s.insertParagraph(before, writeGate(command))
}

func (s stepPatch) addGates(typed []string) {
	var fields []string
	for _, command := range tidiedCommands(typed) {
		fields = append(fields, writeGate(command))
	}
	s.addPart(paragraphs(fields...))
}

func tidiedCommands(typed []string) (commands []string) {
	for _, command := range typed {
		if tidy := strings.TrimSpace(text.Clean(command)); tidy != "" {
			commands = append(commands, tidy)
		}
	}
	return commands
}

func needsFence(command string) bool { return strings.ContainsAny(command, "`\n") }

func writeGate(command string) string {
	if needsFence(command) {
		return "**Gate:**\n" + text.Fenced(strings.TrimPrefix(command, stopAtError))
	}
	return "**Gate:** `" + command + "`"
}

// dropFiles takes out the files that are not wanted. One that has another in its place in the list is renamed.
func (s stepPatch) dropFiles(wanted []string) {
	renamed := map[string]string{}
	for k, place := range align(s.old.Files, wanted) {
		if place >= 0 && !slices.Contains(s.old.Files, wanted[k]) {
			renamed[s.old.Files[place]] = wanted[k]
		}
	}
	var gone []formValue
	for _, v := range s.old.values[filesPart] {
		value := v.text
		for _, file := range without(filesNamed(v.text), wanted) {
			value = replaceFile(value, file, renamed[file])
		}
		if len(filesNamed(value)) == 0 {
			gone = append(gone, v)
		} else if value != v.text {
			s.reword(v, value)
		}
	}
	s.drop(filesPart, gone...)
}

// replaceFile gives a file another name in an entry, or with none takes it out, with one comma.
func replaceFile(entry, file, name string) string {
	mention := regexp.MustCompile("(^|[\\s,;、:(])(`*)(" + regexp.QuoteMeta(file) + ")((?::|#L)~?\\d[\\dL,:-]*)?(`*)($|[\\s,;、)]|\\.(?:\\s|$))")
	m := mention.FindStringSubmatchIndex(entry)
	if m == nil {
		return entry
	}
	renamed := entry[:m[6]] + name + entry[m[7]:]
	if name != "" && slices.Contains(filesNamed(renamed), name) {
		return renamed
	}
	before, rest := entry[:m[3]], entry[m[12]:]
	if strings.Trim(rest, ",;、 ") != strings.TrimSpace(rest) || strings.TrimSpace(before) == "" {
		return before + strings.TrimLeft(rest, ",;、 ")
	}
	return strings.TrimRight(before, ",;、 ") + rest
}

func (s stepPatch) addFiles(files []string) {
	var quoted []string
	for _, file := range files {
		quoted = append(quoted, "`"+strings.Trim(file, "`")+"`")
	}
	old := s.old.values[filesPart]
	if len(old) == 0 || len(files) == 0 {
		s.addPart(writeField(filesPart, quoted...))
		return
	}
	last := old[len(old)-1]
	if last.line == last.label && isOnlyFiles(last.text) {
		for _, names := range [][]string{quoted, files} {
			longer := last.text + ", " + strings.Join(names, ", ")
			if slices.Equal(filesNamed(longer), slices.Concat(filesNamed(last.text), files)) {
				s.reword(last, longer)
				return
			}
		}
	}
	s.addAfter(old, quoted...)
}

// dropDependencies takes out the steps that are not needed, and says "none" if the step is independent.
func (s stepPatch) dropDependencies(needed []int, independent bool) {
	saysNone := independent && len(needed) == 0
	missing := without(needed, s.old.DependsOn)
	var gone []formValue
	for _, v := range s.old.values[dependsPart] {
		n := s.needsIn(v.text)
		unwanted := without(n.steps, needed)
		if n.none && saysNone {
			saysNone = false
			continue
		}
		if !n.none && unwanted == nil {
			continue
		}
		n.steps = without(n.steps, unwanted)
		if n.steps == nil && n.others == nil && len(missing) > 0 { // Its line is used again.
			n, missing = needs{steps: missing[:1]}, missing[1:]
		}
		switch value := s.writeNeeds(n); {
		case value != "":
			s.reword(v, value)
		case saysNone:
			s.reword(v, "none")
			saysNone = false
		default:
			gone = append(gone, v)
		}
	}
	s.drop(dependsPart, gone...)
	if saysNone {
		s.addPart(writeField(dependsPart, "none"))
	}
}

func (s stepPatch) addDependency(position int) {
	if slices.Contains(s.old.DependsOn, position) {
		return
	}
	name := s.dependencyName(position, false)
	old := s.old.values[dependsPart]
	if len(old) == 0 {
		s.addPart(writeField(dependsPart, name))
		return
	}
	last := old[len(old)-1]
	longer := last.text + ", " + name
	both := slices.Sorted(slices.Values(append(s.needsIn(last.text).steps, position)))
	if last.line == last.label && slices.Equal(s.needsIn(longer).steps, both) {
		s.reword(last, longer)
	} else {
		s.addAfter(old, name)
	}
}
