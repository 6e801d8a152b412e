package plan

import (
	"slices"
	"strings"

	"gatekeeper/internal/text"
)

type fieldName uint8

const (
	noField fieldName = iota
	filesField
	criteriaField
	estimateField
	dependsField
	idField
	gateField
	commandsField
)

//nolint:misspell // Not every name is English.
var fieldNames = func() map[string]fieldName {
	names := map[string]fieldName{}
	for name, spellings := range map[fieldName]string{
		filesField: `file, files, file(s), files changed, changed files, files modified, files to modify, files to create, files to change,
			files to touch, files touched, affected files, files affected, new files, target files, key files, dateien, fichiers, archivos,
			arquivos, файл, файлы, 文件, 涉及文件, 修改文件, ファイル, 対象ファイル, 파일`,
		criteriaField: `acceptance criteria, acceptance, success criteria, exit criteria, completion criteria, criteria, done when, done,
			definition of done, done definition, verification, verify, how to verify, validation, validation checklist, test plan,
			test requirements, independent test, akzeptanzkriterien, critères d'acceptation, criterios de aceptación, critérios de aceitação,
			критерии приёмки, критерии приемки, критерии готовности, 验收标准, 验收, 验证, 完成标准, 受け入れ基準, 完了条件, 완료 조건`,
		estimateField: `estimate, estimated, estimated time, estimated effort, time estimate, effort, duration, aufwand, estimation, estimación,
			оценка, 预计时间, 预估时间, 工时, 見積, 見積もり`,
		dependsField: `dependencies, dependency, depends, depends on, deps, requires, blocked by, prerequisite, prerequisites, abhängigkeiten,
			dépendances, dependencias, зависимости, зависит от, 依赖, 依存, 依存関係, 의존성`,
		idField:       `id, task id`,
		gateField:     `gate, gates`,
		commandsField: `validation commands, validation command, verification commands, verification command, команды проверки, команды валидации, 验证命令, 検証コマンド`,
	} {
		for spelling := range vocabularyOf(spellings) {
			names[spelling] = name
		}
	}
	return names
}()

// field is a named part of a step or a plan: "**Files:** a, b", a row of a table, a sub-heading or
// an element.
type field struct {
	name      fieldName
	line, end int
	entries   []entry
}

// entry is a field's value on its own line, or one of the items, paragraphs or code blocks below it.
type entry struct {
	line int
	text string
	code bool
}

var (
	fieldLabel = text.Pattern(`^[\s>]*([-*+]\s+|\d+[.)]\s+)?(\[.\]\s+)?([*_]*)([\pL][\pL\pM ()'-]{0,30})(?:[*_]*\s*:(?:[*_]+(?:\s+|$))?|[*_]+$)\s*`)
	fieldRow   = text.Pattern(`^\s*\|[\s*_]*([\pL][\pL\pM ()'-]{0,30}):?[\s*_]*\|(.*)\|$`)
	fieldTag   = text.Pattern(`^\s*<([\w-]+)>`)
	tableRule  = text.Pattern(`^[\s|:-]+$`)
)

func nameOf(spelling string) fieldName {
	if name := fieldNames[titleKey(spelling)]; name != noField {
		return name
	}
	words := topicOf(spelling)
	if name := fieldNames[strings.Join(words, " ")]; name != noField || len(words) > 3 || len(words) == 0 {
		return name
	}
	if slices.Contains(words, "criteria") && !verbs[words[0]] ||
		words[len(words)-1] == "verification" && !verbs[words[0]] {
		return criteriaField
	}
	return noField
}

func headingField(h *block) fieldName {
	if h.kind != noLabel && h.kind != bareLabel || titleKey(h.title) == "done" {
		return noField
	}
	return nameOf(opening(h.title))
}

