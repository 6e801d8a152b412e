package explore

import (
	"slices"
	"strings"
	"testing"
)

func TestACitedLineIsFollowedUntilItChanges(t *testing.T) {
	earlier := strings.Fields("a b c")
	for later, want := range map[string][]int{
		"a b c": {1, 2, 3}, "new a b c": {2, 3, 4}, "a b new c": {1, 2, 4},
		"a c": {1, 0, 2}, "a B B c": {1, 0, 4}, "": {0, 0, 0},
	} {
		var got []int
		for i := range earlier {
			got = append(got, follow(earlier, strings.Fields(later), i+1))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", later, got, want)
		}
	}
}
