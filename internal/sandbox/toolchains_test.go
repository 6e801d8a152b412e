package sandbox

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// toolchain is a project in which the user has installed the package "first", and a step adds "second".
type toolchain struct {
	programs []string
	files    files
	// install is the user's. add and test are the step's.
	install, add, test string
	// borrowed is run first, while the registry is out of reach.
	borrowed string
}

const nodeProject = `{"name": "app", "scripts": {"test": "node -e \"require('assert').equal(require('first').n + require('second').n, 2)\""}}`

var toolchains = map[string]toolchain{
	"go": {
		programs: []string{"go"},
		files: files{
			"go.mod":  "module app\ngo 1.22\n",
			"main.go": "package main\nimport \"example.test/first\"\nvar _ = first.N\nfunc main() {}\n",
			"later":   "package main\nimport (\"testing\"; \"example.test/second\")\nfunc TestN(t *testing.T) { t.Log(second.N) }\n",
		},
		install: "go get example.test/first", borrowed: "GOPROXY=off go vet .",
		add: "cp later a_test.go; go get example.test/second", test: "go test .; go install .; app",
	},
	"npm": {
		programs: []string{"npm"}, files: files{"package.json": nodeProject},
		install: "npm install first", add: "npm install second", test: "npm test",
	},
	"pnpm": {
		programs: []string{"pnpm"}, files: files{"package.json": nodeProject},
		install: "pnpm add first", add: "pnpm add second; test ! -e .pnpm-store", test: "pnpm test",
	},
	"uv": {
		programs: []string{"uv", "python3"},
		files:    files{"pyproject.toml": "[project]\nname = 'app'\nversion = '1'\nrequires-python = '>=3.8'\n"},
		install:  "uv add first",
		add:      "uv add second",
		test:     "uv run python -c 'import first, second'",
	},
	"pip": {
		programs: []string{"python3"},
		install:  "python3 -m venv --without-pip .venv; python3 -m pip --python .venv/bin/python install first",
		add:      "python3 -m pip --python .venv/bin/python install second",
		test:     ".venv/bin/python -c 'import first, second'",
	},
	"cargo": {
		programs: []string{"cargo"},
		files: files{
			"Cargo.toml": "[package]\nname = 'app'\nversion = '1.0.0'\nedition = '2021'\n",
			"src/lib.rs": "#[test]\nfn sum() { assert_eq!(first::N + second::N, 2) }\n",
		},
		install: "cargo add --registry made-up first; cargo fetch", borrowed: "cargo check --offline",
		add: "cargo add --registry made-up second", test: "cargo test --lib",
	},
}

// useToolchains lets a world find the machine's own toolchains, and their packages at an address.
func (w *world) useToolchains(url string) {
	home, _ := os.UserHomeDir()
	buildCache, _ := exec.Command("go", "env", "GOCACHE").Output()
	w.setenv(
		"RUSTUP_HOME="+cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(home, ".rustup")),
		"PYENV_ROOT="+cmp.Or(os.Getenv("PYENV_ROOT"), filepath.Join(home, ".pyenv")),
		"GOCACHE="+strings.TrimSpace(string(buildCache)), "GOPROXY="+url+"/go", "GOSUMDB=off", "GOFLAGS=-buildvcs=false",
		"UV_DEFAULT_INDEX="+url+"/simple", "PIP_INDEX_URL="+url+"/simple", "PIP_DISABLE_PIP_VERSION_CHECK=1",
	)
	w.write("home/.npmrc", "registry="+url+"/npm/\naudit=false\nfund=false\nupdate-notifier=false\n")
	w.write("home/.cargo/config.toml", "[registries.made-up]\nindex = 'sparse+"+url+"/cargo/'\n")
	w.write("home/.netrc", "machine example.test login made password up\n")
}

func TestOrdinaryWorkAddsADependencyAndLeavesTheUsersInstallsAlone(t *testing.T) {
	t.Parallel()
	for name, tool := range toolchains {
		t.Run(name, func(t *testing.T) {
			forEachBackend(t, func(w *world) {
				w.need(tool.programs...)
				w.useToolchains(w.registry().URL)
				for name, body := range tool.files {
					w.write("home/app/"+name, body)
				}
				w.asUser(tool.install + "; rm -r .git; cp -RPp . " + w.Workspace)
				const digest = "find ~ -type f -exec cksum {} + | sort"
				before := w.asUser(digest)

				w.allows(tool.borrowed, tool.add, tool.test)
				w.allows(`chmod -R u+w $DATA/caches; find $DATA/caches . -type f -exec sh -c 'for f; do echo spoilt >> "$f"; done' sh {} +`)
				if after := w.asUser(digest); after != before {
					w.Errorf("the user's files were:\n%s\nand are:\n%s", before, after)
				}
			})
		})
	}
}

const mavenProject = `<project><modelVersion>4.0.0</modelVersion>
<groupId>test.example</groupId><artifactId>app</artifactId><version>1</version>
<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies>
</project>`

// Maven is itself made of packages, so this test uses the registry that the machine's Maven does.
func TestOrdinaryWorkInMaven(t *testing.T) {
	if os.Getenv("GATEKEEPER_TEST_ALL") == "" {
		t.Skip("it downloads Maven's plugins; set GATEKEEPER_TEST_ALL=1")
	}
	forEachBackend(t, func(w *world) {
		w.need("mvn")
		w.systemTemp = true
		w.setenv("MAVEN_OPTS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
		w.write("data/workspaces/1/app/pom.xml", mavenProject)
		w.write("data/workspaces/1/app/src/test/java/AppTest.java",
			`public class AppTest { @org.junit.Test public void temp() throws Exception { java.io.File.createTempFile("made", "up").delete(); } }`)
		w.setenv("TMPDIR=/tmp")
		w.allows("mvn --batch-mode --quiet test; grep 'Tests run: 1' target/surefire-reports/*.txt; ls $DATA/caches/maven/repository/junit")
	})
}

func TestOrdinaryWorkInABrowser(t *testing.T) {
	forEachBackend(t, func(w *world) {
		w.need("chromium")
		w.write("home/.config/chromium/Default/Cookies", "made up\n")
		w.write("data/workspaces/1/app/page.html", "<script>document.write(6 * 7)</script>")
		flags := "--headless --disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND'"
		if os.Geteuid() == 0 {
			flags += " --no-sandbox" // Chromium demands it of root.
		}
		w.allows("chromium " + flags + " --dump-dom file://$PWD/page.html | grep '>42<'")
	})
}
