package untracked

import (
	"crypto/sha256"
	"encoding/base64"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/BurntSushi/toml"
)

// poetryEnvironments returns copies of the environments that Poetry keeps for the checkout, under the names
// that it will look for from the workspace.
func (j *job) poetryEnvironments() ([]*tree, error) {
	ours := filepath.Join(j.Tools, "poetry")
	var trees []*tree
	// chosen has the versions that `poetry env use` selected.
	chosen := map[string]any{}
	for _, manifest := range j.project.manifests[python] {
		dir := filepath.Dir(manifest)
		if filepath.Base(manifest) != "pyproject.toml" {
			continue
		}
		users := j.poetryFolder(filepath.Join(j.Checkout, dir))
		usersKey, ourKey := poetryKey(filepath.Join(j.Checkout, dir)), poetryKey(filepath.Join(j.Workspace, dir))
		for _, name := range namesIn(users) {
			if strings.Contains(name, usersKey+"-py") {
				to := filepath.Join(ours, strings.Replace(name, usersKey, ourKey, 1))
				trees = append(trees, j.venvTree(filepath.Join(users, name), to))
			}
		}
		var usersChoices map[string]any
		_, _ = toml.Decode(readText(users+"/envs.toml"), &usersChoices)
		for name, choice := range usersChoices {
			if project, found := strings.CutSuffix(name, usersKey); found {
				chosen[project+ourKey] = choice
			}
		}
	}
	if len(trees) == 0 && !j.project.hasLock(python, "poetry.lock") {
		return nil, nil
	}
	j.env.set["POETRY_VIRTUALENVS_PATH"] = ours
	if err := putFolder(ours); err != nil {
		return nil, err
	}
	content, err := toml.Marshal(chosen)
	if err != nil {
		return nil, err
	}
	return trees, putText(ours+"/envs.toml", string(content), 0o644)
}

// poetryKey is the part of an environment's name that Poetry derives from the project's folder.
func poetryKey(dir string) string {
	sum := sha256.Sum256([]byte(resolved(dir)))
	return "-" + base64.URLEncoding.EncodeToString(sum[:])[:8]
}

// poetryFolder returns where Poetry keeps a project's environments. Asking Poetry would take about a second.
func (j *job) poetryFolder(project string) string {
	config := j.env.folder("XDG_CONFIG_HOME", ".config") + "/pypoetry"
	cache := j.env.folder("XDG_CACHE_HOME", ".cache") + "/pypoetry"
	if runtime.GOOS == "darwin" {
		config = j.env.own["HOME"] + "/Library/Application Support/pypoetry"
		cache = j.env.own["HOME"] + "/Library/Caches/pypoetry"
	}
	override := func(setting *string, variable string) {
		if value := j.env.own[variable]; value != "" {
			*setting = value
		}
	}
	override(&config, "POETRY_CONFIG_DIR")

	var settings struct {
		Cache       string `toml:"cache-dir"`
		Virtualenvs struct{ Path string }
	}
	settings.Cache = cache
	settings.Virtualenvs.Path = "{cache-dir}/virtualenvs"
	for _, file := range []string{config + "/config.toml", project + "/poetry.toml"} {
		_, _ = toml.Decode(readText(file), &settings) // Poetry reports a damaged file itself.
	}
	override(&settings.Cache, "POETRY_CACHE_DIR")
	override(&settings.Virtualenvs.Path, "POETRY_VIRTUALENVS_PATH")

	folder := strings.ReplaceAll(settings.Virtualenvs.Path, "{cache-dir}", settings.Cache)
	if inHome, found := strings.CutPrefix(folder, "~/"); found {
		return filepath.Join(j.env.own["HOME"], inHome)
	}
	if !filepath.IsAbs(folder) {
		return filepath.Join(project, folder)
	}
	return folder
}
