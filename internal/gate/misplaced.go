package gate

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// manifestOf names the file that a program needs in its folder. Go and Cargo also look above that.
var manifestOf = map[string]string{
	"npm": "package.json", "pnpm": "package.json", "yarn": "package.json", "go": "go.mod", "cargo": "Cargo.toml",
	"make": "Makefile", "mvn": "pom.xml", "./mvnw": "mvnw", "./gradlew": "gradlew", "composer": "composer.json",
}

// Misplaced returns the folders in which a plan's command could start, if it cannot start where it is run.
// It returns none where planText speaks of the file that is lacking, since the plan may then add it.
func Misplaced(line, planText, root string, files []string) []string {
	calls := callsIn(line, root)
	if len(calls) == 0 {
		return nil
	}
	c := calls[0]
	dir, err := filepath.Rel(root, c.dir)
	if err != nil || !filepath.IsLocal(dir) ||
		c.hasFlag("-C", "--prefix", "--dir", "--cwd", "--manifest-path", "-f", "--filter", "-F", "-r", "-w", "--workspace") {
		return nil
	}
	dir = relativeDir(dir)
	p := &project{root: root, files: slices.DeleteFunc(slices.Clone(files), isSample)}
	manifest, starts := p.needs(c)
	if starts == nil || starts(dir) || regexp.MustCompile(`(?:^|[^/\w])`+regexp.QuoteMeta(manifest)).MatchString(planText) {
		return nil
	}
	return slices.DeleteFunc(p.dirsWith(manifest), func(other string) bool {
		return !IsWithin(other, dir) || !starts(other)
	})
}

// needs returns the manifest that a call relies on, and a test of whether it can start in a folder.
func (p *project) needs(c call) (manifest string, starts func(dir string) bool) {
	program := c.words[0]
	manifest = manifestOf[program]
	script := runsScript.FindStringSubmatch(strings.Join(c.words[:min(len(c.words), 2+slices.Index(c.words[1:], "run")+1)], " "))
	switch {
	case manifest == "package.json" && script != nil:
		return manifest, func(dir string) bool { return p.packageJSON(dir).Scripts[script[1]] != "" }
	case (program == "go" || program == "cargo") && toolKinds[c.tool()] == "":
		return "", nil
	case program == "go" || program == "cargo":
		return manifest, func(dir string) bool {
			return slices.ContainsFunc(upward(dir), func(above string) bool { return p.has(above, manifest, "go.work") })
		}
	case program == "make":
		return manifest, func(dir string) bool { return p.has(dir, makefiles...) }
	case manifest != "":
		return manifest, func(dir string) bool { return p.has(dir, manifest) }
	case !isInstalled(program) && !strings.Contains(program, "/"):
		return "package.json", func(dir string) bool { return p.has(dir, "node_modules/.bin/"+program) }
	}
	return "", nil
}
