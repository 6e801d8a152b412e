package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gatekeeper/internal/text"
)

// maxTitle bounds a title, which in JSON may be any text.
const maxTitle = 4000

// jsonPlan is one of Ralph's or Task Master's files on its way to steps.
type jsonPlan struct {
	*Plan
	// lineStarts has the offset of each line.
	lineStarts []int
	remarks    []Remark
}

// jsonTask is a user story or a task.
type jsonTask struct {
	*jsonValue
	id    string
	needs []string
	box   *box
}

func parseJSON(source, name string) (*Plan, error) {
	root, err := readJSON(source, name)
	if err != nil {
		return nil, err
	}
	j := &jsonPlan{Plan: &Plan{Text: source, Title: Stem(name)}}
	offset := 0
	for line := range strings.Lines(source) {
		j.lineStarts = append(j.lineStarts, offset)
		offset += len(line)
	}
	list, read := root.get("userStories"), j.readStories
	if len(list.members) == 0 {
		root = j.tagOf(root)
		list, read = root.get("tasks"), j.readTasks
	}
	if len(list.members) > maxSteps {
		return nil, tooManySteps(name, len(list.members))
	}
	tasks := read(root, list.members)
	if len(tasks) == 0 {
		return nil, fmt.Errorf(`%s %w; a plan in JSON has Ralph's "userStories", `+
			`or Task Master's "tasks" that are not all deferred`, name, ErrNoSteps)
	}
	j.addSteps(tasks)
	j.addRemarks(j.remarks, name)
	return j.Plan, nil
}

// lineOf counts from 0.
func (j *jsonPlan) lineOf(v *jsonValue) int {
	next, _ := slices.BinarySearch(j.lineStarts, v.from+1)
	return next - 1
}

func (j *jsonPlan) remark(kind RemarkKind, v *jsonValue, format string, args ...any) {
	j.remarks = append(j.remarks, Remark{Kind: kind, Line: j.lineOf(v) + 1, Message: fmt.Sprintf(format, args...)})
}

// newTask takes the value that shows a task's progress, and the JSON to write there when it is done or open.
func (j *jsonPlan) newTask(v, status *jsonValue, isDone bool, done, open string) jsonTask {
	task := jsonTask{jsonValue: v, id: v.get("id").text}
	task.needs = append(v.get("dependencies").texts(), v.get("dependsOn").texts()...)
	if status.text != "" {
		line, written := j.lineOf(status), j.Text[status.from:status.to]
		earlier := strings.Count(j.Text[j.lineStarts[line]:status.from], written)
		task.box = &box{
			line: line, ticked: isDone, word: &statusWord{written: written, earlier: earlier, done: done, open: open},
		}
	}
	return task
}

// readStories orders Ralph's stories as it does: by priority, the lowest number first.
func (j *jsonPlan) readStories(root *jsonValue, stories []*jsonValue) (tasks []jsonTask) {
	j.Reading = "each of Ralph's user stories, by priority,"
	j.Title = text.Line(cmp.Or(root.get("project").text, root.get("name").text, j.Title), maxTitle)
	j.Context = describeJSON(root, "project", "branchName", "userStories")
	for _, story := range stories {
		passes := story.get("passes")
		tasks = append(tasks, j.newTask(story, passes, passes.text == "true", "true", "false"))
	}
	slices.SortStableFunc(tasks, func(a, b jsonTask) int { return cmp.Compare(a.priority(), b.priority()) })
	return tasks
}

// priority is lowest for what comes first. A task that has none comes with the medium ones, or after the numbered.
func (t jsonTask) priority() float64 {
	const medium = 1e9
	given := strings.ToLower(t.get("priority").text)
	if number, err := strconv.ParseFloat(strings.TrimPrefix(given, "p"), 64); err == nil {
		return number
	}
	return medium + map[string]float64{"critical": -2, "high": -1, "low": 1}[given]
}

// bookkeeping are the keys that say nothing about the work. They stay out of a step's text, and so of its id.
var bookkeeping = []string{
	"id", "title", "status", "passes", "priority", "dependencies", "dependsOn", "subtasks", "updatedAt", "createdAt",
	"previousStatus", "parentId", "parentTaskId", "complexity", "recommendedSubtasks", "expansionPrompt",
}

