package ci

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
)

// stepReader reads the steps of a GitHub job, or of a composite action.
type stepReader struct {
	*project
	// platforms are the entries of the job's matrix that could run here, the nearest first.
	platforms []contexts
	defaults  *node
	// envs are the enclosing `env` tables, the outermost first, and inherited is what an action's caller set.
	envs      []*node
	inherited map[string]string
	depth     int
}

// read returns some steps, or else why their whole job cannot run here.
func (r stepReader) read(definitions *node) (steps []step, reason string) {
	// checkout is the folder that the job clones the project into, if that is not its own.
	checkout := ""
	for _, definition := range definitions.list() {
		// A step that only one entry of the matrix runs, as linting often is, is still one of CI's checks.
		for _, platform := range r.platforms {
			c, env := r.withEnv(platform, definition.get("env"))
			if !c.allows(definition.get("if").text()) {
				continue
			}
			more, reason := r.step(definition, c, env)
			if reason != "" {
				return nil, reason
			}
			if strings.HasPrefix(definition.get("uses").text(), "actions/checkout@") {
				checkout = joinDir("", c.expand(definition.get("with", "path").text()))
			}
			for _, s := range more {
				steps = append(steps, s.within(checkout))
			}
			break
		}
	}
	return steps, ""
}

// within returns a step whose folder is relative to the job's, with that made relative to the project's.
func (s step) within(checkout string) step {
	if checkout == "" {
		return s
	}
	if rest, inside := strings.CutPrefix(s.dir+"/", checkout+"/"); inside {
		s.dir = joinDir("", rest)
	} else {
		s.omit = cmp.Or(s.omit, "its folder is not in the repository")
	}
	return s
}

func (r stepReader) withEnv(platform contexts, own *node) (contexts, map[string]string) {
	c, env := maps.Clone(platform), map[string]string{}
	visible := object{name: "env", fields: map[string]any{}}
	c["env"] = visible
	set := func(name, value string) { env[name], visible.fields[strings.ToLower(name)] = value, value }
	for name, value := range r.inherited {
		set(name, value)
	}
	for _, table := range append(slices.Clone(r.envs), own) {
		for _, name := range table.names() {
			set(name, c.expand(table.get(name).text()))
		}
	}
	return c, env
}

func (r stepReader) step(definition *node, c contexts, env map[string]string) (steps []step, reason string) {
	if uses := definition.get("uses"); uses != nil {
		steps, reason = r.action(uses, definition.get("with"), c, env)
	} else if run := definition.get("run"); run != nil {
		settings := definition.over(r.defaults, 1)
		s := step{script: c.expand(run.text()), scope: scope{env: env, place: run.at()}}
		s.dir = joinDir("", c.expand(settings.get("working-directory").text()))
		shell, _, _ := strings.Cut(c.expand(settings.get("shell").text()), " ")
		if !slices.Contains([]string{"", "bash", "sh"}, shell) {
			s = step{label: "a script for " + shell, omit: reasonUnknown, scope: s.scope}
		}
		steps = []step{s}
	}
	if c.expand(definition.get("continue-on-error").text()) == "true" {
		for i := range steps {
			steps[i].omit = cmp.Or(steps[i].omit, reasonMayFail)
		}
	}
	return steps, reason
}

func (r stepReader) action(uses, with *node, c contexts, env map[string]string) (steps []step, reason string) {
	if strings.HasPrefix(uses.text(), "./") {
		return r.composite(uses, with, c, env)
	}
	name, ref, _ := strings.Cut(strings.ToLower(uses.text()), "@")
	a := action{name: name, ref: ref, input: func(key string) string {
		return strings.TrimSpace(c.expand(with.get(key).text()))
	}}
	if reason := a.rulesOutJob(); reason != "" {
		return nil, reason
	}
	s := step{script: a.script(), scope: scope{env: env, place: uses.at()}}
	s.dir = joinDir("", cmp.Or(a.input("working-directory"), a.input("working_directory"), a.input("workdir")))
	switch {
	case s.script != "":
		return []step{s}, ""
	case a.onlyPrepares():
		return nil, ""
	case delivery().MatchString(name), strings.Contains(name, "codecov"), strings.Contains(name, "coveralls"):
		return []step{{label: name, omit: reasonDelivers, scope: s.scope}}, ""
	}
	return []step{{label: name, omit: reasonAction, scope: s.scope}}, ""
}

func (r stepReader) composite(uses, with *node, c contexts, env map[string]string) (steps []step, reason string) {
	dir := path.Clean(uses.text())
	root := r.readYAML(r.first(dir, "action.yml", "action.yaml"))
	if root.get("runs", "steps") == nil || r.depth == maxDepth/2 {
		return []step{{label: uses.text(), omit: reasonAction, scope: scope{place: uses.at()}}}, ""
	}
	inner := maps.Clone(c)
	inner["inputs"] = c.inputs(root.get("inputs"), with)
	github, _ := c["github"].(object)
	github.fields = maps.Clone(github.fields)
	github.fields["action_path"] = rootMark + "/" + dir
	inner["github"] = github
	reader := stepReader{project: r.project, platforms: []contexts{inner}, inherited: env, depth: r.depth + 1}
	return reader.read(root.get("runs", "steps"))
}
