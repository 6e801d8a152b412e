package ci

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"gatekeeper/internal/text"
)

// pipeline is a .gitlab-ci.yml, with the files that it includes.
type pipeline struct {
	*project
	root *node
	// read are the files that have been included, and elsewhere stands for those that cannot be.
	read      []string
	elsewhere []job
}

var (
	gitLabKeywords = strings.Fields("default include stages variables workflow spec image services cache before_script after_script")
	deliveryStage  = text.Pattern(`(?i)deploy|release|publish|^pages$`)
)

// readGitLab returns the jobs that GitLab CI runs for a merge request or its branch.
func readGitLab(p *project) []job {
	l := &pipeline{project: p}
	l.root = l.load(".gitlab-ci.yml")
	jobs := l.elsewhere
	for _, name := range l.root.names() {
		if !strings.HasPrefix(name, ".") && !slices.Contains(gitLabKeywords, name) {
			jobs = append(jobs, l.jobs(name)...)
		}
	}
	return jobs
}

func (l *pipeline) load(file string) *node {
	if slices.Contains(l.read, file) {
		return nil
	}
	l.read = append(l.read, file)
	own := l.readYAML(file)
	var included *node
	for _, include := range own.get("include").list() {
		local := cmp.Or(include.get("local").text(), include.text())
		if local == "" || strings.Contains(local, "://") {
			l.elsewhere = append(l.elsewhere, omittedJob("the include "+strings.TrimSpace(flatten(include)), reasonElsewhere,
				include.at()))
			continue
		}
		pattern := strings.ReplaceAll(path.Clean(strings.TrimPrefix(local, "/")), "**.", "**/*.")
		matches, _ := doublestar.Glob(l.files, pattern)
		if len(matches) == 0 {
			l.warn(include.at(), "the included file "+local+" does not exist")
		}
		for _, match := range matches {
			included = l.load(match).over(included, 3)
		}
	}
	return own.over(included, 3)
}

// definition returns a job with all that it extends.
func (l *pipeline) definition(name string, depth int) *node {
	own := l.root.get(name)
	var base *node
	for _, parent := range own.get("extends").texts() {
		if depth < maxDepth {
			base = l.definition(parent, depth+1).over(base, 2)
		}
	}
	return own.over(base, 2)
}

func (l *pipeline) jobs(name string) []job {
	d := l.definition(name, 0)
	setting := func(key string) *node { return cmp.Or(d.get(key), l.root.get("default", key), l.root.get(key)) }
	env := map[string]string{}
	for _, table := range []*node{l.root.get("variables"), d.get("variables")} {
		for _, key := range table.names() {
			env[key] = cmp.Or(table.get(key, "value"), table.get(key)).text()
		}
	}
	rule, runs := ruleFor(l.flat(d.get("rules")), d, env)
	if !runs || !d.isMapping() {
		return nil
	}
	if reason := reasonToOmit(name, rule.over(d, 1)); reason != "" {
		return []job{omittedJob("the job "+name, reason, d.at())}
	}
	var services []string
	for _, service := range setting("services").list() {
		services = append(services, cmp.Or(service.get("name"), service).text())
	}
	var jobs []job
	for _, e := range l.variants(d.get("parallel", "matrix")) {
		// The lines share one shell, so a cd or an export holds for those after it.
		s := step{scope: scope{env: maps.Clone(env)}}
		for key, value := range e {
			s.env[key] = value.text()
		}
		j := job{services: services}
		for _, line := range slices.Concat(l.flat(setting("before_script")), l.flat(d.get("script"))) {
			s.script, s.place = line.text(), line.at()
			j.steps = append(j.steps, s)
			s.scope = scopeAfter(s.script, s.scope)
		}
		jobs = append(jobs, j)
	}
	return jobs
}

func reasonToOmit(name string, d *node) string {
	switch {
	case d.get("environment") != nil, d.get("release") != nil, deliveryStage().MatchString(name),
		deliveryStage().MatchString(d.get("stage").text()):
		return reasonDelivers
	case d.get("secrets") != nil, d.get("id_tokens") != nil:
		return reasonSecret
	case d.get("trigger") != nil:
		return "it starts another pipeline"
	case d.get("when").text() == "manual":
		return "a person starts it"
	case d.get("allow_failure").text() == "true":
		return reasonMayFail
	case systemOf(strings.Join(d.get("tags").texts(), " ")) == "windows":
		return "it runs on Windows"
	}
	return ""
}

// variants returns the nearest entry for each thing that a job's matrices check.
func (l *pipeline) variants(matrices *node) []entry {
	var entries []entry
	for _, matrix := range matrices.list() {
		entries = append(entries, product(matrix, matrix.names())...)
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return a.distance("", l.machine) - b.distance("", l.machine) })
	seen := map[string]bool{}
	entries = slices.DeleteFunc(entries, func(e entry) bool {
		name := e.variant(slices.Sorted(maps.Keys(e)))
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
	if len(entries) == 0 {
		return []entry{{}}
	}
	return entries
}

// flat returns a list's items, with nested lists and each !reference spliced in.
func (l *pipeline) flat(list *node) []*node {
	const most = 2000
	var items []*node
	pending := []*node{list}
	for visited := 0; len(pending) > 0 && visited < most; visited++ {
		n := pending[0]
		pending = pending[1:]
		switch {
		case n == nil:
		case n.tag == "!reference" && len(n.texts()) > 0:
			keys := n.texts()
			pending = slices.Insert(pending, 0, l.definition(keys[0], 0).get(keys[1:]...))
		case n.items != nil:
			pending = slices.Concat(n.items, pending)
		default:
			items = append(items, n)
		}
	}
	return items
}