func (j *jsonPlan) addSteps(tasks []jsonTask) {
	positions := map[string][]int{}
	for i, task := range tasks {
		positions[task.id] = append(positions[task.id], i+1)
	}
	for _, task := range tasks {
		step := Step{
			Title: cmp.Or(text.Line(cmp.Or(task.get("title").text, task.get("description").text), maxTitle), "Untitled step"),
			Line:  j.lineOf(task.jsonValue) + 1, Body: paragraphs(describeJSON(task.jsonValue, bookkeeping...), task.subtasks()),
			Criteria: append(task.get("acceptanceCriteria").texts(), task.get("testStrategy").texts()...),
			alias:    task.id, Dependencies: task.needs, Flow: Flow{Declared: task.get("dependencies").to > 0},
		}
		if _, err := strconv.Atoi(task.id); err == nil {
			step.label = parseLabel("Task " + task.id + ": " + step.Title)
		}
		if task.box != nil {
			step.boxes, step.Done = []box{*task.box}, task.box.ticked
		}
		if step.Body == "" && task.get("title").text == "" {
			j.remark(RemarkEmpty, task.jsonValue, "this step has no title and no description; say what it should do, or take it out")
		}
		for _, id := range task.needs {
			switch found := positions[id]; {
			case len(found) == 1:
				step.DependsOn = append(step.DependsOn, found[0])
			case step.Done:
			case len(found) == 0:
				j.remark(RemarkDependency, task.jsonValue, "%q depends on %q, which is not in the plan", step.Title, id)
			default:
				j.remark(RemarkDependency, task.jsonValue, "%q depends on %q, but several steps have that id", step.Title, id)
			}
		}
		slices.Sort(step.DependsOn)
		step.DependsOn = slices.Compact(step.DependsOn)
		j.Steps = append(j.Steps, step)
	}
	assignIDs(j.Steps)
	j.directory = newDirectory(j.Plan)
	var cycles document
	cycles.remarkOnCycles(j.Plan)
	j.remarks = append(j.remarks, cycles.remarks...)
}

var wordStart = text.Pattern(`(\p{Ll})(\p{Lu})`)

// describeJSON writes an object's members as labelled paragraphs, but for those with some keys.
func describeJSON(object *jsonValue, except ...string) string {
	var parts []string
	for _, member := range object.members {
		texts := member.texts()
		label := "**" + capitalised(strings.ToLower(wordStart().ReplaceAllString(member.key, "$1 $2"))) + ":**"
		switch {
		case len(texts) == 0 || slices.Contains(except, member.key):
		case member.text == "":
			parts = append(parts, label+"\n- "+strings.Join(texts, "\n- "))
		case member.key == "description":
			parts = append(parts, member.text)
		default:
			parts = append(parts, label+" "+member.text)
		}
	}
	return text.Clean(paragraphs(parts...))
}

// exportJSON writes a JSON plan in the base format.
func exportJSON(source, name string) (string, error) {
	p, err := parseJSON(source, name)
	if err != nil {
		return "", err
	}
	// Quoted, a step's text cannot be taken for a field or for another step.
	for _, wrap := range []func(string) string{func(s string) string { return headingsBelow(2, s) }, text.Fenced} {
		parts := []string{"# " + p.Title, headingsBelow(2, p.Context)}
		for i, step := range p.Steps {
			var needs []string
			for _, position := range step.DependsOn {
				needs = append(needs, fmt.Sprint("Step ", position))
			}
			box := map[bool]string{false: "[ ]", true: "[x]"}[step.Done]
			parts = append(parts, fmt.Sprintf("## %s Step %d: %s", box, i+1, step.Title), wrap(step.Body))
			if len(needs) > 0 {
				parts = append(parts, "**Depends on:** "+strings.Join(needs, ", "))
			}
		}
		exported := paragraphs(parts...) + "\n"
		if (exporter{layout: &layout{Plan: p}}).difference(exported) == "" {
			return exported, nil
		}
	}
	return "", fmt.Errorf("%s cannot be put in the base format without changing its steps; share the file as it is", name)
}
