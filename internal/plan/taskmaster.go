package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gatekeeper/internal/text"
)

// chosenTag is the key that marks the tag to run, in a Task Master file that has several.
const chosenTag = "gatekeeper"

func tagsOf(root *jsonValue) []*jsonValue {
	return slices.DeleteFunc(slices.Clone(root.members), func(tag *jsonValue) bool {
		return len(tag.get("tasks").members) == 0
	})
}

// tagOf returns the object that has the tasks. Task Master keeps one for each tag, and once had only the file's own.
func (j *jsonPlan) tagOf(root *jsonValue) *jsonValue {
	tags := tagsOf(root)
	if len(tags) == 0 {
		return root
	}
	if i := slices.IndexFunc(tags, func(tag *jsonValue) bool { return tag.get(chosenTag).text == "true" }); i >= 0 {
		return tags[i]
	}
	if i := slices.IndexFunc(tags, func(tag *jsonValue) bool { return tag.key == "master" }); i > 0 {
		tags = slices.Concat(tags[i:i+1], tags[:i], tags[i+1:])
	}
	for _, tag := range tags {
		steps := len(tag.get("tasks").members)
		j.Readings = append(j.Readings, Choice{
			Description: fmt.Sprintf("the plan is the tag %q, which has %s", tag.key, text.Count(steps, "task")),
			Steps:       steps, Line: j.lineOf(tag) + 1, Setting: chosenTag, Value: tag.key,
		})
	}
	if len(tags) == 1 {
		j.Readings = nil
	}
	return tags[0]
}

// chooseTag marks one tag as the plan, and takes the mark from any other.
func chooseTag(f *rawFile, name, chosen string) error {
	source := f.text()
	root, err := readJSON(source, name)
	if err != nil {
		return err
	}
	tags := tagsOf(root)
	if !slices.ContainsFunc(tags, func(tag *jsonValue) bool { return tag.key == chosen }) {
		return fmt.Errorf("%s has no tag %q with tasks; `gatekeeper plan show` says how it is read", name, chosen)
	}
	for _, tag := range slices.Backward(tags) {
		mark, value := tag.get(chosenTag), strconv.FormatBool(tag.key == chosen)
		if mark.to > 0 {
			source = source[:mark.from] + value + source[mark.to:]
		} else if tag.key == chosen {
			source = source[:tag.to] + fmt.Sprintf(" %q: true,", chosenTag) + source[tag.to:]
		}
	}
	before := strings.Split(f.text(), "\n")
	for i, line := range strings.Split(source, "\n") {
		if line != before[i] {
			f.lines[i] = append(f.encode(line), f.ending(f.lines[i])...)
		}
	}
	return nil
}

func statusOf(task *jsonValue) string { return strings.ToLower(task.get("status").text) }

// isFinished counts a task that waits for review, since its work has been done.
func isFinished(task *jsonValue) bool {
	return slices.Contains([]string{"done", "completed", "review"}, statusOf(task))
}

func isSetAside(task *jsonValue) bool {
	return slices.Contains([]string{"deferred", "cancelled", "blocked"}, statusOf(task))
}

// readTasks orders tasks as `task-master next` would from the start: of those that have all that they
// need, by priority, then by fewest dependencies, then by id. Progress does not change the order.
func (j *jsonPlan) readTasks(tag *jsonValue, list []*jsonValue) (ordered []jsonTask) {
	j.Reading = "each of Task Master's tasks"
	if tag.key != "" {
		j.Reading += fmt.Sprintf(" in the tag %q", tag.key)
		j.Title += " (" + text.Line(tag.key, maxTitle) + ")"
	}
	j.Context = text.Clean(tag.get("metadata").get("description").text)
	var tasks []jsonTask
	for _, v := range list {
		task := j.newTask(v, v.get("status"), isFinished(v), `"done"`, `"pending"`)
		for i, id := range task.needs {
			task.needs[i], _, _ = strings.Cut(id, ".") // To need a subtask is to need its task.
		}
		task.needs = slices.DeleteFunc(task.needs, func(id string) bool { return id == task.id })
		tasks = append(tasks, task)
	}
	slices.SortStableFunc(tasks, func(a, b jsonTask) int {
		first, _ := strconv.Atoi(a.id)
		second, _ := strconv.Atoi(b.id)
		return cmp.Or(cmp.Compare(a.priority(), b.priority()), len(a.needs)-len(b.needs), first-second)
	})
	waiting := map[string]bool{}
	for _, task := range tasks {
		waiting[task.id] = true
	}
	isReady := func(task jsonTask) bool {
		return !slices.ContainsFunc(task.needs, func(id string) bool { return waiting[id] })
	}
	for len(tasks) > 0 {
		next := max(0, slices.IndexFunc(tasks, isReady)) // A cycle is reported later.
		delete(waiting, tasks[next].id)
		ordered = append(ordered, tasks[next])
		tasks = slices.Delete(tasks, next, next+1)
	}
	return j.withoutSetAside(ordered)
}

// withoutSetAside leaves out what Task Master would not offer: tasks that are put off, and those that need one.
func (j *jsonPlan) withoutSetAside(tasks []jsonTask) []jsonTask {
	left := map[string]bool{}
	return slices.DeleteFunc(tasks, func(task jsonTask) bool {
		needed := slices.IndexFunc(task.needs, func(id string) bool { return left[id] })
		switch {
		case isSetAside(task.jsonValue):
			j.remark(RemarkDoubt, task.jsonValue, "task %s is %s, so it is left out", task.id, statusOf(task.jsonValue))
		case needed >= 0 && !isFinished(task.jsonValue):
			j.remark(RemarkDoubt, task.jsonValue, "task %s needs task %s, so it is left out too", task.id, task.needs[needed])
		default:
			return false
		}
		left[task.id] = true
		return true
	})
}

// subtasks lists a task's parts for its brief, with those that are done ticked.
func (t jsonTask) subtasks() string {
	var items []string
	for _, subtask := range t.get("subtasks").members {
		if isSetAside(subtask) {
			continue
		}
		box := map[bool]string{false: "[ ]", true: "[x]"}[isFinished(subtask)]
		title := text.Line(cmp.Or(subtask.get("title").text, subtask.text), maxTitle)
		item := paragraphs("- "+box+" "+title, describeJSON(subtask, bookkeeping...))
		items = append(items, strings.ReplaceAll(item, "\n", "\n  "))
	}
	if items == nil {
		return ""
	}
	return "**Subtasks:**\n" + strings.Join(items, "\n")
}
