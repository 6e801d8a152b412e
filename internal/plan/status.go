package plan

import (
	"slices"
	"strings"

	"gatekeeper/internal/text"
)

var (
	statusWords = vocabularyOf(`status, state, progress, done, stand, statut, état, estado, stato, durum, trạng thái, статус, состояние,
		状态, 狀態, 进度, 状態, 状況, 進捗, ステータス, 상태`)
	doneWords = vocabularyOf(`done, complete, completed, finished, implemented, merged, shipped, erledigt, fertig, abgeschlossen, terminé,
		terminée, fait, completado, completada, hecho, terminado, concluído, concluída, feito, completato, fatto, gotowe, tamamlandı,
		готово, выполнено, сделано, завершено, 完成, 已完成, 完了, 済, 完了済み, 완료`)

	tickSign   = text.Pattern(`^[\s*_]*(?:[✅✓✔☑]|\[[xX]\])`)
	remarkSign = text.Pattern(`\s*(?:[(,;（]|\s[-–—]\s|\d{4}-).*$`)
	statusLine = text.Pattern(`^[\s>]*(?:[-*+]\s+)?[*_]*([\pL ]{2,12})[*_]*\s*:[*_]*\s*(.+)$`)
	// titleRemark is what a title ends with, in brackets or after a dash.
	titleRemark = text.Pattern(`[(\[]([^()\[\]]+)[)\]]$|\s[-–—]\s+(\S+)$`)
)

// saysDone reports whether a status, such as "✅" or "Done (in May)", says that something is finished.
func saysDone(status string) bool {
	key := titleKey(remarkSign().ReplaceAllString(status, ""))
	return doneWords[key] || key == "" && tickSign().MatchString(status)
}

// readStatuses completes the steps that a table or their own Status lines call done. Where the plan
// only suggests that, marked_done in front matter decides, and without it the plan is in doubt.
func (d *document) readStatuses(p *Plan, r reading) {
	stated, suggested := d.statusRows(p, r.steps)
	var lined, done []int
	for i, b := range r.steps {
		if status, has := d.statusIn(b.body, b.end); has {
			lined = append(lined, i+1)
			if saysDone(status) {
				done = append(done, i+1)
			}
		}
		if d.titleSaysDone(b) || slices.ContainsFunc(d.ancestors(b), d.titleSaysDone) && !p.Steps[i].HasBoxes() {
			suggested = append(suggested, i+1)
		}
	}
	// A line that most steps have is their status. In one step alone, it may be part of what is to be built.
	if 2*len(lined) > len(r.steps) {
		stated = append(stated, done...)
	} else {
		suggested = append(suggested, done...)
	}
	for _, position := range stated {
		p.Steps[position-1].Done = true
	}
	if saysDone(d.ownStatus(r.steps[0])) || r.key != "todos" && d.hasUntrackedProgress(r.steps) {
		suggested = positionsOf([]span{{1, len(p.Steps)}})
	}
	slices.Sort(suggested)
	isDone := func(position int) bool { return p.Steps[position-1].Done }
	d.settleSuggested(p, slices.DeleteFunc(slices.Compact(suggested), isDone))
}

func (d *document) settleSuggested(p *Plan, positions []int) {
	setting, told := d.settings["markeddone"]
	switch {
	case told && slices.Contains([]string{"true", "yes"}, fold(setting.value)):
		for _, position := range positions {
			p.Steps[position-1].Done = true
		}
	case !told && len(positions) > 0 && len(p.Readings) == 0:
		subject := "the steps that have no tick but are called finished (" + text.Ranges(positions) + ")"
		choice := Choice{Setting: "marked_done", Line: p.Steps[positions[0]-1].Line, Steps: len(p.Steps)}
		open, done := choice, choice
		open.Value, open.Description = "false", subject+" are still to do"
		done.Value, done.Description = "true", "those steps are done"
		p.Readings = []Choice{open, done}
	}
}

