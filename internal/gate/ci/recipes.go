package ci

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"gatekeeper/internal/text"
)

// recipe is a target of make, a recipe of just or a task of Task.
type recipe struct {
	needs, lines []string
	dir          string
	// computed says that it takes values which only its runner can work out.
	computed bool
}

// cookbook is a file of recipes.
type cookbook struct {
	recipes map[string]*recipe
	// first is the one that runs when none is named.
	first string
}

// follow returns what a call of some recipes stands for.
func (p *project) follow(book cookbook, c call, names []string, s scope) *wrapper {
	if len(names) == 0 {
		names = []string{book.first}
	}
	if book.recipes[names[0]] == nil {
		return nil
	}
	// Each recipe can be asked for by itself, with the call's other words.
	others := slices.DeleteFunc(c.all(), func(word string) bool { return slices.Contains(names, unquote(word)) })
	calls := func(names []string) (commands []command) {
		for _, name := range names {
			if book.recipes[name] != nil {
				commands = append(commands, splitScript(strings.Join(others, " ")+" "+quote(name), s)...)
			}
		}
		return commands
	}
	if len(names) > 1 {
		body := calls(names)
		return &wrapper{name: strings.Join(names, " "), body: body, separable: len(body) == len(names)}
	}
	r := book.recipes[names[0]]
	w := &wrapper{name: names[0], body: calls(r.needs), separable: len(r.lines) == 0}
	inner := s
	inner.dir = joinDir(s.dir, r.dir)
	for _, line := range r.lines {
		for _, one := range splitScript(strings.TrimLeft(line, "@+-"), inner) {
			one.place, one.mayFail = s.place, one.mayFail || strings.HasPrefix(line, "-")
			w.body = append(w.body, one)
		}
	}
	if !r.computed && c.program() != "make" && !p.machine.Has(c.starter()) {
		w.separable, w.preferred = true, true
	}
	return w
}

var (
	makeVariable  = text.Pattern(`^(?:export +)?(\w+) *[:?+]{0,2}= *(.*)$`)
	makeRule      = text.Pattern(`^([^\s:=#][^:=#]*?) *::?(?:$|([^=;#][^;#]*)?(?:;(.*)|#.*)?$)`)
	makeReference = text.Pattern(`\$[({](\w+)[)}]`)
	makeMessage   = text.Pattern(`\$\((?:info|warning) .*\)`)
	makeInclude   = text.Pattern(`(?m)^-?include +(.*)$`)
)

func (p *project) makeTargets(c call, s scope) *wrapper {
	sub := c.value("-C", "--directory")
	dir := joinDir(s.dir, sub)
	file := p.first(dir, cmp.Or(c.value("-f", "--file"), "GNUmakefile"), "makefile", "Makefile")
	targets := slices.DeleteFunc(c.operands("-C", "--directory", "-f", "--file"), func(word string) bool {
		return strings.ContainsAny(word, "=$") || strings.Trim(word, "0123456789") == ""
	})
	if file == "" { // CMake or a configure script will write it.
		return &wrapper{name: cmp.Or(strings.Join(targets, " "), "build")}
	}
	source := p.read(file)
	for _, m := range makeInclude().FindAllStringSubmatch(source, -1) {
		for _, pattern := range strings.Fields(m[1]) {
			included, _ := doublestar.Glob(p.files, path.Join(dir, pattern))
			for _, name := range included {
				source += "\n" + p.read(name)
			}
		}
	}
	w := p.follow(parseMakefile(source, sub), c, targets, s)
	if w != nil {
		if w.name == "all" || len(targets) == 0 && kindByName(w.name) == "" {
			w.name = "build"
		}
		w.name = "make " + w.name
	}
	return w
}

