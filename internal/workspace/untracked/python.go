package untracked

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
)

// pythonEnvironments returns the environments outside the checkout that the workspace needs its own of, and
// points the workspace's variables at those.
func (j *job) pythonEnvironments(ctx context.Context) ([]*tree, error) {
	if !j.project.uses(python) {
		return nil, nil
	}
	trees, err := j.poetryEnvironments()
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"} {
		trees = j.addVenv(trees, j.env.own[name])
	}
	// uv would make this one, or install the workspace's code into it.
	if named := j.env.own["UV_PROJECT_ENVIRONMENT"]; filepath.IsAbs(named) && !j.moves.affect(named) {
		j.env.set["UV_PROJECT_ENVIRONMENT"] = filepath.Join(j.Tools, "uv-environment")
	}
	for _, bin := range filepath.SplitList(j.env.own["PATH"]) {
		if venv := filepath.Dir(filepath.Clean(bin)); isVenv(venv) && j.importsCheckout(venv) {
			trees = j.addVenv(trees, venv)
		}
	}
	trees, err = j.addDefaultPython(ctx, trees)
	if err != nil {
		return nil, err
	}
	for _, t := range trees {
		if err := putFolder(filepath.Dir(t.to)); err != nil {
			return nil, err
		}
	}
	s := newScanner(j)
	s.skip = nil // The layer is built in the state folder, which may lie inside the checkout.
	trees = s.scanAll(ctx, trees)
	s.explain()
	return trees, ctx.Err()
}

// addVenv adds a copy of a virtual environment, unless the workspace has one already.
func (j *job) addVenv(trees []*tree, venv string) []*tree {
	if !filepath.IsAbs(venv) || !isVenv(venv) {
		return trees
	}
	venv = filepath.Clean(venv)
	if j.moves.affect(venv) {
		return trees
	}
	if target := resolved(venv); j.moves.affect(target) {
		j.moves.add(venv, j.moves.apply(target))
		return trees
	}
	sum := sha256.Sum256([]byte(resolved(venv)))
	return append(trees, j.venvTree(venv, filepath.Join(j.Tools, "python", fmt.Sprintf("venv-%x", sum[:4]))))
}

func (j *job) venvTree(venv, to string) *tree {
	for _, name := range otherNames(venv, nil) {
		j.moves.add(name, to)
	}
	return &tree{from: resolved(venv), to: to, kind: pythonPackages}
}

// importsCheckout reports whether an environment has an editable install of something in the checkout.
func (j *job) importsCheckout(environment string) bool {
	for _, site := range sitePackages(environment) {
		for _, name := range namesIn(site) {
			if isImportHook(name) && j.moves.affect(readText(site+"/"+name)) {
				return true
			}
		}
	}
	return false
}

// isImportHook reports whether a file in a site is of a sort that editable installs are made of.
func isImportHook(name string) bool {
	extension := filepath.Ext(name)
	return extension == ".pth" || extension == ".egg-link" || extension == ".py" && strings.Contains(name, "editable")
}

// addDefaultPython makes the first Python on the PATH one of the workspace's own.
func (j *job) addDefaultPython(ctx context.Context, trees []*tree) ([]*tree, error) {
	program := j.env.find("python3", "python")
	if program == "" || j.moves.affect(program) {
		return trees, nil
	}
	base, answered := j.askPython(ctx, program)
	if !answered {
		return trees, ctx.Err()
	}
	// A version manager's launcher may have led to a virtual environment.
	if isVenv(base.prefix) && (j.moves.affect(base.prefix) || j.importsCheckout(base.prefix)) {
		j.env.putFirstOnPath(base.prefix + "/bin")
		return j.addVenv(trees, base.prefix), nil
	}
	t := &tree{from: filepath.Join(j.State, "python-layer"), to: filepath.Join(j.Tools, "python", "layer")}
	t.kind = pythonPackages
	l := layer{base: base, launcher: program, home: t.to, env: j.env}
	if err := l.write(t.from); err != nil {
		return nil, err
	}
	j.env.putFirstOnPath(t.to + "/bin")
	// uv and Poetry install into an activated conda environment, unless a virtual one is activated too.
	conda := j.env.own["CONDA_PREFIX"]
	isActivated := conda != "" && resolved(conda) == resolved(base.prefix) && j.env.own["CONDA_DEFAULT_ENV"] != "base"
	if isActivated && j.env.own["VIRTUAL_ENV"] == "" {
		j.env.set["VIRTUAL_ENV"] = t.to
	}
	return append(trees, t), nil
}

// find returns the first of some programs in the first folder on the PATH that has one.
func (e *environment) find(programs ...string) string {
	for _, dir := range filepath.SplitList(e.own["PATH"]) {
		for _, program := range programs {
			if path := filepath.Join(dir, program); filepath.IsAbs(path) && exists(path) {
				return path
			}
		}
	}
	return ""
}

func (e *environment) putFirstOnPath(dir string) { e.set["PATH"] = dir + ":" + e.own["PATH"] }
