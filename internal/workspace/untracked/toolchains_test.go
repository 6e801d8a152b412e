package untracked

import (
	"os"
	"strings"
	"testing"
)

// testsTheWorkspace checks that a test command depends on the workspace's source file, and not on the checkout's.
// The file holds the number 42.
func (f *fixture) testsTheWorkspace(command, source string) {
	f.Helper()
	good := readText(f.checkout + "/" + source)
	bad := strings.Replace(good, "42", "4100", 1)

	f.write(f.workspace, files{source: bad})
	// The user's build is now newer than the broken source.
	f.write(f.checkout, files{source: good})
	f.user(command)
	if out, err := f.shell(f.workspace, command, f.result.Env); err == nil || !strings.Contains(out, "4100") {
		f.Fatalf("%s did not fail on the workspace's broken code: %v\n%s", command, err, out)
	}
	f.write(f.workspace, files{source: good})
	f.write(f.checkout, files{source: bad})
	f.agent(command)
	f.write(f.checkout, files{source: good})
}

// keepsDeclaredInstalls checks that an install leaves the user's folders alone, and that it reaches the next run
// only if its step was committed. The probe succeeds when the package is there.
func (f *fixture) keepsDeclaredInstalls(install, probe string, users ...string) {
	f.Helper()
	unchanged := f.freeze(append(users, f.checkout)...)
	f.agent(install)
	f.copy(true)
	f.agent(probe)
	f.newRun()
	if _, err := f.shell(f.workspace, probe, f.result.Env); err == nil {
		f.Fatal("the package of an abandoned step reached the next run")
	}
	f.agent(install)
	unchanged()
	f.land()
	for range 2 {
		f.newRun()
		f.agent(probe)
	}
}

func nodeMonorepo(dependency string) files {
	return files{
		".gitignore":          "node_modules/\n",
		"package.json":        `{"name": "root", "private": true, "workspaces": ["lib", "web"], "dependencies": {"ms": "2.1.2"}}`,
		"pnpm-workspace.yaml": "packages: [lib, web]\n",
		"lib/package.json":    `{"name": "lib", "version": "1.0.0", "bin": {"check": "check.js"}}`,
		"lib/index.js":        "module.exports = 42\n",
		"lib/check.js":        "#!/usr/bin/env node\nrequire('assert').equal(require('./index.js'), 6 * 7)\n",
		"web/package.json": `{"name": "web", "version": "1.0.0", "dependencies": {"lib": "` + dependency + `"},
			"scripts": {"test": "node test.js", "check": "check"}}`,
		"web/test.js": "require('assert').equal(require('lib'), 6 * 7)\n",
	}
}

// newPackages passes when is-odd, its own dependency and a newer ms are installed.
const newPackages = `node -e "require('is-odd')(1); require('assert').equal(require('ms/package.json').version, '2.1.3')"`

func TestNpm(t *testing.T) {
	needs(t, "npm")
	f := newFixture(t, nodeMonorepo("*"))
	f.setenv("npm_config_audit=false", "npm_config_prefer_offline=true", "npm_config_update_notifier=false")
	f.user("npm install")
	f.newRun()
	f.testsTheWorkspace("npm test -w web", "lib/index.js")
	f.keepsDeclaredInstalls("npm install -E is-odd@3.0.1 ms@2.1.3", newPackages)

	f.write(f.workspace, files{"node_modules/junk/package.json": `{"version": "1.0.0"}`})
	f.newRun()
	f.has(files{"node_modules/junk": ""})
	f.agent("npm ls; echo damaged >node_modules/is-odd/index.js")
	f.user("npm install")
	f.newRun()
	f.agent(newPackages)
}

func TestPnpm(t *testing.T) {
	needs(t, "pnpm")
	f := newFixture(t, nodeMonorepo("workspace:*"))
	f.setenv("npm_config_prefer_offline=true", "npm_config_store_dir="+f.root+"/store", "CI=")
	f.user("pnpm install")
	f.newRun()
	if out, _ := f.shell(f.workspace, "grep -rl "+f.checkout+" node_modules web/node_modules/.bin", nil); out != "" {
		t.Errorf("these name the checkout:\n%s", out)
	}
	f.testsTheWorkspace("pnpm -C web run check", "lib/index.js")
	f.keepsDeclaredInstalls("pnpm add -wE is-odd@3.0.1 ms@2.1.3", newPackages)

	f.user("pnpm install")
	unchanged := f.freeze(f.checkout)
	f.agent("rm -r node_modules; pnpm install; echo damaged >node_modules/is-odd/index.js")
	unchanged()
	f.newRun()
	f.agent(newPackages)
}

