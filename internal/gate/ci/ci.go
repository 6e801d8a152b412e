// Package ci reads which checks a project's continuous integration runs on a pull request. It starts
// no process. A command becomes a check only if it is known to be one, and the rest are listed with
// the reason for leaving them out.
//
// The readers of GitHub Actions and GitLab CI turn their files into jobs of shell scripts. Each script
// is cut into commands, and a command that only wraps others, as make does, is followed into them.
//
// A workflow is read and not run, since running it would need its actions and Docker, and would deploy too. Makefiles,
// justfiles and noxfiles are read by patterns: only their own programs can read them in full, and those would run the
// project's code outside the sandbox.
package ci

import (
	"fmt"
	"io/fs"
	"path"
	"slices"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// Machine is where the checks will run.
type Machine struct {
	// OS and Arch are as Go names them.
	OS, Arch string
	// Has reports whether a program is on the PATH.
	Has func(program string) bool
	// Version returns that of an installed language, such as "node", or "" if it is unknown.
	Version func(language string) string
	// HasServices says that the user has arranged for the servers that CI starts beside a job.
	HasServices bool
}

// Place is a line of one of the project's files.
type Place struct {
	File string
	Line int
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Check is a command that CI requires to pass.
type Check struct {
	// Name is short, and may be shared by checks that differ in their arguments.
	Name string
	// Run is a shell line for the folder Dir. Written is the same without CI's variables and this machine's paths.
	Run, Written, Dir string
	Kind              record.GateKind
	// Ecosystem is empty unless all of its tools belong to one.
	Ecosystem string
	// Fix is a shell line that corrects what a formatter finds.
	Fix   string
	Place Place

	// distance is its job's, and conditional says that it may not run all that its keys stand for.
	distance    int
	conditional bool
	// keys identify what it checks in the end, however it gets there.
	keys []string
}

// Install is a command that prepares for the checks.
type Install struct {
	Run, Dir string
	Place    Place
}

// Omission is something that CI runs and gatekeeper does not.
type Omission struct {
	What, Reason string
	Place        Place
}

// Result is what a project's CI comes to on one machine.
type Result struct {
	Checks   []Check
	Installs []Install
	Omitted  []Omission
	// Warnings name the files that could not be read.
	Warnings []string

	// forbidden are the keys of what needs a secret or a service, or reaches outside the project.
	forbidden []string
	project   *project
}

// Read returns the checks of the project whose root is files.
func Read(files fs.FS, machine Machine) Result {
	p := &project{files: files, machine: machine}
	jobs := slices.Concat(readGitHub(p), readGitLab(p))
	result := Result{project: p}
	for _, j := range jobs {
		collect(p, j, &result)
	}
	result.Checks = withoutRepeats(result.Checks)
	result.Warnings = p.warnings
	return result
}

// Repeats reports whether a shell line checks nothing but what another in the same folder does.
func (r Result) Repeats(line, other, dir string) bool {
	keysOf := func(line string) (keys []string) {
		for _, c := range splitScript(line, scope{dir: dir}) {
			keys = append(keys, r.project.assess(c).keys...)
		}
		return keys
	}
	own := Check{keys: keysOf(line)}
	return len(own.keys) > 0 && own.isPartOf(Check{keys: keysOf(other)})
}

// FixFor returns the shell line that corrects what the formatters behind another line find, or "".
func FixFor(files fs.FS, line, dir string) string {
	p := &project{files: files, machine: Machine{Has: func(string) bool { return true }}}
	var fixes []string
	for _, c := range splitScript(line, scope{dir: dir}) {
		fixes = append(fixes, p.assess(c).fixes...)
	}
	local := localizer{project: p}
	return local.fix(fixes, dir)
}

// Forbids reports whether a shell line does something that was left out as unsafe to run here.
func (r Result) Forbids(line, dir string) bool {
	if len(r.forbidden) == 0 {
		return false
	}
	return slices.ContainsFunc(splitScript(line, scope{dir: dir}), func(c command) bool {
		return slices.ContainsFunc(r.project.assess(c).keys, func(key string) bool {
			return slices.Contains(r.forbidden, key)
		})
	})
}

// job is a list of steps that share a machine.
type job struct {
	steps []step
	// services are the names of the servers that run beside it.
	services []string
	// distance is how far its language's version is from this machine's.
	distance int
}

// step is a shell script, or else the news that something is left out.
type step struct {
	script string
	scope
	// omit is the reason for leaving it out. If there is no script, label says what it is.
	omit, label string
}

// project reads the files of a checkout.
type project struct {
	files    fs.FS
	machine  Machine
	warnings []string
}

const maxFileSize = 1 << 20

// read returns a file's text, which is empty if there is no such file.
func (p *project) read(name string) string {
	name = path.Clean(name)
	info, err := fs.Stat(p.files, name)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return ""
	}
	data, _ := fs.ReadFile(p.files, name)
	return text.Decode(data)
}

func (p *project) exists(elements ...string) bool {
	_, err := fs.Stat(p.files, path.Join(".", path.Join(elements...)))
	return err == nil
}

// first returns the path of the first of some files that a folder has, or "".
func (p *project) first(dir string, names ...string) string {
	for _, name := range names {
		if p.exists(dir, name) {
			return path.Join(dir, name)
		}
	}
	return ""
}

func (p *project) warn(place Place, problem string) {
	warning := fmt.Sprintf("%s: %s", place, problem)
	if !slices.Contains(p.warnings, warning) {
		p.warnings = append(p.warnings, warning)
	}
}
