package gate

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

const excuseMissingTests = "-Dsurefire.failIfNoSpecifiedTests=false"

var (
	mavenPhases = strings.Fields("clean validate compile test-compile test package integration-test verify install")
	// mavenValued are Maven's options whose value is the next word.
	mavenValued = strings.Fields("-pl --projects -f --file -P --activate-profiles -D --define -s --settings -gs -t -T --threads -l")
)

// withSiblingModules has each call of Maven on part of a project also build the modules which that part depends on.
// Maven would otherwise take them from its local repository, as they were when someone last installed them.
func withSiblingModules(line, dir, root string) string {
	if !strings.Contains(line, "mvn") {
		return line
	}
	// From the end, so that the offsets of earlier calls stay true.
	for _, c := range slices.Backward(callsIn(line, dir)) {
		if tool := c.tool(); tool != "mvn" && tool != "mvnw" || !runsOnlyPhases(c) ||
			c.hasFlag("-am", "--also-make", "-N", "--non-recursive") {
			continue
		}
		added := []string{"-am"}
		if c.hasFlag("-Dtest=", "-Dit.test=") && !c.hasFlag(excuseMissingTests) { // The other modules have no such test.
			added = append(added, excuseMissingTests, "-Dfailsafe.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false")
		}
		if !c.hasFlag("-pl", "--projects") {
			module, fileAt := moduleOf(c)
			top := aggregatorOf(module, root)
			if top == module {
				continue
			}
			if fileAt > 0 {
				line = line[:c.starts[fileAt]] + line[c.ends[fileAt+1]:]
			}
			added = append(added, "-f", filepath.Join(top, "pom.xml"), "-pl", strings.Join(modulesFrom(module, top), ","))
		}
		line = line[:c.ends[0]] + " " + shellquote.Join(added...) + line[c.ends[0]:]
	}
	return line
}

// missedNamedTests reports whether a line that withSiblingModules changed ran none of the tests that it names.
// Maven would have failed the line as it was written.
func missedNamedTests(written, changed string, tests record.Tests, output string) bool {
	isExcused := strings.Count(changed, excuseMissingTests) > strings.Count(written, excuseMissingTests)
	return isExcused && len(tests) == 0 && !strings.Contains(output, "Tests run:")
}

// runsOnlyPhases is false for a plugin's goal, such as exec:java, which may make no sense in another module.
func runsOnlyPhases(c call) bool {
	for i, word := range c.words[1:] {
		isValue := slices.Contains(mavenValued, c.words[i])
		if !isValue && !strings.HasPrefix(word, "-") && !slices.Contains(mavenPhases, word) {
			return false
		}
	}
	return true
}

// moduleOf returns the folder that a call builds, and the index of the option that names it, or else 0.
func moduleOf(c call) (folder string, fileAt int) {
	at := slices.IndexFunc(c.words, func(word string) bool { return word == "-f" || word == "--file" })
	if at < 0 || at == len(c.words)-1 {
		return filepath.Clean(c.dir), 0
	}
	return filepath.Join(c.dir, strings.TrimSuffix(c.words[at+1], "pom.xml")), at
}

// aggregatorOf returns the highest folder, up to root, whose build includes a module.
func aggregatorOf(module, root string) string {
	top := module
	for dir := filepath.Dir(module); strings.HasPrefix(dir+"/", filepath.Clean(root)+"/") &&
		dir != "/"; dir = filepath.Dir(dir) {
		if slices.Contains(modulesIn(dir), top) {
			top = dir
		}
	}
	return top
}

// modulesFrom returns a module and all those below it, relative to top.
func modulesFrom(module, top string) []string {
	names := []string{strings.TrimPrefix(module, top+"/")}
	for _, inner := range modulesIn(module) {
		if strings.HasPrefix(inner, module+"/") {
			names = append(names, modulesFrom(inner, top)...)
		}
	}
	return names
}

// inactiveParts are those of a pom.xml whose modules may not be in the build.
var inactiveParts = text.Pattern(`(?s)<!--.*?-->|<profiles>.*?</profiles>`)

func modulesIn(dir string) (modules []string) {
	pom, _ := os.ReadFile(filepath.Join(dir, "pom.xml"))
	for _, m := range mavenModule.FindAllSubmatch(inactiveParts().ReplaceAll(pom, nil), -1) {
		modules = append(modules, path.Join(dir, string(m[1])))
	}
	return modules
}
