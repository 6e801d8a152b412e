package plan

import "gatekeeper/internal/text"

// HasBoxes reports whether there is anything to tick when the step is done.
func (s Step) HasBoxes() bool { return len(s.boxes) > 0 }

// TakeBackTicks returns a plan file without the ticks that an earlier reading of it lacks. The
// steps of that reading for which keep holds are left alone.
func TakeBackTicks(file []byte, name string, earlier *Plan, keep func(position int) bool) []byte {
	source := text.Decode(file)
	if source == earlier.Text {
		return file
	}
	now, err := boxesIn(source, name)
	if err != nil {
		return file
	}
	positions := map[string]int{}
	for i, step := range earlier.Steps {
		positions[step.ID] = i + 1
	}
	var ids []string
	for _, step := range now {
		ids = append(ids, step.ID)
	}
	partners := Match(earlier.IDs(), ids)
	return rewriteBoxes(file, name, func(step *Step, i int) bool {
		position := positions[partners[step.ID]]
		if position == 0 {
			return true
		}
		boxes := earlier.Steps[position-1].boxes
		return !keep(position) && (i >= len(boxes) || !boxes[i].ticked)
	}, false)
}
