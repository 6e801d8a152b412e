package brief

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/index"
	"gatekeeper/internal/plan"
	"gatekeeper/internal/text"
)

const (
	maxNamed = 40
	// An agent opens a file before it edits it, so only a short one is worth quoting whole.
	wholeFileBytes = 6 << 10
	// A longer one gets its outline, and the parts that best match the step.
	outlineBytes, partsQuoted = 2 << 10, 2
	// quotedBytes bounds the whole files of one brief.
	quotedBytes = 24 << 10
)

// namedFiles are those that a step spells out.
type namedFiles struct {
	// toEdit are in its Files field or, if it has none, in its text. The others in its text are mentioned.
	toEdit, mentioned []string
	// missing are in its Files field, and are not indexed.
	missing []string
}

func (n namedFiles) paths() []string { return slices.Concat(n.toEdit, n.mentioned) }

var pathInText = regexp.MustCompile(`[\p{L}\d_@.][\p{L}\d_@./+-]*\.\w+|\b(?:Makefile|Dockerfile)\b`)

func (c Code) namedBy(step plan.Step) (named namedFiles) {
	add := func(list *[]string, path string) {
		if known := named.paths(); !c.Hidden(path) && !slices.Contains(known, path) && len(known) < maxNamed {
			*list = append(*list, path)
		}
	}
	for _, name := range step.Files {
		if f, err := c.File(name); err == nil {
			add(&named.toEdit, f.Path)
		} else {
			named.missing = append(named.missing, name)
		}
	}
	inText := &named.mentioned
	if len(step.Files) == 0 {
		inText = &named.toEdit
	}
	for _, name := range pathInText.FindAllString(step.Title+"\n"+step.Body, 400) {
		if path, found := c.pathEndingIn(name); found {
			add(inText, path)
		}
	}
	return named
}

// pathEndingIn returns the indexed file with a path, or else the only one whose path ends that way.
func (c Code) pathEndingIn(name string) (path string, found bool) {
	f, err := c.File(name)
	absent, isAbsent := errors.AsType[*index.NotIndexedError](err)
	if isAbsent && len(absent.Similar) == 1 && strings.HasSuffix(absent.Similar[0], "/"+name) {
		return absent.Similar[0], true
	}
	return f.Path, err == nil
}

func (b *budget) addNamed(c Code, named namedFiles, ranked []index.RankedFile, limit int) {
	s := newSection("# The files that your step names\n\nThese are as they stand now.", limit)
	if len(named.missing) > 0 {
		s.add("Not shown, being new, ignored or not text: " + text.Line(strings.Join(named.missing, ", "), 2000))
	}
	places := map[string][]index.Place{}
	for _, f := range ranked {
		places[f.Path] = f.Places
	}
	var cut []string
	room := quotedBytes
	for _, path := range named.paths() {
		f, _ := c.File(path)
		toQuote := slices.Contains(named.toEdit, path) && room > 0
		forms := c.formsOf(f, toQuote, places[path])
		room -= len(forms[0])
		if s.add(forms...) != 0 {
			cut = append(cut, path)
		}
	}
	b.likely = named.paths()
	b.putSection(partNamed, s)
	if len(cut) > 0 {
		b.warn("The brief has no room for %s, which the step names; raise context.budget.", text.Paths(cut))
	}
}

// formsOf returns the ways to show a named file, the fullest first.
func (c Code) formsOf(f index.File, toQuote bool, places []index.Place) []string {
	heading := "## " + f.Path
	if !isQuotable(f.Path, f.Role) {
		return []string{heading + "\n\nNot shown: it is a lock file, a licence or generated code."}
	}
	outlined := heading + "\n\nOpen it to read it."
	if outline := c.outline(f.Path); outline != "" {
		outlined = heading + "\n\nIt declares:\n\n" + text.Fenced(firstLines(hideSecrets(outline), outlineBytes))
	}
	if !toQuote {
		return []string{outlined, heading}
	}
	if f.Size <= wholeFileBytes {
		if whole, err := c.Excerpt(f.Path, 1, 0); err == nil {
			return []string{heading + "\n\n" + text.Fenced(hideSecrets(whole.Text)), outlined, heading}
		}
	}
	inParts := outlined
	for _, at := range places[:min(len(places), partsQuoted)] {
		inParts += c.quote(f.Path, at, excerptBytes)
	}
	return []string{inParts, outlined, heading}
}
