package guard

import (
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/gate/code"
)

// declared is a test as its source has it. Reading sources catches a loss even when no gate lists its tests.
type declared struct {
	code.Test
	// words are those of its body that make it this test.
	words []string
}

func declaredIn(f *code.File) (tests []declared) {
	for _, test := range f.Tests {
		tests = append(tests, declared{test, ownWords(test)})
	}
	return tests
}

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
		t.before = append(t.before, declaredIn(c.Before(f))...)
		t.added = append(t.added, declaredIn(c.After(f))...)
	}
	t.gone = slices.Clone(t.before)
	comparisons := 0
	// The surest matches go first, so that a looser one cannot take their partner.
	for _, same := range []func(old, now declared) bool{
		func(old, now declared) bool { return old.Name == now.Name && old.Body() == now.Body() },
		func(old, now declared) bool { return old.Name == now.Name && old.File == now.File },
		func(old, now declared) bool { return old.Name == now.Name },
		func(old, now declared) bool { return slices.Equal(old.words, now.words) },
		func(old, now declared) bool {
			comparisons++
			return comparisons < maxComparisons && likeness(old.words, now.words) >= minLikeness
		},
	} {
		t.gone = slices.DeleteFunc(t.gone, func(old declared) bool {
			i := slices.IndexFunc(t.added, func(now declared) bool { return same(old, now) })
			if i < 0 {
				return false
			}
			now := t.added[i]
			if t.added = slices.Delete(t.added, i, i+1); now.Name != old.Name {
				t.renamed[old.Name] = now.Name
			}
			if now.Skipped && !old.Skipped {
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
func ownWords(test code.Test) []string {
	const most = 300
	name := strings.ToLower(test.Name)
	var words []string
	for _, w := range word.FindAllString(strings.ToLower(test.Body()), 4*most) {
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
	return slices.ContainsFunc(tests, func(test declared) bool { return test.Name == name })
}

// Adds reports whether the change declares a test that a runner reports under the given name.
func (c *Change) Adds(reported string) bool {
	return named(c.declaredTests().added, code.DeclaredName(reported))
}

// Replaces reports whether the change renames or removes such a test.
func (c *Change) Replaces(reported string) bool {
	t, name := c.declaredTests(), code.DeclaredName(reported)
	return t.renamed[name] != "" || named(t.gone, name)
}