const (
	pythonProject = "[project]\nname = 'calc'\nversion = '1'\nrequires-python = '>=3.9'\ndependencies = []\n" +
		"[project.scripts]\ncheck-calc = 'calc:check'\n"
	pythonSource = "ANSWER = 42\ndef check():\n    assert ANSWER == 6 * 7, ANSWER\n"
	// pythonCheck does not find the package through the current folder.
	pythonCheck = `python tests/check.py`
	pipInstall  = "pip install -q iniconfig==2.0.0; echo iniconfig >requirements.txt"
	// pipProbe asks for a version, since a Python under a layer may have another.
	pipProbe = `python -c "import importlib.metadata as m, iniconfig; assert m.version('iniconfig') == '2.0.0'"`
)

func pythonFixture(t *testing.T, backend, source string) *fixture {
	return newFixture(t, files{
		".gitignore": "__pycache__/\n*.egg-info/\nvenv/\nbuild/\n", source: pythonSource,
		"pyproject.toml": pythonProject + backend, "tests/check.py": "import calc\ncalc.check()\n",
	})
}

func (f *fixture) putFirstOnPath(dir string) { f.setenv("PATH=" + dir + ":" + os.Getenv("PATH")) }

func TestUv(t *testing.T) {
	needs(t, "uv")
	f := pythonFixture(t, "[build-system]\nrequires = ['hatchling']\nbuild-backend = 'hatchling.build'\n",
		"src/calc/__init__.py")
	f.user("uv sync")
	f.newRun()
	f.testsTheWorkspace(".venv/bin/check-calc", "src/calc/__init__.py")
	f.testsTheWorkspace(". .venv/bin/activate; "+pythonCheck, "src/calc/__init__.py")
	f.testsTheWorkspace("uv run check-calc", "src/calc/__init__.py")
	f.keepsDeclaredInstalls("uv add iniconfig==2.0.0", ".venv/bin/"+pipProbe)
}

// setuptools installs a package outside src/ through a finder, where others write a path.
const setuptools = "[tool.setuptools]\npackages = ['calc']\n"

func TestPipInTheCheckout(t *testing.T) {
	needs(t, "python3")
	f := pythonFixture(t, setuptools, "calc/__init__.py")
	f.user("python3 -m venv venv; venv/bin/pip install -q -e .")
	f.newRun()
	f.testsTheWorkspace("venv/bin/check-calc", "calc/__init__.py")
	f.keepsDeclaredInstalls("venv/bin/"+pipInstall, "venv/bin/"+pipProbe)

	f.user("venv/bin/pip install -q .")
	f.newRun()
	environments := Environments{
		Checkout: f.checkout, Workspace: f.workspace, Tools: f.root + "/slot/tools", Untracked: []string{"venv/"},
	}
	if copies := environments.InstalledCopies(); len(copies) != 1 || copies[0].Name != "calc" ||
		copies[0].Source != f.workspace {
		t.Errorf("got the installed copies %+v", copies)
	}
}

func TestPipElsewhere(t *testing.T) {
	needs(t, "python3")
	f := pythonFixture(t, setuptools, "calc/__init__.py")
	venv := f.root + "/envs/calc"
	f.user("python3 -m venv " + venv + "; " + venv + "/bin/pip install -q -e .")

	// A version manager puts a launcher on the PATH.
	f.write(f.root, files{"shims/python": "#!/bin/sh\nexec " + venv + "/bin/python \"$@\"\n"})
	f.must(os.Chmod(f.root+"/shims/python", 0o755))
	f.putFirstOnPath(f.root + "/shims")
	f.newRun()
	f.testsTheWorkspace(pythonCheck, "calc/__init__.py")

	f.putFirstOnPath(venv + "/bin")
	f.newRun()
	f.testsTheWorkspace("check-calc", "calc/__init__.py")

	f.setenv("VIRTUAL_ENV=" + venv)
	f.newRun()
	f.testsTheWorkspace(`"$VIRTUAL_ENV"/bin/`+pythonCheck, "calc/__init__.py")
	f.keepsDeclaredInstalls(pipInstall, pipProbe, venv)
}

// A conda environment and the system's Python are treated as this one is: none is a virtual environment.
func TestPipInTheUsersSite(t *testing.T) {
	needs(t, "python3")
	f := pythonFixture(t, setuptools, "calc/__init__.py")
	f.user(`python3 -m venv ../pip; mkdir ../bin
		ln -s "$(python3 -c 'import os, sys; print(os.path.realpath(sys.executable))')" ../bin/python`)
	local := f.root + "/local"
	f.setenv("PYTHONUSERBASE="+local, "PIP_BREAK_SYSTEM_PACKAGES=1")
	f.putFirstOnPath(local + "/bin:" + f.root + "/user/bin")
	f.user(`PYTHONPATH=$(echo ../pip/lib/*/site-packages) python -m pip install -q --user --ignore-installed pip -e .`)
	f.newRun()
	f.testsTheWorkspace(pythonCheck, "calc/__init__.py")
	f.testsTheWorkspace("check-calc", "calc/__init__.py")
	f.keepsDeclaredInstalls(pipInstall, pipProbe, local)
}

