package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"gatekeeper/internal/text"
)

// span is a run of steps, by position. The zero span is none.
type span struct{ first, last int }

func positionsOf(spans []span) (positions []int) {
	slices.SortFunc(spans, func(a, b span) int { return a.first - b.first })
	next := 1
	for _, s := range spans {
		for next = max(next, s.first); next <= s.last; next++ {
			positions = append(positions, next)
		}
	}
	return positions
}

// directory finds steps by the names that people and other tools give them.
type directory struct {
	steps []Step
	// Each map has the positions that go by a key.
	byID, byTitle, byNumber map[string][]int
	// families has the steps whose numbers start with a key, and groups those under "phase 2".
	families, groups map[string]span
	groupWords       map[string]bool
	numbered         int
}

func newDirectory(p *Plan) *directory {
	dir := &directory{
		steps: p.Steps, byID: map[string][]int{}, byTitle: map[string][]int{}, byNumber: map[string][]int{},
		families: map[string]span{}, groups: map[string]span{}, groupWords: map[string]bool{},
	}
	for i, step := range p.Steps {
		add := func(to map[string][]int, key string) {
			if key != "" {
				to[key] = append(to[key], i+1)
			}
		}
		add(dir.byID, fold(step.ID))
		add(dir.byID, fold(step.alias))
		add(dir.byTitle, titleKey(step.Title))
		add(dir.byNumber, step.label.number)
		if step.label.number != "" {
			dir.numbered++
		}
		for j, r := range step.label.number {
			if prefix := step.label.number[:j]; r == '.' {
				dir.families[prefix] = span{cmp.Or(dir.families[prefix].first, i+1), i + 1}
			}
		}
		for _, group := range step.Groups {
			if ref, ok := parseReference(group.Title); ok && ref.word != "" {
				dir.groups[ref.word+" "+ref.number], dir.groupWords[ref.word] = span{group.First, group.Last}, true
			}
		}
	}
	return dir
}

// reference is text such as "Task 3: Add login".
type reference struct{ word, number, rest string }

var referenceForm = text.Pattern(`(?i)^(?:([\pL\pM]+?)[\s#№_-]*|#)?(t?` + number + `)\b[\s:.)–—-]*(.*)$`)

func parseReference(s string) (reference, bool) {
	s = strings.TrimLeftFunc(opening(s), isOrnament)
	if l := numberingOf(s); l.number != "" && l.word != "" {
		return reference{l.word, l.number, l.title}, true
	}
	m := referenceForm().FindStringSubmatch(s)
	if m == nil {
		return reference{}, false
	}
	return reference{strings.TrimSuffix(fold(m[1]), "s"), standardNumber(m[2]), m[3]}, true
}

func only(positions []int) span {
	if len(positions) != 1 {
		return span{}
	}
	return span{positions[0], positions[0]}
}

// namesStep reports whether a word before a number makes it a step's.
func (dir *directory) namesStep(word string) bool {
	return word == "" || word == "t" || unitWords[word] || word == dir.steps[0].label.word ||
		word == dir.steps[len(dir.steps)-1].label.word
}

// byReference finds what a number names. A number with no word may be a position, so with certain
// it counts only where the two agree.
func (dir *directory) byReference(ref reference, certain bool) span {
	if group, ok := dir.groups[ref.word+" "+ref.number]; ok {
		return group
	}
	if !dir.namesStep(ref.word) {
		return span{}
	}
	position, err := strconv.Atoi(ref.number)
	atPosition := err == nil && position >= 1 && position <= len(dir.steps)
	if numbered := dir.byNumber[ref.number]; len(numbered) > 0 {
		if certain && ref.word == "" && dir.numbered < len(dir.steps) && atPosition && numbered[0] != position {
			return span{}
		}
		return only(numbered)
	}
	if family, ok := dir.families[ref.number]; ok && (!certain || ref.word != "") {
		return family
	}
	if atPosition && dir.steps[position-1].label.number == "" {
		return span{position, position}
	}
	return span{}
}

var (
	rangeJoint = text.Pattern(`(?i)\s+(?:through|thru|to)\s+|\s*(?:\.\.+|[–—~-])\s*`)
	listJoint  = text.Pattern(`(?i)\s*(?:[,;&+、]|\band\b)\s*`)
	markup     = strings.NewReplacer("`", "", "**", "")
)

// byName finds a step by its id or title, a step or group by its number, or a range of them.
func (dir *directory) byName(s string, certain bool) span {
	if found := cmp.Or(only(dir.byID[fold(s)]), only(dir.byTitle[titleKey(s)])); found.first > 0 {
		return found
	}
	ref, ok := parseReference(s)
	if !ok {
		return span{}
	}
	if ref.rest == "" {
		if found := dir.byReference(ref, certain); found.first > 0 {
			return found
		}
	}
	for _, joint := range rangeJoint().FindAllStringIndex(opening(s), 8) {
		from, _ := parseReference(opening(s)[:joint[0]])
		to, ok := parseReference(opening(s)[joint[1]:])
		if to.word = cmp.Or(to.word, from.word); ok && from.rest+to.rest == "" {
			if a, b := dir.byReference(from, certain), dir.byReference(to, certain); a.first > 0 && b.last > a.first {
				return span{a.first, b.last}
			}
		}
	}
	return dir.byNumberAndTitle(ref, certain)
}

