package plan

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"gatekeeper/internal/text"
)

// A step's id is a slug of its title and a digest of its own text, as in "add-login-3f2a9c". It
// depends on nothing else in the plan, so no edit to another step can hand it to different work.
// Steps that are the same in every word are told apart by a count: "add-login-3f2a9c.2".

const maxSlug = 48

var (
	stepNumber = text.Pattern(`(?i)\b(step|task|phase)s?\s*\d+[a-z]?(?:\.\d+)*(?:\s*(?:,|and|to|–|-)\s*\d+)*`)
	onlyNumber = text.Pattern(`(?i)^(step|task|phase)\s*\d+[a-z]?(?:\.\d+)*\s*[:.]?$`)
)

func assignIDs(steps []Step) {
	seen := map[string]int{}
	for i := range steps {
		title := onlyNumber().ReplaceAllString(withoutBoxTicks(steps[i].Title), "$1")
		body := stepNumber().ReplaceAllString(narrow(withoutBoxTicks(steps[i].Body)), "$1")
		id := Slug(title) + "-" + digest(title+"\n"+strings.TrimRight(body, "-*_ \n"))
		if seen[id]++; seen[id] > 1 {
			id += "." + strconv.Itoa(seen[id])
		}
		steps[i].ID = id
	}
}

// TextDigest is what still identifies a step once it has a new title. It is empty if the title is all there is.
//
// A text that two steps share identifies neither.
func (s Step) TextDigest() string {
	body := strings.TrimRight(withoutBoxTicks(s.Body), "-*_ \n")
	if body == "" {
		return ""
	}
	return digest(body)
}

func digest(s string) string {
	sum := sha256.Sum256([]byte(strings.Join(strings.Fields(fold(s)), " ")))
	return hex.EncodeToString(sum[:3])
}

func fold(s string) string { return strings.ToLower(norm.NFKC.String(s)) }

// Slug returns the words of a title in lower case, joined by hyphens.
func Slug(title string) string {
	words := strings.FieldsFunc(fold(title), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
	})
	slug := cmp.Or(strings.Join(words, "-"), "step")
	if runes := []rune(slug); len(runes) > maxSlug {
		return strings.TrimSuffix(string(runes[:maxSlug]), "-") + "-" + digest(slug)
	}
	return slug
}

// Match pairs the ids of a plan's steps with ids from an earlier version of it, and returns the
// earlier id for each current one that has a partner. A step whose text was edited keeps its
// partner as long as its title leaves no doubt.
func Match(earlier, current []string) map[string]string {
	partners := map[string]string{}
	isEarlier := map[string]bool{}
	for _, id := range earlier {
		isEarlier[id] = true
	}
	type side struct{ earlier, current []string }
	bySlug := map[string]side{}
	for _, id := range current {
		if isEarlier[id] {
			partners[id] = id
			continue
		}
		s := bySlug[slugOf(id)]
		s.current = append(s.current, id)
		bySlug[slugOf(id)] = s
	}
	for id := range isEarlier {
		if partners[id] == "" {
			s := bySlug[slugOf(id)]
			s.earlier = append(s.earlier, id)
			bySlug[slugOf(id)] = s
		}
	}
	for _, s := range bySlug {
		if len(s.earlier) == 1 && len(s.current) == 1 {
			partners[s.current[0]] = s.earlier[0]
		}
	}
	return partners
}

func slugOf(id string) string { return id[:max(0, strings.LastIndexByte(id, '-'))] }
