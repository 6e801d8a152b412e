package gate

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
)

func TestMavenBuildsTheModulesThatOneDependsOn(t *testing.T) {
	root := t.TempDir()
	for dir, pom := range map[string]string{
		".":       "<module>core</module><module>app</module><!-- <module>old</module> -->",
		"app":     "<module>web</module>",
		"app/web": "", "core": "", "old": "",
	} {
		if err := os.MkdirAll(filepath.Join(root, dir), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(root, dir, "pom.xml"), []byte(pom), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct{ dir, line, want string }{
		{"", "mvn -B -pl app test", "mvn -am -B -pl app test"},
		{"app/web", "../../mvnw verify", "../../mvnw -am -f ROOT/pom.xml -pl app/web verify"},
		{"", "cd app && mvn test", "cd app && mvn -am -f ROOT/pom.xml -pl app,app/web test"},
		{"", "mvn -f core/pom.xml test", "mvn -am -f ROOT/pom.xml -pl core  test"},
		{"", "mvn -pl app test -Dtest=A", "mvn -am -Dsurefire.failIfNoSpecifiedTests=false " +
			"-Dfailsafe.failIfNoSpecifiedTests=false -DfailIfNoTests=false -pl app test -Dtest=A"},
		{"", "mvn test", "mvn test"},
		{"old", "mvn test", "mvn test"},
		{"", "mvn -pl app -am test", "mvn -pl app -am test"},
		{"", "mvn -pl app exec:java", "mvn -pl app exec:java"},
	} {
		got := withSiblingModules(c.line, filepath.Join(root, c.dir), root)
		if got = strings.ReplaceAll(got, root, "ROOT"); got != c.want {
			t.Errorf("%s in %q:\ngot  %s\nwant %s", c.line, c.dir, got, c.want)
		}
	}
}

func TestAMavenGateStillFailsWithoutTheTestThatItNames(t *testing.T) {
	root := t.TempDir()
	wrapper := "#!/bin/sh\ncase $* in *=Present) echo 'Tests run: 1, Failures: 0, Errors: 0, Skipped: 0' ;; esac\n"
	if err := os.WriteFile(filepath.Join(root, "mvnw"), []byte(wrapper), 0o755); err != nil {
		t.Fatal(err)
	}
	for test, want := range map[string]record.GateStatus{"Present": record.GatePassed, "Missing": record.GateFailed} {
		g := record.Gate{Run: "./mvnw -pl app test -Dtest=" + test, HasChecked: true}
		if result, err := NewRunner(root, proc.NewScope()).Run(t.Context(), g, io.Discard); err != nil ||
			result.Status != want {
			t.Errorf("%s: got %s, %v", test, result.Status, err)
		}
	}
}
