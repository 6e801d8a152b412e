package index

import (
	"math"
)

// fading is what a step counts for, next to the step after it.
const fading = 0.7

// scoreEarlier favours the files that the steps before changed, and the others in their folders. A
// step that changed many files says less about each.
func (r *ranking) scoreEarlier(steps [][]string) {
	if len(steps) == 0 {
		return
	}
	changed, beside := r.signal(earlierSteps), r.signal(besideEarlier)
	folders := map[string]float64{}
	for age, files := range steps {
		share := math.Pow(fading, float64(age)) / math.Sqrt(float64(max(len(files), 4)))
		for _, name := range files {
			if file, found := r.ix.position(name); found {
				changed[file] += share
				folders[folderOf(name)] = max(folders[folderOf(name)], share)
			}
		}
	}
	for file, f := range r.ix.files {
		beside[file] = folders[folderOf(f.Path)]
	}
	// This is the share of a file of the last step, if that step was small.
	const full = 0.5
	r.floors[earlierSteps], r.floors[besideEarlier] = full, full
}
