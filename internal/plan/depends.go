package plan

import (
	"slices"
	"strings"

	"gatekeeper/internal/text"
)

var (
	inlineDependency = text.Pattern(`(?i)\((?:[^()]*[,;] )?(?:depends on|requires|blocked by):? ([^()]+)\)`)
	noDependency     = vocabularyOf("none, no, n/a, nothing, keine, aucune, ninguna, нет, 无, なし")
)

// resolveDependencies turns what each step says that it needs into positions. What does not look
// like a step, such as a library, is left as text.
func (d *document) resolveDependencies(p *Plan, stated [][]entry) {
	for i, entries := range stated {
		step := &p.Steps[i]
		var spans []span
		for _, m := range inlineDependency().FindAllStringSubmatch(step.Title, -1) {
			entries = append(entries, entry{line: step.Line - 1, text: m[1]})
		}
		step.Flow.Declared = len(entries) > 0
		for _, e := range entries {
			value := strings.TrimSpace(markup.Replace(aside().ReplaceAllString(e.text, "")))
			if key := titleKey(value); key == "" || noDependency[key] {
				continue
			}
			step.Dependencies = append(step.Dependencies, markup.Replace(e.text))
			found := func(name string, s span) {
				spans = append(spans, s)
				d.checkDependency(p, i+1, e.line, name, s)
			}
			if whole := only(p.directory.byTitle[titleKey(value)]); whole.first > 0 {
				found(value, whole)
			} else {
				p.directory.eachListed(value, false, found)
			}
		}
		step.DependsOn = slices.DeleteFunc(positionsOf(spans), func(position int) bool { return position == i+1 })
	}
}

func (d *document) checkDependency(p *Plan, position, line int, name string, found span) {
	ref, isReference := parseReference(name)
	switch dir := p.directory; {
	case found.first == position && found.last == position:
		d.remark(RemarkDependency, line, "step %d depends on itself", position)
	case found.first > 0, !isReference:
	case len(dir.byNumber[ref.number]) > 1 && dir.namesStep(ref.word):
		d.remark(RemarkDependency, line, "step %d depends on %q, but several steps have that number", position, name)
	case dir.groupWords[ref.word], dir.namesStep(ref.word) && (ref.word != "" || ref.rest == ""):
		d.remark(RemarkDependency, line, "step %d depends on %q, which is not in the plan", position, name)
	}
}
