// Package secret finds credentials in text, and masks them.
package secret

import (
	"encoding/json"
	"regexp"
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
	// Own says that it is one of the user's own, and so may look like anything.
	Own bool
}

// Mask hides the values of secrets. Its zero value hides nothing, and it is safe for concurrent use.
type Mask struct {
	mu sync.Mutex
	// spellings are ordered longest first, so that no part of a longer one is left showing.
	spellings []string
	// words are the values that could be there by chance. They are hidden only where they stand by
	// themselves, and are not among Spellings, whose users also replace inside names and numbers.
	words []string
}

var couldBeChance = regexp.MustCompile(`^(.{1,5}|[a-z_]{1,15}|[\da-f.:-]{1,11})$`)

// minSpelling keeps the short lines of a key, such as its padding, from being masked everywhere.
const minSpelling = 6

// Learn adds secrets, and reports whether any was new.
func (m *Mask) Learn(secrets []Secret) (news bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, secret := range secrets {
		if secret.Own && couldBeChance.MatchString(secret.Value) {
			if !slices.Contains(m.words, secret.Value) {
				m.words, news = append(m.words, secret.Value), true
			}
			continue
		}
		// Line by line, since a diff or a log breaks a longer key up.
		for line := range strings.Lines(secret.Value) {
			line = strings.TrimSpace(line)
			quoted, _ := json.Marshal(line)
			for _, spelling := range []string{line, string(quoted[1 : len(quoted)-1])} {
				if len(spelling) >= minSpelling && !strings.HasSuffix(spelling, "KEY-----") &&
					!slices.Contains(m.spellings, spelling) {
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

// Values returns its spellings, and the words that it hides only where they stand by themselves.
func (m *Mask) Values() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Concat(m.spellings, m.words)
}

// Hide replaces the secrets that it has learned, in place.
func (m *Mask) Hide(texts ...*string) {
	for _, spelling := range m.Spellings() {
		for _, s := range texts {
			*s = strings.ReplaceAll(*s, spelling, Masked)
		}
	}
	m.mu.Lock()
	words := slices.Clone(m.words)
	m.mu.Unlock()
	for _, word := range words {
		for _, s := range texts {
			*s = hideWord(*s, word)
		}
	}
}

// IsEmpty reports whether it hides nothing.
func (m *Mask) IsEmpty() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.spellings)+len(m.words) == 0
}

func hideWord(text, word string) string {
	var hidden strings.Builder
	for i := indexWhole(text, word); i >= 0; i = indexWhole(text, word) {
		hidden.WriteString(text[:i] + Masked)
		text = text[i+len(word):]
	}
	return hidden.String() + text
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
