package manifest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestRead(t *testing.T) {
	for _, c := range []struct {
		file, text string
		want       []string
	}{
		{"go.mod", "module m\nrequire (\n\ta.io/a v1.0.0\n\tb.io/b v0.0.0-20200101000000-0123456789ab\n\tc.io/c v1.0.0 // indirect\n)\nreplace a.io/a => ../a\n",
			[]string{"3 runtime a.io/a v1.0.0 replaced by ../a", "4 runtime b.io/b v0.0.0-20200101000000-0123456789ab an untagged commit", "5 indirect c.io/c v1.0.0"}},
		{"package.json", `{"scripts": {"postinstall": "x"},
"peerDependencies": {"a": ">=1"},
"devDependencies": {
"a": "^2.0.0-beta.1", "w": "workspace:*"},
"dependencies": {"b": "*",
"c": "git+https://me:hunter2@h.test/c.git"}}`,
			[]string{"2 peer a >=1", "4 dev a ^2.0.0-beta.1 " + preRelease, "4 dev w workspace:*", "5 runtime b * " + anyVersion, "6 runtime c git+https://h.test/c.git " + movingRef, "note 1", "note 6"}},
		{"pyproject.toml", "[project]\ndependencies = [\n  \"a[x]>=1; python_version<'4'\",\n  \"b~=1.2\",\n]\n[project.optional-dependencies]\ntest = [\"c==1\"]\n[tool.poetry.dependencies]\npython = \"^3\"\nd = \"^1\"\n",
			[]string{"3 runtime a >=1 " + noCeiling, "4 runtime b ~=1.2", "7 dev c ==1", "10 runtime d ^1"}},
		{"requirements-dev.txt", "# note\n-r requirements.txt\n--extra-index-url https://h.test\na==1 \\\n  --hash=sha256:0\nb  # why\n",
			[]string{"4 dev a ==1", "6 dev b  " + anyVersion, "note 3"}},
		{"Cargo.toml", "[dependencies]\na = { git = \"https://h.test/a\", rev = \"1\" }\nb.workspace = true\n[target.\"cfg(os = \\\"x\\\")\".dev-dependencies.c]\nversion = \"*\"\n",
			[]string{"2 runtime a https://h.test/a#1", "3 runtime b (workspace)", "4 dev c * " + anyVersion}},
		{"pom.xml", `<?xml version="1.0" encoding="ISO-8859-1"?><project><dependencies>
<dependency><groupId>g</groupId><artifactId>a</artifactId><version>${v}</version></dependency>
<dependency><groupId>g</groupId><artifactId>t</artifactId><scope>test</scope></dependency>
</dependencies><properties><v>1-SNAPSHOT</v></properties></project>`,
			[]string{"2 runtime g:a 1-SNAPSHOT " + preRelease, "3 dev g:t (managed)"}},
	} {
		m := Read(c.file, c.text)
		var got []string
		for _, d := range m.Dependencies {
			got = append(got, strings.TrimSpace(fmt.Sprintln(d.Line, d.Kind, d.Name, d.Version, d.Risk)))
		}
		for _, n := range m.Security {
			got = append(got, fmt.Sprint("note ", n.Line))
		}
		if m.Err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: %v\n got %q\nwant %q", c.file, m.Err, got, c.want)
		}
	}
}

func TestABrokenManifestSaysWhy(t *testing.T) {
	for _, file := range []string{"go.mod", "package.json", "pyproject.toml", "Cargo.toml", "pom.xml"} {
		if Read(file, "require ( <a {").Err == nil {
			t.Errorf("%s was accepted", file)
		}
	}
}