var (
	unfinishedWords = vocabularyOf("partial, partially, partly, progress, wip, started, start, begin, pending, todo, blocked, skipped, not, half, failed, remaining, except")
	finishedWords   = vocabularyOf("done, complete, completed, finished, implemented, committed, commit, ok, the, a, an, and, to, for, of, in, with")
	commitID        = text.Pattern(`^[0-9a-f]{7,40}$`)
)

// byNumberAndTitle reads "Task 3: some words". An exact title outweighs the number, since plans get
// renumbered. With certain, other words must bear the number out.
func (dir *directory) byNumberAndTitle(ref reference, certain bool) span {
	numbered, titled := dir.byReference(ref, false), dir.byTitle[titleKey(ref.rest)]
	switch {
	case ref.rest == "":
		return span{}
	case len(titled) == 1 && dir.namesStep(ref.word):
		return only(titled)
	case numbered.first == 0, ref.word == "" && !certain:
		return span{}
	case !certain, numbered.first == numbered.last && slices.Contains(titled, numbered.first):
		return numbered
	}
	title := wordsOf(dir.steps[numbered.first-1].Title)
	said, shared := 0, 0
	for _, word := range wordsOf(ref.rest) {
		switch {
		case finishedWords[word], commitID().MatchString(word):
		case slices.Contains(title, word):
			said, shared = said+1, shared+1
		case unfinishedWords[word]:
			return span{}
		default:
			said++
		}
	}
	if said > 0 && (numbered.first != numbered.last || 2*shared <= min(said, len(title))) {
		return span{}
	}
	return numbered
}

// eachListed calls found with each member of a list such as "Tasks 1, 2 and 4".
func (dir *directory) eachListed(s string, certain bool, found func(name string, steps span)) {
	word := ""
	for _, name := range listJoint().Split(narrow(s), -1) {
		if name = strings.Trim(name, " .*_"); name == "" {
			continue
		}
		if ref, ok := parseReference(name); ok && ref.word != "" {
			word = ref.word
		} else if ok && word != "" {
			name = word + " " + name
		}
		found(name, dir.byName(name, certain))
	}
}

// Find returns the positions of the steps that some words name beyond doubt: an id, a title, a
// number as the plan writes it, or a range or list of those. It returns none if any part is unclear.
func (p *Plan) Find(words string) []int {
	words = strings.TrimSpace(markup.Replace(visible(words)))
	if len(p.Steps) == 0 {
		return nil
	}
	if found := p.directory.byName(words, true); found.first > 0 {
		return positionsOf([]span{found})
	}
	var spans []span
	p.directory.eachListed(words, true, func(_ string, found span) { spans = append(spans, found) })
	if slices.Contains(spans, span{}) {
		return nil
	}
	return positionsOf(spans)
}

// Reference returns a name for the step at a position that a person can read, and Find finds again.
func (p *Plan) Reference(position int) string {
	step := p.Steps[position-1]
	name := step.label.name
	if name == "" || step.label.kind == bareLabel {
		name = "Task " + cmp.Or(name, strconv.Itoa(position))
	}
	for _, candidate := range []string{name + ": " + step.Title, step.Title} {
		if step.label.title == "" {
			candidate = name
		}
		if slices.Equal(p.Find(candidate), []int{position}) {
			return candidate
		}
	}
	return step.ID
}

var mention = text.Pattern(`(?i)([\pL\pM]+?)[\s#№_-]*(t?` + number + `)\b((?:\s*(?:,|&|\+|and|to|through|\.\.|–)\s*t?\d+(?:\.\d+)*\b)*)`)

var partOfTask = text.Pattern(`(?i)task[\s#-]*\d+[\s,:/(-]*step\s*\d|step\s*\d+ of task`)

// Mentions returns the positions of the steps that a commit's subject names, as in "feat: login
// (task 3)". A subject that says its work is unfinished names none.
func (p *Plan) Mentions(subject string) []int {
	if len(p.Steps) == 0 {
		return nil
	}
	subject = narrow(visible(subject))
	var positions []int
	_, description, _ := strings.Cut(subject, ": ")
	if found := cmp.Or(only(p.directory.byTitle[titleKey(subject)]), only(p.directory.byTitle[titleKey(description)])); found.first > 0 {
		return p.unlessUnfinished(subject, []int{found.first})
	}
	// Where the plan has tasks, a "step" is a part of one.
	hasTasks := p.Steps[0].label.word == "task"
	if hasTasks && partOfTask().MatchString(subject) {
		return nil
	}
	for _, m := range mention().FindAllStringSubmatch(subject, -1) {
		word := strings.TrimSuffix(fold(m[1]), "s")
		if word != "" && p.directory.namesStep(word) && (word != "step" || !hasTasks) {
			// "Task 2" does not finish 2.1 to 2.5, since a commit is as likely to be one of them.
			if _, family := p.directory.families[standardNumber(m[2])]; !family {
				positions = append(positions, p.Find(m[0])...)
			}
		}
	}
	return p.unlessUnfinished(subject, positions)
}

func (p *Plan) unlessUnfinished(subject string, positions []int) []int {
	for _, word := range wordsOf(subject) {
		if unfinishedSubject[word] && !slices.ContainsFunc(positions, func(n int) bool { return slices.Contains(wordsOf(p.Steps[n-1].Title), word) }) {
			return nil
		}
	}
	return positions
}

var unfinishedSubject = vocabularyOf("wip, partial, partially, start, started, starting, begin, prepare, plan, towards, revert, skip, todo, fixup, before")
