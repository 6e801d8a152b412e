// Package memory is what a repository's earlier steps teach its later ones: lessons, and outcomes.
package memory

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"gatekeeper/internal/record"
)

// kinds are tried in order, on the words of a step's title.
var kinds = []struct{ name, words string }{
	{"fix", "fix fixes bug bugs repair correct resolve debug"},
	{"test", "test tests testing coverage verify"},
	{"refactor", "refactor rename extract move split simplify clean cleanup remove delete"},
	{"docs", "doc docs document documentation readme changelog"},
	{"setup", "setup scaffold configure config install upgrade bump dependency dependencies ci migrate migration"},
}

func wordsOf(s string) []string {
	return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// KindOf sorts a step by its title. What is of no other kind is a feature.
func KindOf(title string) string {
	words := wordsOf(title)
	for _, kind := range kinds {
		if slices.ContainsFunc(strings.Fields(kind.words), func(word string) bool { return slices.Contains(words, word) }) {
			return kind.name
		}
	}
	return "feature"
}

// Times says how long steps are likely to take.
type Times struct {
	succeeded []*record.StepOutcome
	// having lists, for each word of a title and each file, the indexes of the steps that have it.
	having map[string][]int
	byKind map[string][]time.Duration
	all    []time.Duration
}

func featuresOf(title string, files []string) []string {
	features := slices.DeleteFunc(wordsOf(title), func(word string) bool {
		return len(word) < 3 || slices.Contains([]string{"the", "and", "for", "add", "with"}, word)
	})
	return slices.Compact(slices.Sorted(slices.Values(append(features, files...))))
}

// NewTimes learns from the steps that succeeded.
func NewTimes(outcomes []*record.StepOutcome) *Times {
	t := &Times{having: map[string][]int{}, byKind: map[string][]time.Duration{}}
	for _, o := range outcomes {
		if !o.Success {
			continue
		}
		for _, feature := range featuresOf(o.Title, o.Files) {
			t.having[feature] = append(t.having[feature], len(t.succeeded))
		}
		kind := KindOf(o.Title)
		t.succeeded, t.byKind[kind], t.all = append(t.succeeded, o), append(t.byKind[kind], o.Elapsed), append(t.all, o.Elapsed)
	}
	return t
}

// Expected returns the median time of the most similar steps: those that share most of its title's
// words and its files, or else those of its kind, or else all. With none it returns zero.
func (t *Times) Expected(title string, files []string) time.Duration {
	const most = 5
	features, shared := featuresOf(title, files), map[int]int{}
	for _, feature := range features {
		for _, i := range t.having[feature] {
			shared[i]++
		}
	}
	maps.DeleteFunc(shared, func(_, n int) bool { return 2*n < len(features) })
	nearest := slices.SortedFunc(maps.Keys(shared), func(a, b int) int { return cmp.Or(shared[b]-shared[a], a-b) })
	var times []time.Duration
	for _, i := range nearest[:min(len(nearest), most)] {
		times = append(times, t.succeeded[i].Elapsed)
	}
	return cmp.Or(median(times), median(t.byKind[KindOf(title)]), median(t.all))
}

func median(times []time.Duration) time.Duration {
	if len(times) == 0 {
		return 0
	}
	slices.Sort(times)
	return times[len(times)/2]
}

// Insight sums up the steps of one kind.
type Insight struct {
	Kind        string  `json:"kind"`
	Steps       int     `json:"steps"`
	SuccessRate float64 `json:"success_rate"`
	// Attempts and Seconds are means over all the steps, and CostUSD over the Costed ones.
	Attempts float64  `json:"mean_attempts"`
	Seconds  float64  `json:"mean_seconds"`
	CostUSD  *float64 `json:"mean_cost_usd"`
	Costed   int      `json:"steps_with_cost"`
	// Blockers are the commonest first.
	Blockers []BlockerCount `json:"blockers"`
	// Approach is what those steps suggest for the next one.
	Approach string `json:"recommended_approach"`
}

// BlockerCount says how many steps met a type of blocker.
type BlockerCount struct {
	Type  record.BlockerType `json:"type"`
	Steps int                `json:"steps"`
}

// Insights returns one for each kind of step, the commonest first.
func Insights(outcomes []*record.StepOutcome) []Insight {
	byKind := map[string][]*record.StepOutcome{}
	for _, o := range outcomes {
		byKind[KindOf(o.Title)] = append(byKind[KindOf(o.Title)], o)
	}
	insights := []Insight{}
	for kind, steps := range byKind {
		insights = append(insights, insightOf(kind, steps))
	}
	slices.SortFunc(insights, func(a, b Insight) int { return cmp.Or(b.Steps-a.Steps, strings.Compare(a.Kind, b.Kind)) })
	return insights
}

func insightOf(kind string, steps []*record.StepOutcome) Insight {
	in, cost := Insight{Kind: kind, Steps: len(steps), Blockers: []BlockerCount{}}, 0.0
	met := map[record.BlockerType]int{}
	for _, o := range steps {
		if o.Success {
			in.SuccessRate++
		}
		in.Attempts, in.Seconds = in.Attempts+float64(o.Attempts), in.Seconds+o.Elapsed.Seconds()
		if o.CostUSD != nil {
			in.Costed, cost = in.Costed+1, cost+*o.CostUSD
		}
		for _, blocker := range o.Blockers {
			met[blocker]++
		}
	}
	n := float64(in.Steps)
	if in.SuccessRate, in.Attempts, in.Seconds = in.SuccessRate/n, in.Attempts/n, in.Seconds/n; in.Costed > 0 {
		in.CostUSD = new(cost / float64(in.Costed))
	}
	for _, blocker := range record.BlockerTypes {
		if met[blocker] > 0 {
			in.Blockers = append(in.Blockers, BlockerCount{blocker, met[blocker]})
		}
	}
	slices.SortStableFunc(in.Blockers, func(a, b BlockerCount) int { return b.Steps - a.Steps })
	in.Approach = recommend(in, steps)
	return in
}
