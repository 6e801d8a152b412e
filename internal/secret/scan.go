package secret

import (
	"math"
	"slices"
	"strings"
)

// match is a place at which a rule's pattern fits.
type match struct {
	file, secret, whole string
	// lines are those that it touches, and lineAt is where the first of them begins.
	lines  string
	lineAt int
}

// Scan returns the secrets in a text, without their lines. No comment in the text can excuse one,
// since an agent could write that comment itself.
func Scan(file, content string) []Secret {
	set := rules()
	if content == "" && file == "" || set.Allowlist.excusesFile(file) {
		return nil
	}
	lowered := strings.ToLower(content)
	var secrets []Secret
	var vague []match
	// A line that a vendor's own rule has explained is not reported again as a generic key.
	explained := map[int][]string{}
	for _, r := range set.Rules {
		if len(r.Keywords) > 0 && !containsAny(lowered, r.Keywords) {
			continue
		}
		for _, m := range r.find(file, content) {
			switch {
			case r.Regex != nil && set.Allowlist.excuses(m):
			case r.ID == genericRule:
				vague = append(vague, m)
			default:
				secrets = append(secrets, Secret{File: file, Rule: r.ID, Value: m.secret})
				explained[m.lineAt] = append(explained[m.lineAt], m.secret)
			}
		}
	}
	for _, m := range vague {
		if !slices.ContainsFunc(explained[m.lineAt], func(known string) bool { return strings.Contains(known, m.secret) }) {
			secrets = append(secrets, Secret{File: file, Rule: genericRule, Value: m.secret})
		}
	}
	return secrets
}

const genericRule = "generic-api-key"

func containsAny(s string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(s, word) })
}

// find returns the matches that the rule's own allowlists do not excuse.
func (r rule) find(file, content string) (found []match) {
	if r.Path != nil && !r.Path.compiled().MatchString(file) ||
		slices.ContainsFunc(r.Allowlists, func(a allowlist) bool { return a.excusesFile(file) }) {
		return nil
	}
	if r.Regex == nil {
		return []match{{file: file}}
	}
	for _, span := range r.Regex.compiled().FindAllStringIndex(content, -1) {
		m := match{file: file, whole: strings.Trim(content[span[0]:span[1]], "\n")}
		start := span[0] + strings.Index(content[span[0]:], m.whole)
		end := start + len(m.whole)
		rest, _, _ := strings.Cut(content[end:], "\n")
		m.lineAt = strings.LastIndexByte(content[:start], '\n') + 1
		m.lines, m.secret = content[m.lineAt:end+len(rest)], r.secretIn(m.whole)
		if (r.Entropy == 0 || entropy(m.secret) > r.Entropy) &&
			!slices.ContainsFunc(r.Allowlists, func(a allowlist) bool { return a.excuses(m) }) {
			found = append(found, m)
		}
	}
	return found
}

func (r rule) secretIn(whole string) string {
	for i, group := range r.Regex.compiled().FindStringSubmatch(whole) {
		if i > 0 && (i == r.SecretGroup || r.SecretGroup == 0 && group != "") {
			return group
		}
	}
	return whole
}

func entropy(s string) (bits float64) {
	counts := map[rune]float64{}
	for _, c := range s {
		counts[c]++
	}
	for _, count := range counts {
		share := count / float64(len(s))
		bits -= share * math.Log2(share)
	}
	return bits
}

// excusesFile reports whether a path is enough, whatever the file holds.
func (a allowlist) excusesFile(file string) bool {
	return (a.Condition != "AND" || len(a.Regexes)+len(a.Stopwords) == 0) && anyMatches(a.Paths, file)
}

func (a allowlist) excuses(m match) bool {
	target := m.secret
	switch a.RegexTarget {
	case "match":
		target = m.whole
	case "line":
		target = m.lines
	}
	byRegex, byWord := anyMatches(a.Regexes, target), containsAny(strings.ToLower(m.secret), a.Stopwords)
	if a.Condition != "AND" {
		return byRegex || byWord
	}
	return (byRegex || a.Regexes == nil) && (byWord || a.Stopwords == nil) &&
		(a.Paths == nil || anyMatches(a.Paths, m.file))
}
