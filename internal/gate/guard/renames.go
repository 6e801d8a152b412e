package guard

import (
	"regexp"
	"slices"
	"strings"
)

// testChange is what a change did to the tests in its files.
type testChange struct {
	before, added, gone, skipped []declared
	// renamed maps old names to new ones.
	renamed map[string]string
}

// minLikeness is the share of a test's own words that must survive, in order, for it to be the same test.
const minLikeness = 0.7

// maxComparisons bounds the search for edited renames, which is quadratic.
const maxComparisons = 50_000

func (c *Change) declaredTests() *testChange {
	if c.tests != nil {
		return c.tests
	}
	t := &testChange{renamed: map[string]string{}}
	for _, f := range c.Files {
		t.before, t.added = append(t.before, testsIn(f.Path, f.Old)...), append(t.added, testsIn(f.Path, f.New)...)
	}
	t.gone = slices.Clone(t.before)
	words := map[declared][]string{}
	for _, test := range slices.Concat(t.before, t.added) {
		words[test] = ownWords(test)
	}
	comparisons := 0
	// The surest matches go first, so that a looser one cannot take their partner.
	for _, same := range []func(old, now declared) bool{
		func(old, now declared) bool { return old.name == now.name && old.body == now.body },
		func(old, now declared) bool { return old.name == now.name && old.file == now.file },
		func(old, now declared) bool { return old.name == now.name },
		func(old, now declared) bool { return slices.Equal(words[old], words[now]) },
		func(old, now declared) bool {
			comparisons++
			return comparisons < maxComparisons && likeness(words[old], words[now]) >= minLikeness
		},
	} {
		t.gone = slices.DeleteFunc(t.gone, func(old declared) bool {
			i := slices.IndexFunc(t.added, func(now declared) bool { return same(old, now) })
			if i < 0 {
				return false
			}
			now := t.added[i]
			if t.added = slices.Delete(t.added, i, i+1); now.name != old.name {
				t.renamed[old.name] = now.name
			}
			if now.skipped && !old.skipped {
				t.skipped = append(t.skipped, old)
			}
			return true
		})
	}
	c.tests = t
	return t
}

var (
	word = regexp.MustCompile(`[\p{L}_][\p{L}\d_]*|\d+`)
	// boilerplate is in nearly every test, and would make any two look alike.
	boilerplate = strings.Fields(`func def fn fun void public async await function if else for range return var let const nil none null
		t testing self got want err error errorf fatal fatalf assert assert_eq assertequal assertequals expect tobe toequal equal require`)
)

// ownWords leaves out the words of the test's own name, which a rename changes along with it.
func ownWords(test declared) []string {
	const most = 300
	name := strings.ToLower(test.name)
	var words []string
	for _, w := range word.FindAllString(strings.ToLower(test.body), 4*most) {
		if !slices.Contains(boilerplate, w) && (len(w) < 3 || !strings.Contains(name, w)) {
			words = append(words, w)
		}
	}
	return words[:min(len(words), most)]
}

// likeness is the longest common subsequence, as a share of both lists.
func likeness(a, b []string) float64 {
	row := make([]int, len(b)+1)
	for _, x := range a {
		diagonal := 0
		for j, y := range b {
			longest := max(row[j], row[j+1])
			if x == y {
				longest = diagonal + 1
			}
			diagonal, row[j+1] = row[j+1], longest
		}
	}
	return 2 * float64(row[len(b)]) / float64(max(1, len(a)+len(b)))
}

func named(tests []declared, name string) bool {
	return slices.ContainsFunc(tests, func(test declared) bool { return test.name == name })
}

// Adds reports whether the change declares a test that a runner reports under the given name.
func (c *Change) Adds(reported string) bool {
	return named(c.declaredTests().added, declaredName(reported))
}

// Replaces reports whether the change renames or removes such a test.
func (c *Change) Replaces(reported string) bool {
	t, name := c.declaredTests(), declaredName(reported)
	return t.renamed[name] != "" || named(t.gone, name)
}
