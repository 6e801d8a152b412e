package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gatekeeper/internal/text"
)

// BaseName returns where a plan of some name goes, in the folder of the base format.
func BaseName(stem string) string { return baseFolder + "/" + stem + ".md" }

// Export writes a plan of any dialect in the base format, with its companions quoted in an appendix.
// The result is read as the same steps, ticks, commands and order wherever it is saved, or it is an error.
func Export(source, name string, companions ...Companion) (string, error) {
	if isJSON(source, name) {
		return exportJSON(source, name)
	}
	l, err := layoutOf(source, name)
	if err != nil {
		return "", err
	}
	var appendix []string
	for _, c := range companions {
		appendix = append(appendix, "A copy of "+text.Markdown(c.Name)+":", text.Fenced(c.Text))
	}
	if appendix != nil {
		appendix = slices.Insert(appendix, 0, "## Appendix")
	}
	x := exporter{layout: l, numbering: l.numbering(), needs: map[int]string{}}
	if asIs := paragraphs(append([]string{strings.TrimRight(source, "\n")}, appendix...)...) + "\n"; l.title != nil &&
		l.steps[0].level == 2 && x.difference(asIs) == "" {
		return asIs, nil
	}
	x.appendix = paragraphs(appendix...)
	// A name such as "Phase 1" means nothing once the phases are gone, so its steps are named too.
	const told = "---\nstep_level: 2\n---\n"
	if flat, err := Parse(told+x.write(), name); err == nil && len(flat.Steps) == len(l.Steps) {
		for i, step := range l.Steps {
			var names []string
			for _, position := range step.DependsOn {
				if !slices.Contains(flat.Steps[i].DependsOn, position) {
					names = append(names, flat.shortName(position))
				}
			}
			x.needs[i] = writeField(dependsPart, names...)
		}
	}
	exported := x.write()
	if x.difference(exported) == "" {
		return exported, nil
	}
	if difference := x.difference(told + exported); difference != "" {
		return "", fmt.Errorf("%s cannot be put in the base format without changing %s; mend what `gatekeeper plan check` reports, or share the file as it is", name, difference)
	}
	return told + exported, nil
}

type exporter struct {
	*layout
	// numbering is what goes before each title, and needs a field to add to a step.
	numbering []string
	needs     map[int]string
	appendix  string
}

// numbering keeps the steps' own numbers, by which their fields and their prose name each other.
func (l *layout) numbering() []string {
	names := make([]string, len(l.steps))
	for i, b := range l.steps {
		switch number := cmp.Or(b.number, strconv.Itoa(i+1)); {
		case b.number == "" && len(l.directory.byNumber[number]) > 0 && classify(b.title) != contextTopic:
		case b.number != "" && (b.kind == groupLabel || b.kind == codeLabel && b.word != "t" || parseLabel("Step "+number+": a").number != number):
			names[i] = b.name + ": "
		default:
			names[i] = "Step " + number + ": "
		}
	}
	return names
}

func (x exporter) write() string {
	parts := []string{"# " + x.Title, x.context()}
	for i, step := range x.Steps {
		b := x.steps[i]
		indent, _ := x.bodyIndent(b)
		body := joinTrimmed(dedent(x.written[b.body:x.textEnd(b)], indent))
		if b.shape == elementBlock && !step.Human {
			body = elementAsMarkdown(body)
		} else if b.shape == itemBlock && (body == "" || len(step.Commands) > 0 && step.Commands[0].Line == step.Line) {
			body = paragraphs(step.Title, body)
		}
		box, inner := "", x.boxesIn(b)
		if allTicked := len(inner) > 0 && !slices.ContainsFunc(inner, func(b *block) bool { return !b.box.ticked }); step.Done != allTicked {
			box = map[bool]string{false: "[ ] ", true: "[x] "}[step.Done]
		}
		heading := x.numbering[i] + step.Title
		if b.title == "" && b.whole != "" {
			heading = b.whole
		}
		parts = append(parts, "## "+box+heading, headingsBelow(2, body), x.needs[i])
	}
	return paragraphs(append(parts, x.appendix)...) + "\n"
}

