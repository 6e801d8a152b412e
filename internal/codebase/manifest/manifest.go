// Package manifest reads what a project says that it depends on, and the line where it says so.
package manifest

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"gatekeeper/internal/text"
)

// Kind is when a dependency is needed.
type Kind string

// The kinds. Shared is a version that a workspace or a parent sets for its members.
const (
	Runtime  Kind = "runtime"
	Optional Kind = "optional"
	Peer     Kind = "peer"
	Dev      Kind = "dev"
	Shared   Kind = "shared"
	Indirect Kind = "indirect"
)

// Dependency is one that a manifest declares.
type Dependency struct {
	Name, Version string
	Kind          Kind
	Line          int
	// Risk says what is unsafe about the version, if anything is.
	Risk string
}

// Note is something that a manifest says on a line.
type Note struct {
	Text string
	Line int
}

// Manifest is one file.
type Manifest struct {
	Path         string
	Dependencies []Dependency
	// Entries are the commands and modules that it offers.
	Entries  []Note
	Security []Note
	// Locks names the files of which any one would pin its versions.
	Locks []string
	// Audit is the command that checks it for known vulnerabilities.
	Audit string
	// Err says why it could not be read.
	Err error

	lines []string
}

func readerFor(file string) func(*Manifest, string) error {
	switch name := path.Base(file); {
	case name == "go.mod":
		return (*Manifest).readGo
	case name == "package.json":
		return (*Manifest).readNode
	case name == "pyproject.toml":
		return (*Manifest).readPyproject
	case name == "Cargo.toml":
		return (*Manifest).readCargo
	case name == "pom.xml":
		return (*Manifest).readMaven
	case path.Ext(name) == ".txt" && (strings.Contains(name, "requirements") || path.Base(path.Dir(file)) == "requirements"):
		return (*Manifest).readRequirements
	}
	return nil
}

// Is reports whether Read knows a file by its name.
func Is(file string) bool { return readerFor(file) != nil }

var credentials = text.Pattern(`(https?://)([^/@\s"']+)@`)

// Read reads a file for which Is holds. What it returns has no credentials from an address.
func Read(file, text string) *Manifest {
	m := &Manifest{Path: file}
	for i, line := range strings.Split(text, "\n") {
		if found := credentials().FindStringSubmatch(line); found != nil && !strings.Contains(found[2], "$") {
			m.Security = append(m.Security, Note{"An address has a user name or a token written into it", i + 1})
		}
	}
	text = credentials().ReplaceAllString(text, "$1")
	m.lines = strings.Split(text, "\n")
	m.Err = readerFor(file)(m, text)
	slices.SortStableFunc(m.Dependencies, func(a, b Dependency) int {
		return cmp.Or(a.Line-b.Line, strings.Compare(a.Name, b.Name))
	})
	slices.SortStableFunc(m.Security, func(a, b Note) int { return a.Line - b.Line })
	return m
}

func (m *Manifest) add(d Dependency) {
	if strings.Contains(d.Version, "http://") || strings.HasPrefix(d.Version, "git://") {
		m.Security = append(m.Security, Note{"A dependency is fetched without encryption", d.Line})
	}
	m.Dependencies = append(m.Dependencies, d)
}

// find returns the first line, from a given one on, that has any of some texts. Failing that, it
// returns the given one.
func (m *Manifest) find(from int, texts ...string) int {
	return m.findFunc(from, func(line string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(line, text) })
	})
}

func (m *Manifest) findFunc(from int, wanted func(line string) bool) int {
	return from + max(0, slices.IndexFunc(m.lines[from-1:], wanted))
}

// The risks that ecosystems share.
const (
	anyVersion = "any version is accepted"
	noCeiling  = "no upper bound, so a breaking release is accepted"
	preRelease = "a pre-release"
	movingRef  = "from a repository or an address, not pinned to a commit"
)

var (
	commit   = text.Pattern(`[#@=][0-9a-f]{7,64}\b`)
	unstable = text.Pattern(`(?i)\d[-.]?(alpha|beta|rc|pre|dev|next|canary|snapshot|[ab]\d)`)
)

// riskOf judges a constraint in the notation that npm, Cargo and Python have in common.
func riskOf(constraint string) string {
	switch c := strings.TrimSpace(constraint); {
	case c == "" || c == "*" || c == "x" || c == "latest":
		return anyVersion
	case strings.Contains(c, "://") || strings.HasPrefix(c, "git"):
		if !commit().MatchString(c) {
			return movingRef
		}
	case strings.Contains(c, ">") && !strings.Contains(c, "<") && !strings.Contains(c, "~=") && !strings.Contains(c, "=="):
		return noCeiling
	case unstable().MatchString(c):
		return preRelease
	}
	return ""
}

// Provides reports whether an import is of this dependency, as far as their names tell.
func (d Dependency) Provides(module string) bool {
	if group, _, maven := strings.Cut(d.Name, ":"); maven {
		_, artifact, _ := strings.Cut(d.Name, ":")
		return Within(module, group) && strings.Contains(module, artifact[strings.LastIndexByte(artifact, '-')+1:])
	}
	if module == d.Name || strings.HasPrefix(module, d.Name+"/") {
		return true
	}
	first, _, _ := strings.Cut(module, ".")
	return !strings.Contains(module, "/") && strings.EqualFold(first, strings.ReplaceAll(d.Name, "-", "_"))
}

// Within reports whether a module is another, or a part of it.
func Within(module, outer string) bool {
	rest, ok := strings.CutPrefix(module, outer)
	return ok && (rest == "" || rest[0] == '/' || rest[0] == '.')
}
