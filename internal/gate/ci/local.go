package ci

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// localizer fits one job's commands to this machine and this checkout.
type localizer struct {
	*project
	// pythonInstaller is "pip", "uv" or "poetry", once the job has installed Python packages.
	pythonInstaller string
	// installed are the packages that it has named to pip.
	installed []string
	// prepared says that the job has made folders or files, which the repository may therefore lack.
	prepared bool
	// unconfigured says that a step of its CMake build was left out.
	unconfigured bool
}

func (l *localizer) noteOmitted(c command) {
	configures := func(one call) bool { return one.program() == "cmake" }
	l.unconfigured = l.unconfigured || slices.ContainsFunc(c.calls, configures)
}

func quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = shellquote.Join(word)
		if quoted[i] != word && !strings.Contains(word, "'") {
			quoted[i] = "'" + word + "'"
		}
	}
	return strings.Join(quoted, " ")
}

func inDir(dir, line string) string {
	if dir == "" || dir == "." {
		return line
	}
	return "cd " + quote(dir) + " && " + line
}

func isInside(dir string) bool {
	return dir == "" || filepath.IsLocal(dir) && !strings.HasPrefix(dir, "~")
}

// relative returns the way from one of the project's folders to another.
func relative(from, to string) string {
	way, _ := filepath.Rel("/"+from, "/"+to)
	return way
}

func notInstalled(program string) string { return program + " is not installed here" }

var (
	unknownValue  = text.Pattern(unknownOpen + `(.*?)` + unknownClose)
	cargoBuiltIns = []string{"build", "check", "test", "doc"}
)

func (l *localizer) reasonItCannotRun(c command, a assessment) string {
	if m := unknownValue().FindStringSubmatch(c.text + c.dir); m != nil {
		c.unset = m[1]
	}
	switch {
	case a.role == roleUnknown:
		return ""
	case l.unconfigured && a.kind != record.GateLint:
		return "an earlier step of its build was left out"
	case len(a.missing) > 0 && !a.installs:
		return notInstalled(a.missing[0])
	case c.unset != "":
		return "it needs " + c.unset + ", which only CI has"
	case !isInside(c.dir), !l.exists(c.dir) && !l.prepared:
		return "its folder is not in the repository"
	}
	for _, one := range c.calls {
		if one.program() == "cargo" && len(one.words) > 1 && strings.HasPrefix(one.words[1], "+") &&
			one.words[1] != "+stable" {
			return reasonUnstable
		}
		if target := one.value("--target"); one.program() == "cargo" && target != "" &&
			!strings.Contains(target, l.hostTarget()) {
			return "it builds for " + target
		}
		if missing := l.missingProgram(one, c.dir); missing != "" {
			return notInstalled(missing)
		}
	}
	return ""
}

// hostTarget returns Rust's name for this machine.
func (l *localizer) hostTarget() string {
	arch := map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[l.machine.Arch]
	return arch + map[string]string{"linux": "-unknown-linux-gnu", "darwin": "-apple-darwin"}[l.machine.OS]
}

// usesUVX reports whether uvx stands in for `pipx run`, which does the same and is not installed.
func (l *localizer) usesUVX(c call) bool {
	return c.starter() == "pipx" && len(c.launcher) == 2 && !l.machine.Has("pipx") && l.machine.Has("uvx")
}

func (l *localizer) missingProgram(c call, dir string) string {
	starter := c.starter()
	switch {
	case roleOf(c) <= rolePlumbing, strings.Contains(starter, "/"), starter == "pip", starter == "pip3":
		return ""
	case slices.Contains(l.installed, starter), l.usesUVX(c):
		return ""
	case isPython(c) && (l.pythonInstaller != "" || l.inVirtualEnv(starter, dir) != ""):
		return ""
	case starter == "cargo" && !slices.Contains(cargoBuiltIns, c.operand(0)):
		starter = "cargo-" + c.operand(0)
	case starter == "python":
		starter = "python3"
	}
	if l.machine.Has(starter) {
		return ""
	}
	return starter
}

