package secret

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Own is one of the user's own secrets. It is known by where it comes from, so it may have any shape.
type Own struct {
	// Name is its variable's, and Source the file that sets it, or Environment.
	Name, Source, Value string
}

// Environment is the Source of a variable that gatekeeper was started with.
const Environment = "the environment"

// FromEnvironment returns the secrets among some NAME=value pairs. Most of an environment is
// ordinary, so a value needs a reason to count.
func FromEnvironment(pairs []string) []Own {
	var found []Own
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		found = append(found, variable{name, value}.secrets(Environment)...)
	}
	return found
}

// FromEnvFile returns the secrets in a file of variables. Such a file is there to hold them, so a
// value needs a reason not to count.
func FromEnvFile(path, content string) []Own {
	var found []Own
	for _, v := range parseEnvFile(content) {
		found = append(found, v.secrets(path)...)
	}
	return found
}

// Origin says where it is set.
func (o Own) Origin() string { return o.Name + " from " + o.Source }

// Secrets returns each of its spellings, for a Mask to learn.
func (o Own) Secrets() []Secret {
	var all []Secret
	for _, spelling := range spellings(o.Value) {
		all = append(all, Secret{Rule: o.Origin(), Value: spelling, Own: true})
	}
	return all
}

// Find returns the secret as a text spells it, and where that is. The offset is -1 if it is not there.
func (o Own) Find(text string) (spelling string, offset int) {
	for _, spelling := range spellings(o.Value) {
		if offset := indexWhole(text, spelling); offset >= 0 {
			return spelling, offset
		}
	}
	return "", -1
}

// spellings are the ways in which a value is written in source code, a URL and a manifest.
func spellings(value string) []string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // A string always encodes.
	all := []string{value, quoted.String()[1 : quoted.Len()-2], url.QueryEscape(value)}
	if len(value) >= minSpelling {
		all = append(all, base64.RawStdEncoding.EncodeToString([]byte(value)))
	}
	return slices.Compact(all)
}

// distinctive is the length from which a value cannot be part of a longer word by chance.
const distinctive = 12

var wordByte = regexp.MustCompile(`^[[:alnum:]]`)

// indexWhole finds a value, and a short one only where it stands by itself.
func indexWhole(text, value string) int {
	for from := 0; ; {
		i := strings.Index(text[from:], value)
		if i < 0 {
			return -1
		}
		start, end := from+i, from+i+len(value)
		joined := wordByte.MatchString(text[max(0, start-1):start]) || wordByte.MatchString(text[end:])
		if !joined || len(value) >= distinctive {
			return start
		}
		from = start + 1
	}
}
