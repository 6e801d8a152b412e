package secret

import (
	"compress/gzip"
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
)

//go:generate go -C ../../tools run ./rules

// packedRules are gitleaks's, under the MIT licence.
//
//go:embed gitleaks.toml.gz
var packedRules string

// ruleSet is gitleaks's list of what secrets look like. Its own detector would compile every
// pattern at once, and link in readers for archives and writers for reports.
type ruleSet struct {
	Rules     []rule
	Allowlist allowlist
}

type rule struct {
	ID string
	// A rule applies to a text that has one of its Keywords, if it has any, in a file that fits
	// its Path. Without a Regex, the file itself is the secret.
	Keywords    []string
	Path, Regex *pattern
	// SecretGroup is the part of a match that is the secret. If zero, it is the first that is not empty.
	SecretGroup int
	// Entropy is what a secret must exceed, in bits a character.
	Entropy    float64
	Allowlists []allowlist
}

// allowlist excuses a match that meets any of its tests, or all of them if its Condition is AND.
type allowlist struct {
	Condition      string
	Paths, Regexes []*pattern
	// RegexTarget is "match" or "line", or else the secret is meant.
	RegexTarget string
	Stopwords   []string
}

// pattern is compiled when it is first needed, which most never are.
type pattern struct{ compiled func() *regexp.Regexp }

func (p *pattern) UnmarshalText(source []byte) error {
	expression := string(source)
	p.compiled = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
	return nil
}

func anyMatches(patterns []*pattern, s string) bool {
	return s != "" && slices.ContainsFunc(patterns, func(p *pattern) bool { return p.compiled().MatchString(s) })
}

var rules = sync.OnceValue(func() *ruleSet {
	var set ruleSet
	source, err := gzip.NewReader(strings.NewReader(packedRules))
	if err == nil {
		_, err = toml.NewDecoder(source).Decode(&set)
	}
	if err != nil {
		panic("the embedded rules of gitleaks do not load: " + err.Error())
	}
	lower := func(words []string) {
		for i, word := range words {
			words[i] = strings.ToLower(word)
		}
	}
	lower(set.Allowlist.Stopwords)
	for _, r := range set.Rules {
		lower(r.Keywords)
		for _, allowed := range r.Allowlists {
			lower(allowed.Stopwords)
		}
	}
	return &set
})

// Prepare loads the rules in the background, for a caller that has other work to do first.
func Prepare() { go rules() }
