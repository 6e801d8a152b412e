package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"gatekeeper/internal/config"
	"gatekeeper/internal/proc"
)

// Denial is something that the sandbox kept from a command that then failed.
type Denial struct {
	// Cause names the path or the variable, and Line is what allows it under [sandbox], if anything does.
	Cause, Line string
}

// Remedy says where the line goes.
func (d Denial) Remedy() string {
	if d.Line == "" {
		return "have the command use $TMPDIR, or keep the checkout and gatekeeper's folders outside that folder"
	}
	return fmt.Sprintf("add %s under [sandbox] in %s or your own config", d.Line, config.ProjectFile)
}

const maxDenials = 5

// The system tells nobody what a sandbox refused, so these look for how programs word such errors.
var (
	refusal = regexp.MustCompile(`(?i)permission denied|read-only file ?system|not permitted|EACCES|EROFS|EPERM|` +
		`access.?denied|not writ(e?able)|(cannot|can't|could not|couldn't|unable to|failed to) (create|write|make)`)
	absence = regexp.MustCompile(`(?i)no such|ENOENT|not ?found|not exist|nonexistent|ECONNREFUSED|refused|not a socket|` +
		`cannot|can't|could not|couldn't|unable to|failed to`)
	// A message about something that a program does without is no cause of its failure.
	aside = regexp.MustCompile(`(?i)\b(skip|warn)`)

	quotedPath = regexp.MustCompile("['\"`‘]((?:/|~/|\\.\\./)[^'\"`’]+)['\"`’]")
	barePath   = regexp.MustCompile(`(?:^|[\s=(\[]|unix://)((?:/|~/|\.\./)[^\s'":,;()\[\]]+)`)
)

// Explain returns the denials that the output of a failed shell line points to. It was run in dir.
func (s *Sandbox) Explain(command, dir, output string) []Denial {
	allowed := s.rules(proc.Needs{})
	_, withheld := s.variables(proc.Needs{})
	var denials []Denial
	add := func(d Denial) {
		if len(denials) < maxDenials && !slices.ContainsFunc(denials, func(known Denial) bool { return known.Line == d.Line }) {
			denials = append(denials, d)
		}
	}
	previous := ""
	for line := range strings.Lines(output) {
		if aside.MatchString(line) {
			continue
		}
		for _, path := range blamedPaths(previous, line) {
			if d, denied := s.explainPath(allowed, s.locate(path, dir), refusal.MatchString(line)); denied {
				add(d)
			}
		}
		for _, name := range withheld {
			if mentions(line, name) {
				add(variableDenial(name))
			}
		}
		if strings.Contains(line, "/") {
			previous = line
		}
	}
	for _, name := range withheld {
		if mentions(command, name) {
			add(variableDenial(name))
		}
	}
	return denials
}

// blamedPaths returns the paths in a line that reports an error. Some programs name them a line earlier.
func blamedPaths(previous, line string) []string {
	if refusal.MatchString(line) && !strings.Contains(line, "/") {
		line = previous
	} else if !refusal.MatchString(line) && !absence.MatchString(line) {
		return nil
	}
	var paths []string
	for _, match := range quotedPath.FindAllStringSubmatch(line, -1) {
		paths = append(paths, match[1])
	}
	for _, match := range barePath.FindAllStringSubmatchIndex(line, -1) {
		// A line may begin with the program or the source file that reports the error.
		rest := line[match[1]:]
		if match[0] > 0 || !strings.Contains(rest, "/") && !startsWithLineNumber.MatchString(rest) {
			paths = append(paths, strings.TrimRight(line[match[2]:match[3]], "."))
		}
	}
	return paths
}

var startsWithLineNumber = regexp.MustCompile(`^: ?(line )?\d+`)

func mentions(text, name string) bool {
	isSeparator := func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r < 'A' || r > 'Z') && (r < 'a' || r > 'z')
	}
	return strings.Contains(text, name) && slices.Contains(strings.FieldsFunc(text, isSeparator), name)
}

func variableDenial(name string) Denial {
	return Denial{"the sandbox withholds the variable " + name, fmt.Sprintf("env = [%q]", name)}
}

// place is where a path leads: the last part of it that exists, with no links, and whether that is all of it.
type place struct {
	path  string
	whole bool
}

func (s *Sandbox) locate(path, dir string) place {
	path = s.env.expand(path)
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	for part := path; ; part = filepath.Dir(part) {
		if resolved, err := filepath.EvalSymlinks(part); err == nil || part == filepath.Dir(part) {
			return place{resolved, part == path}
		}
	}
}

// explainPath says what the sandbox has against a path, if the user could have used it.
func (s *Sandbox) explainPath(allowed rules, p place, refused bool) (d Denial, denied bool) {
	name := s.env.abbreviate(p.path)
	allowWrite := fmt.Sprintf("write = [%q]", name)
	userCanWrite := unix.Access(p.path, unix.W_OK) == nil
	switch access := allowed.at(p.path); {
	case access == unplugged && s.isContainerSocket(p.path):
		return Denial{"the sandbox hides " + name, "docker = true"}, true
	case access == unplugged:
		return Denial{"the sandbox hides " + name, allowWrite}, true
	case access == hidden && p.whole:
		return Denial{"the sandbox hides " + name, fmt.Sprintf("read = [%q]", name)}, true
	case !refused || !userCanWrite || isSystemFile(p.path):
		return Denial{}, false
	case access == writable && !s.Backend.canCreateIn(allowed, p.path):
		cause := fmt.Sprintf("%s cannot let a file be made directly in %s, which holds a folder that it protects",
			s.Backend.Name(), name)
		return Denial{Cause: cause}, true
	}
	return Denial{"the sandbox does not allow writing to " + name, allowWrite}, allowed.at(p.path) != writable
}

func (s *Sandbox) isContainerSocket(path string) bool {
	return slices.ContainsFunc(containerSockets(s.env), func(socket string) bool {
		resolved, err := filepath.EvalSymlinks(s.env.expand(socket))
		return err == nil && within(path, resolved)
	})
}

// isSystemFile reports whether root could write to a path, but hardly meant to: it is a program that
// an error names in passing, or no real file.
func isSystemFile(path string) bool {
	info, err := os.Stat(path)
	isProgram := err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
	return isProgram || path == "/" || within(path, "/proc") || within(path, "/dev")
}
