package plan

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// readTodos reads the list that Cursor keeps in a plan's front matter. An entry's status is its box.
func (d *document) readTodos() {
	start, has := d.settings["todos"]
	if !has {
		return
	}
	end := start.end
	var list struct {
		Todos []struct{ Content, Status yaml.Node }
	}
	if err := yaml.Unmarshal([]byte(strings.Join(d.lines[start.line:end], "\n")), &list); err != nil {
		d.remark(RemarkFence, start.line, "these todos are not a YAML list with content and a status, so their progress is not read")
		return
	}
	for _, todo := range list.Todos {
		line, status := start.line+todo.Content.Line-1, todo.Status.Value
		sharesLine := len(d.todos) > 0 && d.todos[len(d.todos)-1].line >= line
		if todo.Content.Value == "" || status == "cancelled" || sharesLine {
			continue
		}
		b := &block{shape: itemBlock, label: parseLabel(todo.Content.Value), line: line, body: line + 1, end: line + 1}
		if at := start.line + todo.Status.Line - 1; status != "" && at < end {
			before := []rune(d.lines[at])[:todo.Status.Column-1]
			word := &statusWord{
				written: status, earlier: strings.Count(string(before), status), done: "completed", open: "pending",
			}
			b.box = &box{line: at, ticked: saysDone(status), word: word}
		}
		d.todos = append(d.todos, b)
	}
}

func (d *document) todoList() reading {
	return reading{key: "todos", how: "each of the todos in the front matter", steps: d.todos}
}

// withTodos puts the todos first, unless they only track the steps that the text has. Where the text
// numbers other steps, both are plausible.
func (d *document) withTodos(inferred []reading) []reading {
	if len(d.todos) == 0 {
		return inferred
	}
	body := inferred[0]
	switch {
	case len(d.todoIndex(body.steps)) == len(d.todos) && len(d.todos) == len(body.steps):
		return inferred[:1]
	case most(body.steps, func(b *block) bool { return b.kind != noLabel }):
		return []reading{d.todoList(), body}
	}
	return []reading{d.todoList()}
}

// todoIndex returns the todo that tracks each step: the one with its title or number, or where there
// are as many todos as steps, the one in its place that has most of its words.
func (d *document) todoIndex(steps []*block) map[*block]*block {
	if len(d.todos) == 0 {
		return nil
	}
	index, named := map[*block]*block{}, newRepeater(steps)
	for i, todo := range d.todos {
		if step := named.take(todo); step != nil {
			index[step] = todo
		} else if len(steps) == len(d.todos) && sharesWords(steps[i].title, todo.title) {
			index[steps[i]] = todo
		}
	}
	return index
}

// sharesWords reports whether at least half of the words of the shorter title are in the other.
func sharesWords(a, b string) bool {
	short, long := wordsOf(a), wordsOf(b)
	if len(short) > len(long) {
		short, long = long, short
	}
	short = slices.DeleteFunc(short, func(word string) bool { return finishedWords[word] || verbs[word] })
	missing := slices.DeleteFunc(slices.Clone(short), func(word string) bool { return slices.Contains(long, word) })
	return len(short) > 0 && 2*len(missing) <= len(short)
}