// isPython reports whether a call starts Python or one of its tools straight from the PATH.
func isPython(c call) bool {
	t, _ := toolOf(c)
	starter := c.starter()
	return python().MatchString(starter) || starter == "coverage" || t.ecosystem == "python" && starter == c.program()
}

// inVirtualEnv returns the path from dir to a program in the project's own environment, or "".
func (l *localizer) inVirtualEnv(program, dir string) string {
	for _, parent := range []string{dir, ""} {
		for _, name := range []string{".venv", "venv"} {
			env := joinDir(parent, name)
			if l.exists(env, "pyvenv.cfg") && (python().MatchString(program) || l.exists(env, "bin", program)) {
				return relative(dir, env) + "/bin/" + python().ReplaceAllString(program, "python")
			}
		}
	}
	return ""
}

// call returns a call as it should be written here.
func (l *localizer) call(c call, dir string) string {
	words, starter := c.all(), c.starter()
	at := slices.IndexFunc(words, func(word string) bool { return unquote(word) == starter })
	switch {
	case c.program() == "mvn" || c.program() == "mvnw":
		// Installing would write outside the workspace, and checks no more than verifying does.
		if i := slices.Index(words, "install"); i >= 0 {
			words[i] = "verify"
		}
	case l.usesUVX(c):
		words = slices.Replace(words, at, at+2, "uvx")
	case starter == "uv" || starter == "uvx":
		// This machine's Python stands in for the matrix's.
		if i := slices.IndexFunc(c.launcher, func(word string) bool { return word == "--python" || word == "-p" }); i >= 0 {
			words = slices.Delete(words, i, i+2)
		}
	case !isPython(c):
	case l.pythonInstaller == "uv" || l.pythonInstaller == "poetry":
		words[at] = l.pythonInstaller + " run " + words[at]
	case l.inVirtualEnv(starter, dir) != "":
		words[at] = l.inVirtualEnv(starter, dir)
	case python().MatchString(starter):
		words[at] = "python3"
	}
	return strings.Join(words, " ")
}

// ignoredVariable matches those that are about CI's own machine, its caches or the look of its log.
var ignoredVariable = text.Pattern(`COLOR|CACHE|TOKEN|OUTPUT_FORMAT|VERSION$|_HOME$|^(?:CI|PATH|HOME|GOPATH|GOBIN|TERM|TOXENV|SKIP|UV_PYTHON|` +
	`RUSTC_WRAPPER|CARGO_INCREMENTAL|DEBIAN_FRONTEND|(?:GIT|GITHUB|DOCKER|PIP)_.*)$|^\W|\W$|-`)

// line returns a command as a shell line with its variables, and the folder to run it in.
func (l *localizer) line(c command) (line, dir string) {
	line = c.text
	if c.simple {
		line = l.call(c.calls[0], c.dir)
	}
	if c.needsBash || !c.simple && len(c.env) > 0 {
		line = "bash -eo pipefail -c " + quote(line)
	}
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(c.env))) {
		value := c.env[name]
		lacksCompiler := (name == "CC" || name == "CXX") && !l.machine.Has(value)
		if value != "" && !lacksCompiler && !ignoredVariable().MatchString(name) &&
			!strings.ContainsAny(value, "$"+unknownOpen) {
			line = name + "=" + strings.ReplaceAll(quote(value), rootMark, `"$PWD"/`+rootMark) + " " + line
		}
	}
	line = strings.ReplaceAll(line, rootMark, relative(c.dir, ""))
	if !l.isSource(c.dir) {
		return inDir(c.dir, line), ""
	}
	return line, c.dir
}

// isSource reports whether a folder is one of the project's own, and not one that a build makes.
func (l *localizer) isSource(dir string) bool {
	return dir == "" || l.exists(dir) && !l.exists(dir, "CMakeCache.txt")
}