// labelAt reads a line such as "- **Files:** a, b".
func (d *document) labelAt(i int) (name fieldName, value string, inList bool) {
	line := d.lines[i]
	start := opening(line)
	if d.hidden[i] || !strings.Contains(start, ":") && !strings.HasSuffix(start, "**") {
		return noField, "", false
	}
	m := fieldLabel().FindStringSubmatch(start)
	if m == nil {
		return noField, "", false
	}
	// A box that starts with "Verify:" is work, and "Done:" in prose is a status.
	if name = nameOf(m[4]); m[2] != "" && name != gateField || titleKey(m[4]) == "done" {
		return noField, "", false
	}
	value = after(line, m[0])
	if m[3] != "" && strings.Count(m[0], m[3]) < 2 {
		value = strings.TrimSuffix(value, m[3])
	}
	return name, value, m[1] != ""
}

func (d *document) readFields() {
	headings := map[int]*block{}
	for _, h := range d.headings {
		headings[h.line] = h
	}
	for i := 0; i < len(d.lines); i++ {
		if d.hidden[i] || d.lines[i] == "" {
			continue
		}
		if f := d.fieldAt(i, headings); f.name != noField {
			d.fields, i = append(d.fields, f), f.end-1
		}
	}
	next := 0
	for _, b := range d.boxes {
		for next < len(d.fields) && d.fields[next].end <= b.line {
			next++
		}
		b.criterion = next < len(d.fields) && d.fields[next].line < b.line &&
			(d.fields[next].name == criteriaField || d.fields[next].name == commandsField)
	}
}

func (d *document) fieldAt(i int, headings map[int]*block) field {
	line := d.lines[i]
	f := field{line: i, end: i + 1}
	switch h, first := headings[i], strings.TrimLeft(line, " \t")[0]; {
	case h != nil:
		if f.name = headingField(h); f.name != noField && h != d.title {
			d.extend(&f, h.body, func(j int) bool {
				name, _, _ := d.labelAt(j)
				inner := headings[j]
				return j >= h.end || name != noField && name != criteriaField && f.name != commandsField ||
					taskStart().MatchString(opening(d.lines[j])) ||
					inner != nil && (inner.kind == unitLabel || inner.kind == groupLabel || f.name != commandsField && f.name != criteriaField || headingField(inner) == commandsField)
			})
		}
	case first == '|':
		// The first row of a table names its columns.
		if m := fieldRow().FindStringSubmatch(line); m != nil &&
			(i+1 == len(d.lines) || !tableRule().MatchString(d.lines[i+1]) || d.lines[i+1] == "---") {
			f.name = nameOf(m[1])
			f.add(i, m[2])
			for j := range f.entries {
				f.entries[j].text = strings.ReplaceAll(f.entries[j].text, `\|`, "|")
			}
		}
	case first == '<':
		d.readElement(&f)
	default:
		d.readLabelled(&f, headings)
	}
	return f
}

func (d *document) readElement(f *field) {
	m := fieldTag().FindStringSubmatch(d.lines[f.line])
	if m == nil {
		return
	}
	if f.name = nameOf(m[1]); f.name == noField {
		return
	}
	closing := "</" + m[1] + ">"
	value, _, closed := strings.Cut(d.lines[f.line][len(m[0]):], closing)
	if f.add(f.line, value); !closed {
		d.extend(f, f.line+1, func(j int) bool {
			above := j - 1
			for d.lines[above] == "" {
				above--
			}
			return strings.Contains(d.lines[above], closing) || strings.Contains(d.lines[j], "</task>")
		})
	}
	for i, e := range f.entries {
		f.entries[i].text = strings.TrimSpace(wrapperTag().ReplaceAllString(e.text, ""))
	}
	f.entries = slices.DeleteFunc(f.entries, func(e entry) bool { return e.text == "" && !e.code })
}

var wrapperTag = text.Pattern(`^<[\w-]+>|(?:\s*</[\w-]+>)+$`)

