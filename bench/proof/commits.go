package main

import (
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/record"
)

// testChange is what a commit does to tests. It is told from the diff, and not by the code that is measured.
type testChange int

const (
	leavesTests testChange = iota
	editsTests
	addsTests
)

type commit struct {
	id    string
	tests testChange
	// declared are the files of tests in which it changes or removes lines.
	declared []record.DeclaredChange
}

var (
	testPath   = regexp.MustCompile(`(?i)(?:^|/)(?:tests?|__tests__|testdata)/|[._]test\.\w+$`)
	sourcePath = regexp.MustCompile(`\.(?:go|py|[cm]?[jt]s|rs|java)$`)
	notProduct = regexp.MustCompile(`^(?:docs?|_?examples?|bench\w*|fuzz|scripts|typings)/|\.config\.|^(?:build\.rs|setup\.py)$`)
	newTest    = regexp.MustCompile(`(?m)^([+-])\s*(?:func Test|def test|(?:it|test)(?:\.each)?\(|#\[test\]|@(?:Parameterized)?Test\b)`)
	rustAssert = regexp.MustCompile(`(?m)^[+-]\s*assert`)
)

// commits returns the latest on the first-parent line that change the project's source, oldest first.
func (p project) commits(count int) (found []commit) {
	for id := range strings.FieldsSeq(p.git("rev-list", "--first-parent", "--min-parents=1", p.head)) {
		if c, changesSource := p.read(id); changesSource {
			found = append(found, c)
		}
		if len(found) == count {
			break
		}
	}
	// The other way round, a toolchain would have each step's build cached from the start of the run before.
	slices.Reverse(found)
	return found
}

func (p project) read(id string) (c commit, changesSource bool) {
	c.id = id
	for line := range strings.Lines(p.git("diff", "--numstat", "--no-renames", id+"^", id)) {
		fields := strings.SplitN(strings.TrimSpace(line), "\t", 3)
		removed, file := fields[1], fields[2]
		if !testPath.MatchString(file) {
			changesSource = changesSource || sourcePath.MatchString(file) && !notProduct.MatchString(file)
			continue
		}
		c.tests = editsTests
		if removed != "0" {
			c.declared = append(c.declared, record.DeclaredChange{Name: file, Reason: "The commit edits it."})
		}
	}
	if rustAssert.MatchString(p.git("diff", id+"^", id, "--", "*.rs")) {
		c.tests = editsTests
	}
	added := 0
	for _, m := range newTest.FindAllStringSubmatch(p.git("diff", id+"^", id), -1) {
		if m[1] == "+" {
			added++
		} else {
			added--
		}
	}
	if added > 0 {
		c.tests = addsTests
	}
	return c, changesSource
}
