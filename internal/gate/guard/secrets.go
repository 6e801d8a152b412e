package guard

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"sync"
)

// Masked stands in for a secret's value.
const Masked = "[masked]"

// Secret is a credential that a change adds.
type Secret struct {
	File, Rule, Value string
	Line              int
}

// Secrets returns those that the changed files did not hold before.
func (c *Change) Secrets() []Secret {
	if c.secrets != nil {
		return *c.secrets
	}
	var secrets []Secret
	for _, f := range c.Files {
		if !c.Settings.Secrets || matches(c.Settings.Allow, f.Path) {
			continue
		}
		for _, found := range scan(f.Path, c.addedText(f)) {
			if found.Value == "" || !slices.ContainsFunc(c.Files, func(other File) bool { return strings.Contains(other.Old, found.Value) }) {
				found.Line = 1 + strings.Count(f.New[:max(strings.Index(f.New, found.Value), 0)], "\n")
				secrets = append(secrets, found)
			}
		}
	}
	slices.SortFunc(secrets, func(a, b Secret) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Rule, b.Rule))
	})
	c.secrets = &secrets
	return secrets
}

// addedText keeps a line on each side of what is new, since a replaced key keeps its old armour.
func (c *Change) addedText(f File) string {
	lines := strings.SplitAfter(f.New, "\n")
	var added strings.Builder
	for i, line := range lines {
		if slices.ContainsFunc(lines[max(0, i-1):min(len(lines), i+2)], c.isNewLine) {
			added.WriteString(line)
		}
	}
	return added.String()
}

// Mask hides the values of secrets. Its zero value hides nothing, and it is safe for concurrent use.
type Mask struct {
	mu sync.Mutex
	// spellings are ordered longest first, so that no part of a longer one is left showing.
	spellings []string
}

// minSpelling keeps the short lines of a key, such as its padding, from being masked everywhere.
const minSpelling = 6

// Learn adds secrets, and reports whether any was new.
func (m *Mask) Learn(secrets []Secret) (news bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, secret := range secrets {
		// Line by line, since a diff or a log breaks a longer key up.
		for line := range strings.Lines(secret.Value) {
			line = strings.TrimSpace(line)
			quoted, _ := json.Marshal(line)
			for _, spelling := range []string{line, string(quoted[1 : len(quoted)-1])} {
				if len(spelling) >= minSpelling && !strings.HasSuffix(spelling, "KEY-----") && !slices.Contains(m.spellings, spelling) {
					m.spellings, news = append(m.spellings, spelling), true
				}
			}
		}
	}
	slices.SortFunc(m.spellings, func(a, b string) int { return len(b) - len(a) })
	return news
}

// Spellings returns the texts that it hides.
func (m *Mask) Spellings() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.spellings)
}

// Hide replaces the secrets that it has learned, in place.
func (m *Mask) Hide(texts ...*string) {
	for _, spelling := range m.Spellings() {
		for _, s := range texts {
			*s = strings.ReplaceAll(*s, spelling, Masked)
		}
	}
}

// Likely returns what looks like a secret in some texts.
func Likely(texts ...*string) []Secret {
	var all strings.Builder
	for _, s := range texts {
		all.WriteString(*s + "\n")
	}
	return scan("", all.String())
}

// HideLikely replaces those, in place, for text that is shown before any diff could reveal one.
func HideLikely(texts ...*string) {
	var likely Mask
	likely.Learn(Likely(texts...))
	likely.Hide(texts...)
}
