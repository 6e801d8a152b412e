package gate

import (
	"cmp"
	"context"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"gatekeeper/internal/config"
	"gatekeeper/internal/gate/ci"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// anyEcosystem is that of a gate from CI whose tools are of several, or of none that is known.
const anyEcosystem = "any"

// detectAll returns the checks that CI runs. The manifests supply the tests of any project that those
// leave out, and every gate if there are none.
func detectAll(settings config.Config, root string, files []string) Choice {
	fromManifests := Detect(root, files)
	folder, err := os.OpenRoot(root) // No link in the project leads out of it.
	if err != nil {
		return Choice{Gates: fromManifests}
	}
	defer func() { _ = folder.Close() }()
	if !settings.Detect.CI {
		return Choice{Gates: fromManifests}
	}
	read := ci.Read(folder.FS(), ci.Machine{
		OS: runtime.GOOS, Arch: runtime.GOARCH, Has: isInstalled,
		Version: installedVersion, HasServices: len(settings.Services) > 0,
	})
	s := Choice{Installs: read.Installs, Omitted: read.Omitted, Warnings: read.Warnings}
	for _, check := range read.Checks {
		s.Gates = append(s.Gates, gateOf(check, s.Gates, fromManifests))
	}
	fromCI := slices.Clone(s.Gates)
	for _, g := range fromManifests {
		lacking := len(fromCI) == 0 || g.Kind == record.GateTest &&
			!slices.ContainsFunc(fromCI, func(other record.Gate) bool { return tests(other, g) })
		repeats := g.Ecosystem == "make" && slices.ContainsFunc(s.Gates, func(other record.Gate) bool {
			return other.Dir == g.Dir && read.Repeats(g.Run, other.Run, g.Dir)
		})
		if lacking && !repeats && !read.Forbids(g.Run, g.Dir) && !hasName(s.Gates, g.Name) {
			s.Gates = append(s.Gates, g)
		}
	}
	return s
}

// tests reports whether a gate from CI runs the tests of another gate's project.
func tests(fromCI, g record.Gate) bool {
	related := fromCI.Ecosystem == g.Ecosystem || fromCI.Ecosystem == anyEcosystem || g.Ecosystem == "make"
	related = related || fromCI.Dir == g.Dir
	return fromCI.Kind == record.GateTest && related && (IsWithin(g.Dir, fromCI.Dir) || IsWithin(fromCI.Dir, g.Dir))
}

func gateOf(check ci.Check, earlier, fromManifests []record.Gate) record.Gate {
	g := record.Gate{
		Run:       check.Run,
		Dir:       check.Dir,
		Kind:      check.Kind,
		Baseline:  check.Kind == record.GateLint,
		Autofix:   check.Fix,
		Ecosystem: cmp.Or(check.Ecosystem, anyEcosystem),
		Source:    check.Place.String(),
		FromCI:    true,
		Fix:       "install what " + check.Place.String() + " needs, or add the gate's name to detect.drop in " + config.ProjectFile,
	}
	for _, name := range []string{check.Name, text.Line(check.Written, 60), check.Name + " at " + g.Source, check.Run} {
		if g.Name = name; g.Dir != "" {
			g.Name += " (" + g.Dir + ")"
		}
		if name != "" && !hasName(earlier, g.Name) {
			break
		}
	}
	// A manifest's gate knows how its project is installed.
	i := slices.IndexFunc(fromManifests, func(other record.Gate) bool {
		return other.Ecosystem == g.Ecosystem && other.Dir == g.Dir
	})
	if i >= 0 && g.Ecosystem == "node" {
		g.Fix = fromManifests[i].Fix
	}
	return g
}

// IsUnusable reports whether a gate's first result shows that it can tell a step nothing. That is so of
// a linter from CI that does not start here, or that is already red with no finding to compare; and of a
// Makefile's lint target whose tools are not installed.
func IsUnusable(g record.Gate, first record.GateResult) bool {
	if g.Detected() && g.Run == "make lint" && first.Status == record.GateCouldNotStart {
		return true
	}
	return g.FromCI && g.Kind == record.GateLint && first.Status.Red() && len(first.Findings) == 0
}

func isInstalled(program string) bool {
	_, err := proc.Find(program, "")
	return err == nil
}

var (
	versionCommands = map[string]string{
		"node": "node --version", "python": "python3 --version", "go": "go env GOVERSION",
		"ruby": "ruby --version", "php": "php --version", "java": "javac -version",
	}
	versions sync.Map
)

// installedVersion returns what a language's program says of its version, asking it once.
func installedVersion(language string) string {
	if known, asked := versions.Load(language); asked {
		return known.(string)
	}
	var output strings.Builder
	// Outside the project, whose files could have a version manager fetch or run something.
	spec := proc.Spec{
		Argv: strings.Fields(versionCommands[language]), Dir: "/", Stdout: &output, Timeout: 10 * time.Second,
	}
	_, _ = proc.Run(context.Background(), spec) // With no version, the latest in the matrix is taken.
	versions.Store(language, output.String())
	return output.String()
}
