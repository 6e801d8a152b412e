package codebase

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A document's file is a person's text with generated blocks in it. Each block's closing comment has
// a fingerprint of every line that was generated, so that a line which was not can be told apart:
//
//	<!-- gatekeeper:NAME [BASIS] -->
//	...
//	<!-- /gatekeeper:NAME FINGERPRINTS -->
const (
	opening        = "<!-- gatekeeper:"
	closing        = "<!-- /gatekeeper:"
	fingerprintLen = 4
)

// block is generated if it has a name, and otherwise a person's.
type block struct {
	name string
	// basis identifies the facts that an explanation was written for.
	basis string
	text  string
}

type page []block

func parsePage(content string) (page, error) {
	var p page
	var current block
	var lines []string
	opened := 0
	for i, line := range strings.Split(content, "\n") {
		if fields := marker(line, opening); fields != nil {
			if current.name != "" {
				break
			}
			p.addText(lines)
			current, lines, opened = block{name: fields[0], basis: strings.Join(fields[1:], "")}, nil, i+1
		} else if fields := marker(line, closing); fields == nil {
			lines = append(lines, line)
		} else if fields[0] != current.name {
			return nil, fmt.Errorf("line %d closes a generated part that is not open", i+1)
		} else {
			generated, added := separate(lines, strings.Join(fields[1:], ""))
			current.text = joinLines(generated)
			p = append(p, current)
			p.addText(added)
			current, lines = block{}, nil
		}
	}
	if current.name != "" {
		return nil, fmt.Errorf("line %d opens a generated part that is never closed", opened)
	}
	p.addText(lines)
	return p, nil
}

func marker(line, prefix string) []string {
	rest, begins := strings.CutPrefix(line, prefix)
	rest, ends := strings.CutSuffix(strings.TrimSpace(rest), "-->")
	if fields := strings.Fields(rest); begins && ends && len(fields) > 0 {
		return fields
	}
	return nil
}

func joinLines(lines []string) string { return strings.Trim(strings.Join(lines, "\n"), "\n") }

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

func (p *page) addText(lines []string) {
	if text := joinLines(lines); !isBlank(text) {
		*p = append(*p, block{text: text})
	}
}

// fingerprint ignores what a markdown formatter would change.
func fingerprint(line string) string {
	return digest(strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune(`-*_\`, r) {
			return -1
		}
		return r
	}, line))[:fingerprintLen]
}

func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return base64.RawStdEncoding.EncodeToString(sum[:9])
}

// separate finds the longest sequence of lines that have the fingerprints, in order. The rest were
// added. A blank line goes with the line before it.
func separate(lines []string, fingerprints string) (generated, added []string) {
	var have, want []string
	for _, line := range lines {
		if !isBlank(line) {
			have = append(have, fingerprint(line))
		}
	}
	if strings.Join(have, "") == fingerprints {
		return lines, nil
	}
	for ; len(fingerprints) >= fingerprintLen; fingerprints = fingerprints[fingerprintLen:] {
		want = append(want, fingerprints[:fingerprintLen])
	}
	matched := commonSequence(have, want)
	wasAdded := false
	for _, line := range lines {
		if !isBlank(line) {
			if wasAdded && matched[0] && !isBlank(added[len(added)-1]) {
				added = append(added, "")
			}
			wasAdded, matched = !matched[0], matched[1:]
		}
		if wasAdded {
			added = append(added, line)
		} else {
			generated = append(generated, line)
		}
	}
	return generated, added
}

// commonSequence marks the items of have that are in a longest sequence which want also has.
func commonSequence(have, want []string) []bool {
	longest := make([][]int32, len(have)+1)
	for i := len(have); i >= 0; i-- {
		longest[i] = make([]int32, len(want)+1)
		for j := len(want) - 1; j >= 0 && i < len(have); j-- {
			if longest[i][j] = max(longest[i+1][j], longest[i][j+1]); have[i] == want[j] {
				longest[i][j] = longest[i+1][j+1] + 1
			}
		}
	}
	matched := make([]bool, len(have))
	for i, j := 0, 0; i < len(have) && j < len(want); {
		switch {
		case have[i] == want[j]:
			matched[i], i, j = true, i+1, j+1
		case longest[i+1][j] >= longest[i][j+1]:
			i++
		default:
			j++
		}
	}
	return matched
}

// with returns the page with other generated blocks, of which the first is the title. A person's
// text stays after the block that it followed or, if that is gone, before the next one that is left.
func (p page) with(generated []block) page {
	// before[i] goes above generated[i], and the last of them at the end.
	before := make([]page, len(generated)+1)
	var orphans page
	slot := 0
	if !slices.ContainsFunc(p, func(b block) bool { return b.name != "" }) {
		slot = 1 // A file that a person began goes below the title.
	}
	for _, b := range p {
		at := slices.IndexFunc(generated, func(g block) bool { return g.name == b.name })
		switch {
		case at >= 0:
			before[at], orphans, slot = append(before[at], orphans...), nil, at+1
		case b.name != "":
			slot = -1
		case slot < 0:
			orphans = append(orphans, b)
		default:
			before[slot] = append(before[slot], b)
		}
	}
	var next page
	for i, b := range generated {
		next = append(append(next, before[i]...), b)
	}
	return slices.Concat(next, before[len(generated)], orphans)
}

func (p page) find(name string) block {
	if at := slices.IndexFunc(p, func(b block) bool { return b.name == name }); at >= 0 {
		return p[at]
	}
	return block{}
}

// markdown is the page without the comments that mark its blocks.
func (p page) markdown() string {
	return strings.Join(each(p, func(b block) string { return b.text }), "\n\n") + "\n"
}

// file is the page as it is stored.
func (p page) file() string {
	return strings.Join(each(p, func(b block) string {
		if b.name == "" {
			return b.text
		}
		lines := slices.DeleteFunc(strings.Split(b.text, "\n"), isBlank)
		return fmt.Sprintf("%s%s -->\n\n%s\n\n%s%s %s -->",
			opening, strings.TrimSpace(b.name+" "+b.basis), b.text, closing, b.name, strings.Join(each(lines, fingerprint), ""))
	}), "\n\n") + "\n"
}
