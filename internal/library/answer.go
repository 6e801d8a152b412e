package library

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gatekeeper/internal/index/syntax"
	"gatekeeper/internal/text"
)

const (
	declarationsShown, membersShown, offeredShown = 6, 80, 150
	docBytes, signatureLines                      = 4000, 40
)

func (l installed) heading() string {
	return fmt.Sprintf("%s, installed in %s", strings.TrimSpace(l.name+" "+l.version), l.dir)
}

// describe answers for a name in the library, or with no names for all of it.
func (l installed) describe(names []string) (string, error) {
	if len(names) == 0 {
		return l.overview(), nil
	}
	var found []declaration
	var from installed
	best := 0
	for _, part := range l.withParts() {
		if inPart, fit := part.search(names); fit > best {
			found, from, best = withoutRepeats(inPart), part, fit
		}
	}
	name := names[len(names)-1]
	if found == nil {
		return "", fmt.Errorf("%s %s declares no %s; ask for the library alone to see what it has", l.name, l.version, name)
	}
	answer := []string{l.heading()}
	if from.dir != l.dir {
		answer = append(answer, "This comes from "+from.heading())
	}
	if len(names) > 1 && found[0].Parent != names[len(names)-2] && found[0].Parent != "" {
		answer = append(answer, fmt.Sprintf("%s does not declare %s itself. These do:", names[len(names)-2], name))
	}
	for _, d := range found[:min(len(found), declarationsShown)] {
		answer = append(answer, from.inFull(d))
	}
	return paragraphs(append(answer, andMore(len(found)-declarationsShown))...), nil
}

func (l installed) overview() string {
	offered := l.offered()
	if len(offered) == 0 {
		for _, part := range l.parts {
			offered = append(offered, part.offered()...)
		}
	}
	// Constants come last, since a library may have hundreds.
	slices.SortStableFunc(offered, func(a, b declaration) int { return order(a) - order(b) })
	return paragraphs(l.heading(), l.introduction(), listOf(offered, offeredShown), "Add a name after the library's for its docs.")
}

func order(d declaration) int {
	if d.Kind.IsCallable() || d.Kind.IsType() {
		return 0
	}
	return 1
}

// introduction is the comment on the package, or else what its manifest says.
func (l installed) introduction() string {
	const limit = 1500
	for _, path := range l.entries {
		if comment := packageComment(path, strings.Split(read(path), "\n")); comment != "" {
			return text.Truncate(comment, limit)
		}
	}
	return l.summary
}

func (l installed) inFull(d declaration) string {
	place, _ := filepath.Rel(l.dir, d.file.path)
	name := strings.TrimPrefix(d.Parent+"."+d.Name, ".")
	heading := fmt.Sprintf("%s (%s), at %s:%d", name, d.Kind, place, d.Line)
	members := ""
	if d.Kind.IsType() {
		members = listOf(l.members(d), membersShown)
	}
	return paragraphs(heading, text.Fenced(d.signature()), text.Truncate(d.doc(), docBytes), members)
}

// withoutRepeats drops the copies that a package has for each module system.
func withoutRepeats(all []declaration) []declaration {
	seen := map[string]bool{}
	return slices.DeleteFunc(all, func(d declaration) bool {
		key := d.Parent + "." + d.Name + d.Signature
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

func listOf(all []declaration, limit int) string {
	all = withoutRepeats(all)
	var lines []string
	for _, d := range all[:min(len(all), limit)] {
		line := "- " + text.Line(cmp.Or(d.Signature, d.Name), 200)
		if summary, _, _ := strings.Cut(text.Line(d.Doc, 140), ". "); summary != "" {
			line += "  // " + summary
		}
		lines = append(lines, line)
	}
	return paragraphs(strings.Join(lines, "\n"), andMore(len(all)-limit))
}

func andMore(n int) string {
	if n <= 0 {
		return ""
	}
	return fmt.Sprintf("And %d more.", n)
}

func paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

// signature is as it is written, since the outline cuts a long one. A type with members has them listed apart.
func (d declaration) signature() string {
	switch d.Kind {
	case syntax.Class, syntax.Struct, syntax.Interface, syntax.Macro:
		return cmp.Or(d.Signature, d.Name)
	case syntax.Type, syntax.Enum, syntax.Property, syntax.Variable, syntax.Constant:
		return text.Truncate(dedent(d.file.lines[d.Line-1:min(d.EndLine, d.Line+signatureLines)]), docBytes)
	}
	lines := d.file.lines[d.Line-1 : d.headEnd()]
	return strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(dedent(lines)), "{"))
}

// headEnd returns the line on which a declaration's parameters, and whatever follows them, end.
func (d declaration) headEnd() int {
	depth, last := 0, min(d.EndLine, d.Line+signatureLines)
	for number := d.Line; number < last; number++ {
		line := d.file.lines[number-1]
		if syntax.For(d.file.path).Language == syntax.Python {
			line, _, _ = strings.Cut(line, "  #")
		}
		line = strings.TrimSpace(line)
		depth += strings.Count(line, "(") - strings.Count(line, ")")
		if depth <= 0 && hasEnding(line, []string{"{", ":", ";", "}"}) {
			return number
		}
	}
	return last
}
