package brief

import (
	"fmt"
	"slices"
	"strings"

	"gatekeeper/internal/config"
	"gatekeeper/internal/index"
	"gatekeeper/internal/index/parallel"
	"gatekeeper/internal/index/tokens"
	"gatekeeper/internal/index/tree"
	"gatekeeper/internal/text"
)

const (
	// furtherPaths are named, with no outline, after the related files.
	furtherPaths = 35
	// An outline has the few declarations that best match the step.
	declarationsShown, signatureBytes = 4, 110
	excerptBytes                      = 1800
	// clearLead is how far the best file's score must be above the next for it to be quoted.
	clearLead = 1.25
)

// relatedFile is one that a step may need, and does not name.
type relatedFile struct {
	index.RankedFile
	// used are the names in it that a named file depends on.
	used []string
}

// related returns the ranked files that are worth naming. Up to half of the first places go to those
// that the graph ties to the named files.
func (c Code) related(ranked []index.RankedFile, named []string, places int) []relatedFile {
	if places == 0 {
		return nil
	}
	var found []relatedFile
	for _, f := range ranked {
		found = append(found, relatedFile{RankedFile: f})
	}
	passed := map[string]bool{}
	isPassedOver := func(f relatedFile) bool {
		repeated := passed[f.Path]
		passed[f.Path] = true
		return repeated || c.Hidden(f.Path) || slices.Contains(named, f.Path) || !isQuotable(f.Path, f.Role)
	}
	tied := slices.DeleteFunc(c.tiedTo(named), isPassedOver)
	tied = tied[:min(len(tied), (places+1)/2)]
	clear(passed)
	for _, f := range tied {
		passed[f.Path] = true
	}
	found = sourceFirst(slices.DeleteFunc(found, isPassedOver), places)
	leading := min(len(found), places-len(tied))
	return slices.Concat(found[:leading], tied, found[leading:])
}

// sourceFirst keeps the first places for source files, which a step edits far more often than it does
// the tests and docs that use the same words. The best two stay whatever they are.
func sourceFirst(files []relatedFile, places int) []relatedFile {
	var leading, rest []relatedFile
	for i, f := range files {
		if len(leading) < places && (i < 2 || f.Role == tree.Source) {
			leading = append(leading, f)
		} else {
			rest = append(rest, f)
		}
	}
	return append(leading, rest...)
}

// tiedTo returns the tests of some files, and then the files whose types and functions they use most.
func (c Code) tiedTo(named []string) []relatedFile {
	var tests, used []relatedFile
	tie := func(path, reason string, names []string) relatedFile {
		f, _ := c.File(path)
		return relatedFile{index.RankedFile{Path: path, Role: f.Role, Reasons: []string{reason}}, names}
	}
	for _, path := range named[:min(len(named), 10)] {
		if f, _ := c.File(path); f.Role != tree.Source && f.Role != tree.Test {
			continue
		}
		ties, _ := c.TiesOf(path) // It has just been found.
		if ties.Test != "" {
			tests = append(tests, tie(ties.Test, "tests "+path, nil))
		}
		for _, e := range ties.Dependencies {
			if len(e.Symbols) > 0 {
				used = append(used, tie(e.To, path+" uses it", e.Symbols))
			}
		}
	}
	slices.SortStableFunc(used, func(a, b relatedFile) int { return len(b.used) - len(a.used) })
	return slices.Concat(tests, used)
}

// addRelated quotes at most one file: the best, if it has a clear lead and the step names none to edit.
func (b *budget) addRelated(c Code, files []relatedFile, settings config.Context, mayQuote bool) {
	const heading = "# Related files\n\nA search for your step found these, the likeliest first. It can be wrong. " +
		"Under each are its declarations that bear on the step, by line."
	s := newSection(heading, b.left*2/3)
	files = files[:min(len(files), settings.RelatedFiles+furtherPaths)]
	outlined := min(len(files), settings.RelatedFiles)
	outlines := make([]string, outlined)
	parallel.Each(outlined, func(i int) { outlines[i] = hideSecrets(c.matchingOutline(files[i])) })
	forOutlines := settings.MapTokens
	for i, f := range files[:outlined] {
		bare := fmt.Sprintf("## %s\n\nWhy: %s", f.Path, text.Line(strings.Join(f.Reasons[:min(len(f.Reasons), 2)], "; "), 160))
		full := bare
		if cost := tokens.Count(outlines[i]); cost > 0 && cost <= forOutlines {
			full += "\n\n" + text.Fenced(outlines[i])
			forOutlines -= cost
		}
		leads := i == 0 && (len(files) == 1 || f.Score >= clearLead*files[1].Score)
		if leads && mayQuote && len(f.Places) > 0 {
			full += c.quote(f.Path, f.Places[0], excerptBytes)
		}
		if s.add(full, bare) >= 0 {
			b.likely = append(b.likely, f.Path)
		}
	}
	var further []string
	for _, f := range files[outlined:] {
		further = append(further, f.Path)
	}
	if len(further) > 0 && s.add("Less likely: "+strings.Join(further, ", ")) == 0 {
		b.likely = append(b.likely, further...)
	}
	b.putSection(partRelated, s)
}

// matchingOutline lists the declarations that a named file uses, or that match the step, or else the first few.
func (c Code) matchingOutline(f relatedFile) string {
	all := c.Declarations(f.Path)
	var chosen []int
	for i, s := range all {
		if slices.Contains(f.used, s.Qualified()) {
			chosen = append(chosen, i)
		}
	}
	for _, at := range f.Places {
		if at.Symbol >= 0 && !slices.Contains(chosen, at.Symbol) {
			chosen = append(chosen, at.Symbol)
		}
	}
	if chosen == nil {
		return listed(all[:min(len(all), declarationsShown)], signatureBytes)
	}
	var shown []index.Symbol
	for _, i := range slices.Sorted(slices.Values(chosen[:min(len(chosen), declarationsShown)])) {
		shown = append(shown, all[i])
	}
	return listed(shown, signatureBytes)
}