func parseMakefile(source, dir string) cookbook {
	book := cookbook{recipes: map[string]*recipe{}}
	variables := map[string]string{"MAKE": "make"}
	lines := strings.Split(continuation().ReplaceAllString(source, " "), "\n")
	for _, line := range lines {
		if m := makeVariable().FindStringSubmatch(line); m != nil && variables[m[1]] == "" {
			variables[m[1]] = m[2]
		}
	}
	expand := func(text string) string {
		for range 3 {
			if len(text) < 10_000 {
				text = makeReference().ReplaceAllStringFunc(text, func(ref string) string { return variables[ref[2:len(ref)-1]] })
			}
		}
		text = makeMessage().ReplaceAllString(text, "")
		return strings.NewReplacer("$$", "$", "$(shell ", "$(").Replace(text)
	}
	var current []*recipe
	for _, line := range lines {
		if strings.HasPrefix(line, "\t") {
			for _, r := range current {
				r.lines = append(r.lines, expand(strings.TrimSpace(line)))
			}
			continue
		}
		m := makeRule().FindStringSubmatch(line)
		if m == nil || makeVariable().MatchString(line) {
			continue
		}
		current = nil
		for _, name := range strings.Fields(expand(m[1])) {
			r := cmp.Or(book.recipes[name], &recipe{dir: dir, computed: true})
			r.needs = append(r.needs, strings.Fields(expand(m[2]))...)
			if m[3] != "" {
				r.lines = append(r.lines, expand(m[3]))
			}
			book.recipes[name], current = r, append(current, r)
			if book.first == "" && !strings.HasPrefix(name, ".") {
				book.first = name
			}
		}
	}
	return book
}

var justHeading = text.Pattern(`^@?([\w-]+)([^:]*):(?:$|([^=#][^#]*)?(?:#.*)?$)`)

func (p *project) justRecipes(c call, s scope) *wrapper {
	source := p.read(p.first(s.dir, "justfile", "Justfile", ".justfile"))
	hasSettings := strings.Contains("\n"+source, "\nexport ") || strings.Contains("\n"+source, "\nset ")
	book := cookbook{recipes: map[string]*recipe{}}
	current := &recipe{}
	for line := range strings.SplitSeq(continuation().ReplaceAllString(source, " "), "\n") {
		if content := strings.TrimSpace(line); content != "" && content[0] != line[0] {
			current.lines = append(current.lines, content)
			current.computed = current.computed || strings.Contains(line, "{{") || strings.HasPrefix(content, "#!")
		} else if m := justHeading().FindStringSubmatch(line); m != nil {
			current = &recipe{needs: strings.Fields(strings.NewReplacer("(", "", ")", "").Replace(m[3])), computed: hasSettings}
			book.recipes[m[1]], book.first = current, cmp.Or(book.first, m[1])
		}
	}
	return named("just", p.follow(book, c, c.operands(), s))
}

func (p *project) taskTasks(c call, s scope) *wrapper {
	root := p.readYAML(p.first(s.dir, "Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml",
		"Taskfile.dist.yml"))
	book := cookbook{recipes: map[string]*recipe{}, first: "default"}
	for _, name := range root.get("tasks").names() {
		task := root.get("tasks", name)
		r := &recipe{dir: task.get("dir").text(), computed: task.get("env") != nil || root.get("env") != nil}
		for _, dependency := range task.get("deps").list() {
			r.needs = append(r.needs, cmp.Or(dependency.get("task"), dependency).text())
		}
		for _, item := range cmp.Or(task.get("cmds"), task.get("cmd"), task).list() {
			if other := item.get("task"); other != nil {
				r.needs = append(r.needs, other.text())
			} else if line := cmp.Or(item.get("cmd"), item).text(); line != "" {
				line = strings.ReplaceAll(line, "{{.CLI_ARGS}}", "")
				r.lines, r.computed = append(r.lines, line), r.computed || strings.Contains(line, "{{")
			}
		}
		book.recipes[name] = r
	}
	return named("task", p.follow(book, c, c.operands(), s))
}

// rakeTasks goes by the tasks' names, since a Rakefile is a program. The default task of nearly every one tests.
func (p *project) rakeTasks(c call, s scope) *wrapper {
	if !p.exists(s.dir, "Rakefile") || namesDelivery(c) {
		return nil
	}
	return &wrapper{name: "rake " + cmp.Or(strings.Join(c.operands(), " "), "test"), ecosystem: "ruby"}
}

var defaultGoal = text.Pattern(`<defaultGoal>([^<$]*)</defaultGoal>`)

// defaultGoals follows a call of Maven that names no goal to those in pom.xml.
func (p *project) defaultGoals(c call, s scope) *wrapper {
	m := defaultGoal().FindStringSubmatch(p.read(path.Join(s.dir, "pom.xml")))
	if m == nil || len(c.operands("-D", "-P")) > 0 || strings.TrimSpace(m[1]) == "" {
		return nil
	}
	return &wrapper{body: splitScript(c.String()+" "+quote(strings.Fields(m[1])...), s), separable: true, preferred: true}
}

func named(runner string, w *wrapper) *wrapper {
	if w != nil {
		w.name = runner + " " + w.name
	}
	return w
}
