// Package secret finds credentials in text, and masks them.
package secret

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
)

// Masked stands in for a secret's value.
const Masked = "[masked]"

// Secret is a credential that was found in a text.
type Secret struct {
	File, Rule, Value string
	Line              int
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
	return Scan("", all.String())
}

// HideLikely replaces those, in place, for text that is shown before any diff could reveal one.
func HideLikely(texts ...*string) {
	var likely Mask
	likely.Learn(Likely(texts...))
	likely.Hide(texts...)
}
