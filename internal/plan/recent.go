package plan

import (
	"slices"
	"sync"
)

// recent holds the last two texts whose boxes were looked for. A run goes over the file several
// times for each step, as it is before that step's tick and after.
var recent struct {
	sync.Mutex
	texts [2]parsedText
}

type parsedText struct {
	source, name string
	plan         *Plan
}

// parseShared is Parse for a caller that does not change the result.
func parseShared(source, name string) (*Plan, error) {
	recent.Lock()
	defer recent.Unlock()
	texts := &recent.texts
	switch slices.IndexFunc(texts[:], func(t parsedText) bool { return t.plan != nil && t.source == source && t.name == name }) {
	case 1:
		texts[0], texts[1] = texts[1], texts[0]
	case -1:
		p, err := Parse(source, name)
		if err != nil {
			return nil, err
		}
		texts[0], texts[1] = parsedText{source, name, p}, texts[0]
	}
	return texts[0].plan, nil
}
