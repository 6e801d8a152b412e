package plan

import (
	"slices"
	"sync"
)

// recent holds the boxes of the last few texts, the latest first. A run goes over the file several times for each
// step, and each tick leads to the next text, so a long plan is parsed once and not once a step.
var recent struct {
	sync.Mutex
	texts []boxedText
}

type boxedText struct {
	source, name string
	steps        []*Step
}

// boxesIn returns a plan's steps with only their ids and boxes. They must not be changed.
func boxesIn(source, name string) ([]*Step, error) {
	recent.Lock()
	texts := recent.texts
	recent.Unlock()
	if i := slices.IndexFunc(texts, func(t boxedText) bool { return t.source == source && t.name == name }); i >= 0 {
		return texts[i].steps, nil
	}
	p, err := Parse(source, name)
	if err != nil {
		return nil, err
	}
	steps := make([]*Step, len(p.Steps))
	for i, step := range p.Steps {
		steps[i] = &Step{ID: step.ID, boxes: step.boxes}
	}
	remember(source, name, steps)
	return steps, nil
}

func remember(source, name string, steps []*Step) {
	recent.Lock()
	defer recent.Unlock()
	recent.texts = append([]boxedText{{source, name, steps}}, recent.texts[:min(len(recent.texts), 3)]...)
}
