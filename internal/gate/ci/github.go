package ci

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// readGitHub returns the jobs that GitHub Actions runs on a pull request.
func readGitHub(p *project) []job {
	files, _ := fs.Glob(p.files, ".github/workflows/*.y*ml")
	var jobs []job
	for _, file := range files {
		root := p.readYAML(file)
		if root != nil && !root.get("jobs").isMapping() {
			p.warn(cmp.Or(root.get("jobs"), root).at(), "this workflow has no jobs")
		} else if runsOnPullRequests(root.get("on")) {
			jobs = append(jobs, workflow{project: p, root: root}.jobs()...)
		}
	}
	return jobs
}

func runsOnPullRequests(on *node) bool {
	events := slices.Concat(on.names(), on.texts())
	types := on.get("pull_request", "types").texts()
	if slices.Contains(events, "pull_request") &&
		(types == nil || slices.Contains(types, "synchronize") || slices.Contains(types, "opened")) {
		return true
	}
	// A push to any branch is also a push to a pull request's.
	branches := on.get("push", "branches").texts()
	anyBranch := slices.Contains(branches, "*") || slices.Contains(branches, "**") ||
		branches == nil && on.get("push", "tags") == nil
	return slices.Contains(events, "merge_group") || slices.Contains(events, "push") && anyBranch
}

// workflow is one file of jobs, with the inputs that its caller gave it.
type workflow struct {
	*project
	root   *node
	inputs object
	depth  int
}

func (w workflow) jobs() []job {
	var jobs []job
	for _, id := range w.root.get("jobs").names() {
		definition := w.root.get("jobs", id)
		if definition.get("steps") == nil && definition.get("uses") == nil {
			w.warn(definition.at(), "the job "+id+" has no steps")
			continue
		}
		if !w.contextsFor(nil, "").allows(definition.get("if").text()) {
			continue
		}
		variants, reason := w.variants(definition)
		if len(variants) == 0 {
			jobs = append(jobs, omittedJob("the job "+id, reason, definition.at()))
		}
		for _, platforms := range variants {
			jobs = append(jobs, w.job(id, definition, platforms)...)
		}
	}
	return jobs
}

func omittedJob(label, reason string, place Place) job {
	return job{steps: []step{{label: label, omit: reason, scope: scope{place: place}}}}
}

// variants returns, for each thing that a job's matrix checks, the contexts of the entries that could
// run here, the nearest first. If there are none, it says why.
func (w workflow) variants(definition *node) (variants [][]contexts, reason string) {
	matrix := definition.get("strategy", "matrix")
	runnerOf := func(e entry) string { return w.contextsFor(e, "").expand(flatten(definition.get("runs-on"))) }
	entries := slices.DeleteFunc(entriesOf(matrix), func(e entry) bool {
		system := systemOf(runnerOf(e))
		switch {
		case system != "linux" && system != w.machine.OS:
			reason = "it runs on " + runnerNames[system]
		case e.isUnstable():
			reason = reasonUnstable
		case w.contextsFor(e, "").expand(definition.get("continue-on-error").text()) == "true":
			reason = reasonMayFail
		default:
			return false
		}
		return true
	})
	slices.SortStableFunc(entries, func(a, b entry) int {
		return a.distance(runnerOf(a), w.machine) - b.distance(runnerOf(b), w.machine)
	})
	var names []string
	for _, e := range entries {
		axes := slices.Sorted(maps.Keys(e))
		name := e.variant(axes)
		if !slices.Contains(names, name) {
			names, variants = append(names, name), append(variants, nil)
		}
		c := w.contextsFor(e, systemOf(runnerOf(e)))
		if matrix.text() != "" { // An earlier job computes it.
			c["matrix"] = unknown("matrix")
		}
		i := slices.Index(names, name)
		variants[i] = append(variants[i], c)
	}
	return variants, reason
}

var runnerNames = map[string]string{"linux": "Linux", "darwin": "macOS", "windows": "Windows"}

func (w workflow) contextsFor(e entry, system string) contexts {
	pullRequest := object{name: "github.event.pull_request", fields: map[string]any{"draft": false, "merged": false}}
	c := contexts{
		"github": object{name: "github", fields: map[string]any{
			"event_name": "pull_request", "ref": "refs/pull/1/merge", "ref_name": "1/merge", "ref_type": "branch",
			"workspace": rootMark, "token": unknown("secrets.github_token"), "actor": unknown("github.actor"),
			"event": object{name: "github.event", fields: map[string]any{"action": "synchronize", "pull_request": pullRequest}},
		}},
		"runner": object{name: "runner", fields: map[string]any{"os": runnerNames[cmp.Or(system, "linux")]}},
		"inputs": object{fields: w.inputs.fields, complete: true},
	}
	c["matrix"] = c.valueOfNode(&node{keys: slices.Collect(maps.Keys(e)), fields: map[string]*node(e)}, 3)
	return c
}

// job returns one variant of a job, or the jobs of the workflow that it calls.
func (w workflow) job(id string, definition *node, platforms []contexts) []job {
	if definition.get("environment") != nil {
		return []job{omittedJob("the job "+id, "it deploys to an environment", definition.at())}
	}
	if uses := definition.get("uses"); uses != nil {
		return w.called(uses, definition.get("with"), platforms[0])
	}
	defaults := definition.get("defaults", "run").over(w.root.get("defaults", "run"), 1)
	reader := stepReader{
		project: w.project, platforms: platforms, defaults: defaults, envs: []*node{w.root.get("env"), definition.get("env")},
	}
	steps, reason := reader.read(definition.get("steps"))
	if reason != "" {
		return []job{omittedJob("the job "+id, reason, definition.at())}
	}
	return []job{{
		steps: steps, services: definition.get("services").names(), distance: w.distance(definition, platforms[0]),
	}}
}

// distance says how far the language that a job sets up is from this machine's.
func (w workflow) distance(definition *node, c contexts) int {
	for _, step := range definition.get("steps").list() {
		for _, key := range step.get("with").names() {
			if named := language().FindStringSubmatch(key); named != nil && strings.HasSuffix(key, "-version") {
				return versionDistance(c.expand(step.get("with", key).text()), w.machine.Version(named[1]))
			}
		}
	}
	return 0
}

func (w workflow) called(uses, with *node, c contexts) []job {
	if !strings.HasPrefix(uses.text(), "./") {
		return []job{omittedJob(uses.text(), reasonElsewhere, uses.at())}
	}
	root := w.readYAML(path.Clean(uses.text()))
	if root == nil || w.depth == maxDepth/2 {
		w.warn(uses.at(), "the workflow "+uses.text()+" cannot be read")
		return nil
	}
	inputs := c.inputs(root.get("on", "workflow_call", "inputs"), with)
	return workflow{project: w.project, root: root, inputs: inputs, depth: w.depth + 1}.jobs()
}

// inputs returns what a caller passes, over the defaults of what is declared.
func (c contexts) inputs(declared, passed *node) object {
	inputs := object{fields: map[string]any{}, complete: true}
	for _, name := range slices.Concat(declared.names(), passed.names()) {
		inputs.fields[strings.ToLower(name)] = c.valueOfNode(cmp.Or(passed.get(name), declared.get(name, "default")), 1)
	}
	return inputs
}