// hasUntrackedProgress reports whether every todo is done, although they are not the steps.
func (d *document) hasUntrackedProgress(steps []*block) bool {
	open := count(d.todos, func(b *block) bool { return b.box == nil || !b.box.ticked })
	return len(d.todos) > 0 && open == 0 && len(d.todoIndex(steps)) < len(steps)
}

func (d *document) titleSaysDone(b *block) bool {
	if b.box != nil || b.shape == elementBlock {
		return false
	}
	title := narrow(b.whole)
	m := titleRemark().FindStringSubmatch(title)
	return strings.Contains(title, "✅") || m != nil && saysDone(m[1]+m[2])
}

// statusIn returns the value of the first line such as "**Status:** Done" among some lines.
func (d *document) statusIn(from, to int) (string, bool) {
	for i := from; i < to; i++ {
		if d.hidden[i] || !strings.Contains(opening(d.lines[i]), ":") {
			continue
		}
		m := statusLine().FindStringSubmatch(opening(d.lines[i]))
		// "Done:" introduces a criterion.
		if m != nil && statusWords[titleKey(m[1])] && titleKey(m[1]) != "done" {
			return m[2], true
		}
	}
	return "", false
}

// ownStatus returns what the plan says of itself, in its front matter or before its first section.
func (d *document) ownStatus(firstStep *block) string {
	if setting, has := d.settings["status"]; has {
		return setting.value
	}
	end := firstStep.line
	if i := slices.IndexFunc(d.headings, func(h *block) bool { return h != d.title }); i >= 0 {
		end = min(end, d.headings[i].line)
	}
	status, _ := d.statusIn(d.frontMatter, end)
	return status
}

// statusRows returns the steps that tables outside them call done: beyond doubt, or perhaps.
func (d *document) statusRows(p *Plan, steps []*block) (stated, suggested []int) {
	var header []string
	// A row may name every step, so only so many are read.
	rowsLeft := 2 * maxSteps
	for i, line := range d.lines {
		if d.hidden[i] || !strings.HasPrefix(strings.TrimSpace(line), "|") || holderOf(i, steps) != nil {
			header = nil
			continue
		}
		cells := strings.Split(strings.Trim(strings.TrimSpace(line), "|"), "|")
		if header == nil {
			header = cells
			continue
		}
		column := slices.IndexFunc(header, func(name string) bool { return statusWords[titleKey(name)] })
		isStatus := column >= 0 && column < len(cells)
		if !isStatus {
			column = slices.IndexFunc(cells, saysDone)
		}
		if column < 0 || !saysDone(cells[column]) {
			continue
		}
		if rowsLeft--; rowsLeft < 0 {
			break
		}
		// A bare tick in some other column may say that a step needs tests, or can run beside another.
		isStatus = isStatus || titleKey(cells[column]) != ""
		positions, certain := stepsOfRow(p, header[0], slices.Delete(cells, column, column+1))
		if certain && isStatus {
			stated = append(stated, positions...)
		} else if certain || isStatus {
			suggested = append(suggested, positions...)
		}
	}
	return stated, suggested
}

var markdownLink = text.Pattern(`\[([^\]]*)\]\([^)]*\)`)

// stepsOfRow returns the steps that a table's row is about. A number alone may count something else.
func stepsOfRow(p *Plan, firstColumn string, cells []string) (positions []int, certain bool) {
	cells = append(cells, "", "")
	name := strings.TrimSpace(markup.Replace(markdownLink().ReplaceAllString(cells[0], "$1")))
	title := strings.TrimSpace(cells[1])
	candidates := []string{name, title}
	if ref, isReference := parseReference(name); isReference && ref.word == "" && ref.rest == "" {
		candidates = []string{name + ": " + title, title, strings.TrimSpace(firstColumn) + " " + name}
	}
	for _, candidate := range candidates {
		if positions = p.Find(candidate); len(positions) > 0 {
			return positions, true
		}
	}
	if ref, isReference := parseReference(name); isReference {
		if found := p.directory.byReference(ref, false); found.first > 0 {
			return positionsOf([]span{found}), ref.word != ""
		}
	}
	return nil, false
}
