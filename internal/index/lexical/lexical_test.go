package lexical

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"gatekeeper/internal/index/syntax"
)

func TestWordsAndTheirParts(t *testing.T) {
	for text, want := range map[string]string{
		"parseHTTPRequest2":                   "parse+HTTP+Request+2",
		"__init__(userIDs)":                   "init user+IDs",
		"MAX_SIZE = os.Getenv":                "MAX+SIZE os Getenv",
		"größeÄndern 缓存 key":                  "größe+Ändern 缓 存 key",
		"a " + strings.Repeat("f", 81) + " b": "a b",
	} {
		var words []string
		for at, word := range Words(text) {
			if !strings.HasPrefix(text[at:], word) {
				t.Errorf("%q is not at %d of %q", word, at, text)
			}
			words = append(words, strings.Join(Parts(word), "+"))
		}
		if got := strings.Join(words, " "); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestSpellingsOfANameMeet(t *testing.T) {
	a := NewAnalyzer()
	for _, spelling := range []string{"CacheKey", "cacheKeys", "CACHE_KEY", "cachekey"} {
		if a.Whole(spelling) != a.Whole("cache_key") {
			t.Errorf("%s is not cache_key", spelling)
		}
	}
	if a.Whole("key_cache") == a.Whole("cache_key") {
		t.Error("the order of the parts is lost")
	}
}

func function(name string, first, last int) syntax.Symbol {
	return syntax.Symbol{
		Name: name, Kind: syntax.Function, Position: syntax.Position{Line: first}, FirstLine: first, EndLine: last,
	}
}

func TestAFunctionIsOneChunkUnlessItIsLong(t *testing.T) {
	lines := slices.Repeat([]string{"code"}, 205)
	var got []string
	for _, c := range Cut(lines, []syntax.Symbol{function("short", 6, 85), function("long", 86, 205)}) {
		got = append(got, fmt.Sprintf("%d-%d:%d", c.First, c.Last, c.Symbol))
	}
	if want := []string{"1-5:-1", "6-85:0", "86-125:1", "126-165:1", "166-205:1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestATableCountsEachTermInEachChunk(t *testing.T) {
	a := NewAnalyzer()
	lines := []string{"func open() {", "os.Exit(retry)", "}", "", "func shut() {", "retry(retries)", "}"}
	table := a.Table(lines, []syntax.Symbol{function("open", 1, 3), function("shut", 5, 7)})
	for name, c := range map[string]struct {
		term Term
		want map[int]int
	}{
		"a stem":           {a.Whole("retry"), map[int]int{0: 1, 1: 2}},
		"a name":           {a.Whole("shut").In(Name), map[int]int{1: 1}},
		"a word as a name": {a.Whole("retry").In(Name), nil},
		"a definition":     {Definition("open"), map[int]int{0: MostProminent}},
		"a phrase":         {Phrase(a.Whole("os"), a.Whole("Exit")), map[int]int{0: 1}},
		"the lowest term":  {0, nil},
		"the highest term": {^Term(0), nil},
	} {
		if got := maps.Collect(table.Find(c.term).All()); !maps.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
	if found := a.Table(nil, nil).Find(a.Whole("retry")); found != nil {
		t.Errorf("an empty file has %v", found)
	}
}