// context returns all that is not a step, to go before the first. The text of a group says which
// steps it is for: inside them, its fields would become theirs.
func (x exporter) context() string {
	shared, frontMatter := x.Context, ""
	if rest, has := strings.CutPrefix(shared, joinTrimmed(x.written[:x.frontMatter])); has && x.frontMatter > 0 {
		shared, frontMatter = joinTrimmed(strings.Split(rest, "\n")), text.Fenced(joinTrimmed(x.written[:x.frontMatter]))
	}
	parts := []string{frontMatter, shared}
	for _, group := range x.Sections {
		if group.Text == "" {
			continue
		}
		name := func(position int) string {
			return cmp.Or(strings.TrimSuffix(x.numbering[position-1], ": "), x.Steps[position-1].Title)
		}
		audience := name(group.First) + " to " + name(group.Last)
		if group.First == group.Last {
			audience = name(group.First)
		}
		parts = append(parts, headingsBelow(2, group.Text), "*This covers "+audience+".*")
	}
	if d, err := newDocument("text\n\n" + shared); err == nil &&
		slices.ContainsFunc(d.headings, func(h *block) bool { return h.level == 1 || h.level == 2 && h.topic != contextTopic }) {
		parts[1] = headingsBelow(2, shared)
	}
	return paragraphs(parts...)
}

// difference names something that the exported text would read otherwise, if there is any.
func (x exporter) difference(exported string) string {
	runs := func(commands []Command) (lines []string) {
		for _, command := range commands {
			lines = append(lines, command.Run)
		}
		slices.Sort(lines)
		return lines
	}
	for _, name := range []string{BaseName("plan"), "plan.md"} {
		got, err := layoutOf(exported, name)
		if err != nil || len(got.Steps) != len(x.Steps) || got.steps[0].level != 2 {
			return "which steps it has"
		}
		if !slices.Equal(runs(got.Commands), runs(x.Commands)) {
			return "its validation commands"
		}
		for i, want := range x.Steps {
			step := got.Steps[i]
			if titleKey(step.Title) != titleKey(want.Title) || step.Done != want.Done || step.Human != want.Human ||
				!slices.Equal(step.DependsOn, want.DependsOn) ||
				!slices.Equal(runs(step.Commands), runs(want.Commands)) || step.Flow.When != want.Flow.When ||
				!slices.Equal(step.Flow.words(), want.Flow.words()) {
				return fmt.Sprintf("the step at line %d", want.Line)
			}
		}
	}
	return ""
}

// elementAsMarkdown turns the parts of a <task> into labelled paragraphs. What is in no part stays as it is.
func elementAsMarkdown(element string) string {
	rest := strings.TrimPrefix(element, taskStart().FindString(element))
	if end := strings.LastIndex(rest, "</task>"); end >= 0 {
		rest = rest[:end]
	}
	var parts []string
	for {
		rest = strings.TrimSpace(rest)
		m := sectionTag().FindStringSubmatch(rest)
		if m == nil || !strings.Contains(rest, "</"+m[1]+">") {
			return paragraphs(append(parts, rest)...)
		}
		var content string
		content, rest, _ = strings.Cut(rest[len(m[0]):], "</"+m[1]+">")
		name := cmp.Or(map[string]string{"done": "Done when"}[m[1]], capitalised(strings.NewReplacer("_", " ", "-",
			" ").Replace(m[1])))
		if m[1] == "automated" {
			name, content = "Verify", "<automated>"+content+"</automated>"
		}
		if trimmed := strings.TrimSpace(content); strings.Contains(trimmed, "\n") {
			lines := strings.Split(joinTrimmed(strings.Split(content, "\n")), "\n")
			parts = append(parts, "**"+name+":**\n"+strings.Join(dedent(lines, indentOf(lines[0])), "\n"))
		} else if strings.Contains(trimmed, "<automated>") {
			parts = append(parts, "**"+name+":**\n"+trimmed)
		} else if m[1] != "name" && trimmed != "" {
			parts = append(parts, "**"+name+":** "+wrapperTag().ReplaceAllString(trimmed, ""))
		}
	}
}

// holdsStop reports whether a step's body is a <task> that is a stop for a person, as Export writes one.
func holdsStop(body []string) bool {
	i := slices.IndexFunc(body, func(line string) bool { return strings.TrimSpace(line) != "" })
	if i < 0 || !strings.Contains(body[i], "<") {
		return false
	}
	return slices.ContainsFunc(attribute().FindAllStringSubmatch(taskStart().FindString(body[i]), -1), func(m []string) bool {
		return strings.EqualFold(m[1], "type") && strings.HasPrefix(strings.ToLower(m[2]+m[3]), "checkpoint")
	})
}
