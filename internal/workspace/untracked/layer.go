package untracked

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gatekeeper/internal/proc"
	"gatekeeper/internal/text"
)

//go:embed describe.py
var describeScript string

// interpreter is what describe.py says about a Python.
type interpreter struct {
	executable, prefix, version string
	// venvSite is where its virtual environments keep their packages, relative to their root.
	venvSite string
	// sites and scripts are the folders of its packages and of their programs.
	sites, scripts []string
}

// askPython has a Python describe itself. It asks in the checkout, where a version manager finds the user's choice.
func (j *job) askPython(ctx context.Context, program string) (interpreter, bool) {
	var env []string
	for name, value := range j.env.own {
		if name == "HOME" || name == "PATH" || strings.HasPrefix(name, "PY") {
			env = append(env, name+"="+value)
		}
	}
	for _, dir := range []string{j.Checkout, j.Workspace} {
		var out strings.Builder
		argv := []string{program, "-B", "-c", describeScript}
		result, err := j.Runner.Run(ctx, proc.Spec{Argv: argv, Dir: dir, Env: env, Stdout: &out, Timeout: time.Minute})
		lines := strings.Split(strings.TrimSpace(out.String()), "\n")
		if err == nil && result.OK() && len(lines) >= 6 {
			lines = lines[len(lines)-6:]
			return interpreter{executable: lines[0], prefix: lines[1], version: lines[2], venvSite: lines[3],
				sites: filepath.SplitList(lines[4]), scripts: filepath.SplitList(lines[5])}, true
		}
	}
	return interpreter{}, false
}

// layer is a virtual environment over a Python that is not the project's alone, such as conda's or the system's.
// It sees that Python's packages without copying them, takes new installs itself, and has its own copies of
// the import hooks, in which the checkout becomes the workspace.
type layer struct {
	base interpreter
	// launcher is the program on the PATH that led to base.
	launcher string
	// home is where the layer will be used.
	home string
	env  *environment
}

// write builds the layer in dir, from where it is copied like any environment. Files that are right stay untouched.
func (l layer) write(dir string) error {
	files, links := l.programs()
	for name, content := range l.importHooks() {
		files[filepath.Join(l.base.venvSite, name)] = content
	}
	files["pyvenv.cfg"] = fmt.Sprintf("home = %s\ninclude-system-site-packages = false\nversion = %s\n",
		filepath.Dir(l.base.executable), l.base.version)

	for _, folder := range []string{"bin", l.base.venvSite} {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o755); err != nil {
			return err
		}
	}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, dir+"/")
		if err != nil || entry.IsDir() || files[name] != "" || links[name] != "" {
			return err
		}
		return os.Remove(path)
	})
	if err != nil {
		return err
	}
	for name, content := range files {
		if err := putText(filepath.Join(dir, name), content, 0o755); err != nil {
			return err
		}
	}
	for name, target := range links {
		if err := putLink(filepath.Join(dir, name), target); err != nil {
			return err
		}
	}
	return nil
}

// baseSitesFile lists, in a layer's site, the sites of the Python below it.
const baseSitesFile = "!sites.pth"

// importHooks returns the files of the layer's site. A site that a .pth file names is searched for modules,
// but its own .pth files are not read, so only the copies take effect.
func (l layer) importHooks() map[string]string {
	files := map[string]string{}
	for _, site := range slices.Backward(l.base.sites) {
		for _, name := range namesIn(site) {
			if !isImportHook(name) {
				continue
			}
			content := readText(site + "/" + name)
			if filepath.Ext(name) == ".pth" {
				content = withAbsolutePaths(content, site)
			}
			files[name] = content
		}
	}
	// Python reads these files in the order of their names, and the others may import from the sites.
	files[baseSitesFile] = strings.Join(l.base.sites, "\n") + "\n"
	// The last file moves those sites to the end, or a copy of the project there would hide an editable install here.
	sites, _ := json.Marshal(append([]string{}, l.base.sites...)) // A list of strings in JSON is one in Python too.
	files["~sites.pth"] = fmt.Sprintf("import sys; sys.path.sort(key=%s.__contains__)\n", sites)
	return files
}

func withAbsolutePaths(pth, site string) string {
	lines := strings.Split(pth, "\n")
	for i, line := range lines {
		isCode := strings.HasPrefix(line, "import ") || strings.HasPrefix(line, "import\t")
		if strings.TrimSpace(line) != "" && !isCode && !strings.HasPrefix(line, "#") && !filepath.IsAbs(line) {
			lines[i] = filepath.Join(site, line)
		}
	}
	return strings.Join(lines, "\n")
}

// pythonShebang matches the start of a script, also in the form that installers use for long paths.
var pythonShebang = text.Pattern(`^#!(?:/bin/sh\n'''exec' ["']?(/.*/python[\d.]*)["']? .*\n' '''|(/\S*/python[\d.]*))\s`)

// programs returns the layer's bin folder: Python itself, and the base's scripts, made to start the layer's Python.
func (l layer) programs() (scripts, links map[string]string) {
	scripts, links = map[string]string{}, map[string]string{}
	shebang := "#!" + l.home + "/bin/python\n"
	if strings.Contains(l.home, " ") || len(shebang) > 127 {
		shebang = "#!/bin/sh\n'''exec' \"" + l.home + "/bin/python\" \"$0\" \"$@\"\n' '''\n"
	}
	for _, dir := range slices.Compact(slices.Clone(l.base.scripts)) {
		for _, name := range namesIn(dir) {
			path := dir + "/" + name
			match := pythonShebang().FindStringSubmatch(readStart(path, 512))
			if match == nil || !strings.HasSuffix(match[0], "\n") {
				continue
			}
			startsBase := slices.Contains(l.base.scripts, filepath.Dir(match[1]+match[2]))
			found := l.env.find(name)
			if startsBase && (found == path || filepath.Dir(found) == filepath.Dir(l.launcher)) {
				scripts["bin/"+name] = shebang + strings.TrimPrefix(readText(path), match[0])
			}
		}
	}
	minor := l.base.version[:max(0, strings.LastIndexByte(l.base.version, '.'))]
	for _, name := range []string{"python", "python3", "python" + minor} {
		links["bin/"+name] = l.base.executable
	}
	// `python -m ruff` and the like look for their program beside the Python that runs them.
	for _, name := range []string{"ruff", "uv", "ty"} {
		if found := l.env.find(name); found != "" && scripts["bin/"+name] == "" {
			links["bin/"+name] = found
		}
	}
	return scripts, links
}
