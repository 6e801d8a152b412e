package variant

import (
	"strings"
	"testing"

	"gatekeeper/internal/record"
)

func changed(path, before, after string) *file {
	f := &file{}
	f.Path, f.Old, f.New, f.Existed, f.Exists = path, before, after, true, true
	return f
}

func TestADeclarationExcusesOnlyTheFailureThatItNames(t *testing.T) {
	goTest := record.Finding{Test: "TestSum/negative", File: "calc/sum_test.go"}
	pyTest := record.Finding{Test: "test_sum[2]", File: "tests/test_calc.py"}
	for _, c := range []struct {
		name    string
		failure record.Finding
		want    bool
	}{
		{"TestSum", goTest, true},
		{"`TestSum/negative`", goTest, true},
		{"calc.TestSum", goTest, true},
		{"sum_test.go", goTest, true},
		{"TestSum/positive", goTest, false},
		{"TestSu", goTest, false},
		{"um_test.go", goTest, false},
		{".", goTest, false},
		{"tests/test_calc.py::test_sum", pyTest, true},
		{"tests", pyTest, true},
		{"test_sum[3]", pyTest, false},
	} {
		if got := (Declarations{{Name: c.name, Reason: "The step asks."}}).ofFailure(c.failure) != nil; got != c.want {
			t.Errorf("%q excuses %s: %t", c.name, c.failure.Test, got)
		}
		if (Declarations{{Name: c.name, Reason: " "}}).ofFailure(c.failure) != nil {
			t.Errorf("%q counts with no reason", c.name)
		}
	}
}

func TestOldScriptsComeBackAndNewDependenciesStay(t *testing.T) {
	const before = `{"scripts": {"test": "jest", "start": "node ."}}`
	gate := reach{own: []string{"npm", "test"}, words: []string{"npm", "test", "jest"}}
	for after, want := range map[string]string{
		`{"scripts": {"test": "true"}, "dependencies": {"ms": "2"}}`: `{"scripts": {"test": "jest", "start": "node ."}, "dependencies": {"ms": "2"}}`,
		`{"scripts": {"test": "jest"}, "jest": {"testMatch": []}}`:   `{"scripts": {"test": "jest"}, "unused-jest": {"testMatch": []}}`,
		`{"scripts": {"test": "jest", "start": "node main.js"}}`:     "",
	} {
		d, differs := packageDefinition(changed("package.json", before, after), gate)
		if differs != (want != "") || differs && d.restored != want {
			t.Errorf("%s: got %s, %t", after, d.restored, differs)
		}
	}
}

func TestOldSectionsComeBackAndNewDependenciesStay(t *testing.T) {
	f := changed("pyproject.toml",
		"[project]\ndependencies = []\n[tool.pytest.ini_options]\naddopts = '-q'\n",
		"[project]\ndependencies = ['attrs']\n[tool.pytest.ini_options]\naddopts = '-k fast'\n")
	d, differs := sectionsOf(f, true, false)
	if !differs || !strings.Contains(d.restored, "attrs") || !strings.Contains(d.restored, "'-q'") ||
		strings.Contains(d.restored, "fast") {
		t.Errorf("for the tests: got %t\n%s", differs, d.restored)
	}
	if _, differs := sectionsOf(f, false, true); differs {
		t.Error("the tests' settings count as the linter's")
	}
}

func TestASwitchThatAStepAddsToABuildFileIsTakenOut(t *testing.T) {
	f := changed("pom.xml", "<properties></properties>", "<properties><skipTests>true</skipTests><v>2</v></properties>")
	if d, differs := blocksOf(f, mavenChecks); !differs || d.restored != "<properties><v>2</v></properties>" {
		t.Errorf("got %q, %t", d.restored, differs)
	}
}

func TestRenamesAreMadeInOldTestsAndSpareALocalOfTheSameName(t *testing.T) {
	n := names{gone: map[string]bool{"total": true}, fresh: map[string]bool{"sum": true}, renames: map[string]string{}}
	n.learnRenames([]*file{changed("calc.py", "def total(xs):\n", "def sum(xs):\n")})
	got := n.rename("total = calc.total([1])\nassert subtotal(total([2])) == 2\n", "total = calc.sum([1])\n")
	if want := "total = calc.sum([1])\nassert subtotal(sum([2])) == 2\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