// fix joins the lines that correct what some formatters find, each written for the root, into one for dir.
func (l *localizer) fix(fixes []string, dir string) string {
	var lines []string
	for _, fix := range slices.Compact(fixes) {
		for _, c := range splitScript(fix, scope{}) {
			if c.simple && c.unset == "" {
				lines = append(lines, inDir(relative(dir, c.dir), l.call(c.calls[0], c.dir)))
			}
		}
	}
	if len(lines) > 1 {
		return "(" + strings.Join(lines, "); (") + ")"
	}
	return strings.Join(lines, "")
}

var (
	nodeInstall = text.Pattern(`^(?:\w+=\S* )*(?:npm|pnpm|yarn|bun)\b`)
	// runners are packages that CI installs for its own sake, or whose work is done without them.
	runners      = text.Pattern(`^(?:pip|wheel|setuptools|tox.*|hatch.*|pre-commit.*|coveralls|codecov)(?:$|[<>=~])`)
	packageName  = text.Pattern(`^[\w-]*`)
	localPackage = text.Pattern(`^\.(?:/[\w./-]*)?(?:\[.*\])?$`)
)

// install returns what to run for an install step. That is nothing where the checkout has what it installs.
func (l *localizer) install(c command) []Install {
	i := slices.IndexFunc(c.calls, func(one call) bool { return roleOf(one) == roleInstall })
	one := c.calls[max(i, 0)]
	switch program := one.program(); {
	case nodeInstall().MatchString(program):
		dir := joinDir(c.dir, one.value(folderFlags...))
		// pnpm leaves the folder behind when it fails, but without its list of what is in it.
		unfinished := l.exists(dir, "node_modules/.pnpm") && !l.exists(dir, "node_modules/.modules.yaml")
		if l.first(dir, "node_modules", ".pnp.cjs") != "" && !unfinished {
			return nil
		}
		if program == "pnpm" && one.operand(0) == "ci" { // Only the latest versions know it.
			c.calls = []call{{words: []string{"pnpm", "install", "--frozen-lockfile"}}}
		}
	case program == "composer" && l.exists(c.dir, "vendor"):
		return nil
	case strings.HasPrefix(program, "pip") && program != "pipenv", program == "uv" && one.operand(0) == "pip":
		return l.pipInstall(c, one)
	case program == "uv", program == "poetry":
		l.pythonInstaller = program
	default:
		l.prepared = true
		if program == "mkdir" && c.simple && !one.has("-p") {
			c.calls = []call{{words: slices.Insert(slices.Clone(one.words), 1, "-p")}}
		}
	}
	line, dir := l.line(c)
	return []Install{{line, dir, c.place}}
}

// pipInstall installs the project itself as editable, since the gates must see each step's changes.
func (l *localizer) pipInstall(c command, one call) []Install {
	var args []string
	wanted := false
	for _, word := range one.words[slices.Index(one.words, "install")+1:] {
		switch plain := unquote(word); {
		case slices.Contains([]string{"--system", "--user", "-U", "--upgrade"}, plain), runners().MatchString(plain):
			continue
		case slices.Contains([]string{"uv", "poetry"}, plain) && l.machine.Has(plain):
			continue
		case strings.HasSuffix(plain, ".whl"), strings.HasSuffix(plain, ".tar.gz"):
			word = "-e ."
		case localPackage().MatchString(plain) && !one.has("-e", "--editable", "-r"):
			word = "-e " + word
		case strings.HasSuffix(plain, ".txt") && !l.exists(c.dir, plain):
			return nil // CI installs it only if it is there.
		}
		l.installed = append(l.installed, packageName().FindString(unquote(word)))
		args, wanted = append(args, word), wanted || !strings.HasPrefix(unquote(word), "--")
	}
	if !wanted {
		return nil
	}
	l.pythonInstaller = cmp.Or(l.pythonInstaller, "pip")
	if l.inVirtualEnv("python", c.dir) != "" {
		return nil
	}
	line := strings.ReplaceAll(strings.Join(args, " "), rootMark, relative(c.dir, ""))
	return []Install{{"python3 -m pip install " + line, c.dir, c.place}}
}