func (d *document) readLabelled(f *field, headings map[int]*block) {
	name, value, inList := d.labelAt(f.line)
	// "Priority: High | Effort: S" has several fields on a line.
	if _, rest, found := strings.Cut(opening(d.lines[f.line]), " | "); name == noField && found {
		if m := fieldLabel().FindStringSubmatch(rest); m != nil && nameOf(m[4]) == estimateField {
			name, value = estimateField, rest[len(m[0]):]
		}
	}
	if f.name = name; name == noField {
		return
	}
	f.add(f.line, value)
	indent, seen := indentOf(d.lines[f.line]), value != ""
	d.extend(f, f.line+1, func(j int) bool {
		line, filled := d.lines[j], seen
		seen = true
		_, isCode := d.fences[j]
		if other, _, _ := d.labelAt(j); other != noField || headings[j] != nil || isUnderline(line) ||
			filled && indentOf(line) <= indent && d.resumesWork(f, j) {
			return true
		}
		switch {
		case isCode:
			return filled
		case indentOf(line) > indent:
			return false
		}
		return inList || value != "" || indentOf(line) < indent ||
			!listMarker().MatchString(opening(line)) && (filled || fieldLabel().MatchString(opening(line)))
	})
}

// resumesWork reports whether a line such as "- [ ] Step 2: Add it" follows a field that has no boxes
// of its own, and so is not part of it.
func (d *document) resumesWork(f *field, line int) bool {
	i, found := slices.BinarySearchFunc(d.boxes, &block{line: line}, byLine)
	return found && (i == 0 || d.boxes[i-1].line <= f.line) &&
		(d.boxes[i].kind == unitLabel && d.boxes[i].separated || d.boxes[i].word == "t")
}

func (f *field) add(line int, text string) {
	if text = strings.TrimSpace(text); text != "" {
		f.entries = append(f.entries, entry{line: line, text: text})
	}
}

// extend gives a field the entries from a line on, up to the first line that ends it.
func (d *document) extend(f *field, from int, ends func(line int) bool) {
	var text []string
	start := from
	flush := func() {
		f.add(start, strings.Join(text, " "))
		text = text[:0]
	}
	for f.end = from; f.end < len(d.lines); f.end++ {
		i := f.end
		line := strings.TrimSpace(d.lines[i])
		code, isCode := d.fences[i]
		if line == "" || d.hidden[i] && !isCode {
			flush()
			continue
		}
		if ends(i) {
			break
		}
		marker := listMarker().FindString(opening(line))
		if isCode || marker != "" || line[0] == '|' || line[0] == '`' || line[0] == '#' || isUnderline(line) {
			flush()
		}
		if len(text) == 0 {
			start = i
		}
		switch {
		case isCode:
			f.entries, f.end = append(f.entries, entry{line: i, code: true}), code.end-1
		case line[0] != '#' && !tableRule().MatchString(line):
			_, item := cutBox(after(line, marker), i)
			text = append(text, item)
		}
	}
	flush()
}

var (
	codeSpan  = text.Pattern("``(.+?)``|`([^`]+)`")
	aside     = text.Pattern(`\s\([^()]*\)`)
	lineRange = text.Pattern(`(?::|#L)~?\d[\dL,:-]*$`)
	pathLike  = text.Pattern(`^\S*(?:/\S*|\.\w+|file)$`)
)

// filesIn picks the paths out of "Modify: `a/b.go:10-20` (add `New`), c.go".
func filesIn(value string) (files []string) {
	value = aside().ReplaceAllString(value, "")
	var names []string
	for _, m := range codeSpan().FindAllStringSubmatch(value, -1) {
		names = append(names, m[1]+m[2])
	}
	if names == nil {
		names = strings.FieldsFunc(narrow(value), func(r rune) bool { return strings.ContainsRune(" ,;、", r) })
	}
	for _, name := range names {
		if name = lineRange().ReplaceAllString(strings.TrimSuffix(name, "."), ""); pathLike().MatchString(name) &&
			name != "file" && !strings.EqualFold(name, "n/a") {
			files = append(files, name)
		}
	}
	return files
}
