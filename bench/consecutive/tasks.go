package main

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gatekeeper/internal/brief"
	"gatekeeper/internal/index/syntax"
	"gatekeeper/internal/index/tree"
)

type commit struct {
	id, parent, author, message string
	time                        int
	// files are all that it changed, and edited the source files among them that were there before.
	files, edited []string
}

// task is a step, after the finished steps of its plan in their order.
type task struct {
	finished []commit
	step     commit
}

// hint matches what would give the answer away, or is no part of a step: a file's name, an address or a trailer.
var hint = regexp.MustCompile(`(?m)\S+\.(?:go|py|rs|[cm]?[jt]sx?|java|vue|svelte)\b|https?://\S+|^[\w-]+-[Bb]y: .*`)

// tasksIn takes the commits that edit one to four source files, and say so in at least four words.
func tasksIn(git func(...string) string, most int) (tasks []task) {
	const day = 24 * 60 * 60
	commits := readCommits(git("log", "--no-merges", "--no-renames", "--max-count=2000", "--name-status",
		"--format=%x00%H%x01%P%x01%ae%x01%at%x01%B%x01"))
	byID := map[string]commit{}
	for _, c := range commits {
		byID[c.id] = c
	}
	for _, c := range commits {
		t := task{step: c}
		for later := c; len(t.finished) < brief.ChangesShown; later = t.finished[0] {
			before, found := byID[later.parent]
			if !found || before.author != c.author || max(later.time-before.time, before.time-later.time) > day {
				break
			}
			t.finished = slices.Insert(t.finished, 0, before)
		}
		if len(t.finished) > 0 && len(c.edited) >= 1 && len(c.edited) <= 4 && len(strings.Fields(c.message)) >= 4 &&
			len(tasks) < most {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

func readCommits(log string) (commits []commit) {
	for _, entry := range strings.Split(log, "\x00")[1:] {
		fields := strings.Split(entry, "\x01")
		c := commit{
			id:      fields[0],
			parent:  fields[1],
			author:  fields[2],
			message: strings.TrimSpace(hint.ReplaceAllString(fields[4], "")),
		}
		c.time, _ = strconv.Atoi(fields[3])
		for line := range strings.Lines(strings.TrimSpace(fields[5])) {
			status, file, _ := strings.Cut(strings.TrimSpace(line), "\t")
			c.files = append(c.files, file)
			if status == "M" && tree.RoleOf(file, nil) == tree.Source && syntax.For(file).Language != syntax.Text {
				c.edited = append(c.edited, file)
			}
		}
		commits = append(commits, c)
	}
	return commits
}

// recall is the share of the step's edited files among the first of some.
func (t task) recall(ranked []string, depth int) (share float64) {
	for _, file := range t.step.edited {
		if slices.Contains(ranked[:min(len(ranked), depth)], file) {
			share += 1 / float64(len(t.step.edited))
		}
	}
	return share
}

func (t task) sharesAFile() bool {
	return slices.ContainsFunc(t.finished, func(c commit) bool { return t.recall(c.files, len(c.files)) > 0 })
}
