package gate

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
)

func folderWith(t *testing.T, files map[string]string) string {
	root := t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func needsProgram(t *testing.T, program string) {
	if testing.Short() {
		t.Skip("it starts a toolchain")
	}
	if _, err := exec.LookPath(program); err != nil && os.Getenv("GATEKEEPER_TEST_ALL") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("needs " + program)
	}
}

const (
	failingPytest = "def test_%s(): assert False\n"
	mavenModules  = `<project><modelVersion>4.0.0</modelVersion><groupId>example</groupId><artifactId>all</artifactId><version>1</version>
		<packaging>pom</packaging><modules><module>a</module><module>b</module></modules>
		<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
		<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies></project>`
	mavenChild = `<project><modelVersion>4.0.0</modelVersion>
		<parent><groupId>example</groupId><artifactId>all</artifactId><version>1</version></parent><artifactId>%s</artifactId></project>`
	failingJUnit = "public class ItTest { @org.junit.Test public void %s() { org.junit.Assert.fail(); } }"
)

func named(template, name string) string { return strings.ReplaceAll(template, "%s", name) }

func namesIn(result record.GateResult) (names []string) {
	for _, f := range result.Findings {
		if f.Test != "" {
			names = append(names, f.Test)
		} else {
			names = append(names, f.Message)
		}
	}
	slices.Sort(names)
	return names
}

func TestRunToEnd(t *testing.T) {
	files := map[string]string{
		"a.txt":                       "",
		"lint":                        "#!/bin/sh\necho \"a.txt:1: $1\"; exit 1\n",
		"sub/keep":                    "",
		"package.json":                `{"scripts": {"lint": "./lint old && npm run types", "types": "./lint new"}}`,
		"Makefile":                    "two:\n\t@./lint old\n\t@./lint new\nsilent:\n\t@./lint old\n\t@false\nchain:\n\t@./lint old && ./lint new\n",
		"check.sh":                    "set -e\n./lint old\n./lint new\n",
		"test_a.py":                   named(failingPytest, "old"),
		"test_b.py":                   named(failingPytest, "new"),
		"pom.xml":                     mavenModules,
		"a/pom.xml":                   named(mavenChild, "a"),
		"b/pom.xml":                   named(mavenChild, "b"),
		"a/src/test/java/ItTest.java": named(failingJUnit, "old"),
		"b/src/test/java/ItTest.java": named(failingJUnit, "young"),
	}
	for line, want := range map[string]string{
		"./lint old && ./lint new":                   "new old",
		"cd sub && ../lint old && true && ../lint 2": "2 old",
		"./lint old && false && ./lint new":          "partial `false` failed old",
		"npm run lint":                               "new old",
		"sh check.sh":                                "new old",
		"make two":                                   "new old",
		"make silent":                                "partial `make silent` failed old",
		"make chain":                                 "partial old",
		"pytest -x":                                  "test_new test_old",
		"mvn -B test":                                "old young",
	} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			if program := strings.Fields(line)[0]; program != "cd" && program != "./lint" {
				needsProgram(t, program)
			}
			runner, g := NewRunner(folderWith(t, files), proc.NewScope()), record.Gate{Run: line}
			first, err := runner.Run(t.Context(), g, io.Discard)
			if err != nil || len(first.Findings) != 1 {
				t.Fatalf("the first run: %v, %+v", err, first)
			}
			result, err := runner.RunToEnd(t.Context(), g, first, io.Discard)
			got := strings.Join(namesIn(result), " ")
			if result.Partial {
				got = "partial " + got
			}
			if err != nil || got != want {
				t.Errorf("got %q, want %q: %v", got, want, err)
			}
		})
	}
}

func TestFailingTestsOutrankTheExitCode(t *testing.T) {
	needsProgram(t, "pytest")
	files := map[string]string{
		"test_a.py": named(failingPytest, "bad"), "test_b.py": "def test_good(): assert 1\n",
		"both.sh": "pytest test_a.py\npytest test_b.py\n", "test_c.py": "import pytest\ndef test_later(): pytest.skip()\n",
	}
	for line, want := range map[string]record.GateStatus{
		"pytest test_a.py || true":           record.GateFailed,
		"pytest test_a.py; pytest test_b.py": record.GateFailed,
		"sh both.sh":                         record.GateFailed,
		"! pytest test_a.py":                 record.GatePassed,
		"pytest test_c.py":                   record.GateEmpty,
	} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			root := folderWith(t, files)
			result, err := NewRunner(root, proc.NewScope()).Run(t.Context(), FromPlan(line, root), io.Discard)
			if err != nil || result.Status != want {
				t.Errorf("got %s, want %s: %v", result.Status, want, err)
			}
			if strings.Contains(line, "b.py") || strings.Contains(line, "both") {
				if len(result.Tests) != 2 {
					t.Errorf("both calls must count, and the tests are %v", result.Tests)
				}
			}
		})
	}
}
