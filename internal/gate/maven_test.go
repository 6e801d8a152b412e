package gate

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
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