func TestAnEditableInstallComesBeforeACopyUnderTheLayer(t *testing.T) {
	needs(t, "python3")
	f := pythonFixture(t, "", "src/calc/__init__.py")
	venv := f.root + "/envs/tools"
	f.user("python3 -m venv --without-pip " + venv + "; cp -r src/calc " + venv + "/lib/*/site-packages/")
	f.putFirstOnPath(venv + "/bin")
	f.newRun()
	install := `echo "$PWD/src" >"$(python -c 'import site; print(site.getsitepackages()[0])')/calc.pth"; `
	f.testsTheWorkspace(install+pythonCheck, "src/calc/__init__.py")
}

func TestPoetry(t *testing.T) {
	needs(t, "poetry")
	backend := "[build-system]\nrequires = ['poetry-core']\nbuild-backend = 'poetry.core.masonry.api'\n"
	f := pythonFixture(t, backend, "src/calc/__init__.py")
	f.setenv("POETRY_CACHE_DIR="+f.root+"/cache", "POETRY_CONFIG_DIR="+f.root+"/config", "POETRY_KEYRING_ENABLED=false")
	f.user("poetry env use python3; poetry install")
	f.newRun()
	f.testsTheWorkspace("poetry run check-calc", "src/calc/__init__.py")
	f.keepsDeclaredInstalls("poetry add iniconfig==2.0.0", "poetry run "+pipProbe, f.root+"/cache/virtualenvs")
}

func TestGo(t *testing.T) {
	needs(t, "go")
	f := newFixture(t, files{
		"go.mod":    "module app\ngo 1.22\nrequire near v0.0.0\nreplace near => ../near\n",
		"answer.go": "package app\nconst Answer = 42\n",
		"check/main.go": "package main\nimport (\"app\"; \"near\")\n" +
			"func main() { if app.Answer != near.Answer { panic(app.Answer) } }\n",
		"../near/go.mod": "module near\n", "../near/near.go": "package near\nconst Answer = 42\n",
	})
	f.newRun()
	f.testsTheWorkspace("go run ./check", "answer.go")

	f.user(`go mod edit -droprequire near -dropreplace near; cd ..; go work init app near`)
	f.newRun()
	f.testsTheWorkspace("go run app/check", "answer.go")
	f.setenv("GOWORK=" + f.root + "/user/go.work")
	f.newRun()
	f.testsTheWorkspace("go run app/check", "answer.go")
}

func TestCargo(t *testing.T) {
	needs(t, "cargo")
	f := newFixture(t, files{
		".gitignore":         "target/\n",
		"Cargo.toml":         "[package]\nname = 'app'\nversion = '0.1.0'\n[dependencies]\nnear = { path = '../near' }\n",
		"src/lib.rs":         "extern crate near;\n#[test] fn answer() { assert_eq!(42, near::ANSWER); }\n",
		"../near/Cargo.toml": "[package]\nname = 'near'\nversion = '0.1.0'\n",
		"../near/src/lib.rs": "pub const ANSWER: u32 = 42;\n",
	})
	const command = "cargo test --offline --lib"
	f.user(command)
	f.newRun()
	f.testsTheWorkspace(command, "src/lib.rs")

	f.write(f.root, files{"cargo/config.toml": "[build]\ntarget-dir = '" + f.root + "/configured'\n"})
	f.setenv("CARGO_HOME=" + f.root + "/cargo")
	f.newRun()
	f.testsTheWorkspace(command, "src/lib.rs")

	f.user("rm ../../cargo/config.toml")
	f.setenv("CARGO_TARGET_DIR=" + f.root + "/shared")
	f.newRun()
	f.testsTheWorkspace(command, "src/lib.rs")
}

func TestMaven(t *testing.T) {
	needs(t, "mvn")
	f := newFixture(t, files{
		".gitignore": "target/\n",
		"pom.xml": `<project><modelVersion>4.0.0</modelVersion>
			<groupId>example</groupId><artifactId>app</artifactId><version>1</version>
			<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
			<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies>
			</project>`,
		"src/main/java/App.java": "class App { static int answer() { return 42; } }\n",
		"src/test/java/AppTest.java": "public class AppTest {\n" +
			"@org.junit.Test public void answer() { org.junit.Assert.assertEquals(6 * 7, App.answer()); } }\n",
	})
	f.setenv("MAVEN_OPTS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC") // These only make it start sooner.
	f.user("mvn -B -q test")
	f.newRun()
	f.has(files{"target": ""})
	f.testsTheWorkspace("mvn -B -q test", "src/main/java/App.java")
}
