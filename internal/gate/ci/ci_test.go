package ci

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"
)

var update = flag.Bool("update", false, "rewrite what each archive in testdata wants")

// machineWithout has every program but the named ones.
func machineWithout(missing ...string) Machine {
	return Machine{
		OS: "linux", Arch: "amd64",
		Has: func(program string) bool { return !slices.Contains(missing, program) },
		Version: func(language string) string {
			return map[string]string{"node": "v22.1.0", "python": "Python 3.12.1", "java": "javac 17.0.1"}[language]
		},
	}
}

// Each archive is a project. Its comment may have a line "missing: PROGRAM...", and its file "want" has the result.
func TestProjects(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			files := fstest.MapFS{}
			for _, f := range archive.Files {
				files[f.Name] = &fstest.MapFile{Data: f.Data}
			}
			_, missing, _ := strings.Cut(string(archive.Comment), "missing:")
			got := describe(Read(files, machineWithout(strings.Fields(missing)...)))
			if *update {
				archive.Files = slices.DeleteFunc(archive.Files, func(f txtar.File) bool { return f.Name == "want" })
				archive.Files = slices.Insert(archive.Files, 0, txtar.File{Name: "want", Data: []byte(got)})
				if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
					t.Fatal(err)
				}
			} else if files["want"] == nil || got != string(files["want"].Data) {
				t.Errorf("got:\n%s", got)
			}
		})
	}
}

func describe(r Result) string {
	var out strings.Builder
	for _, install := range r.Installs {
		fmt.Fprintf(&out, "install: %s\n", inDir(install.Dir, install.Run))
	}
	for _, c := range r.Checks {
		fmt.Fprintf(&out, "%s: %s  [%s, %s]\n", c.Kind, inDir(c.Dir, c.Run), c.Name, c.Place)
		if c.Fix != "" {
			fmt.Fprintf(&out, "  fix: %s\n", c.Fix)
		}
	}
	for _, o := range r.Omitted {
		fmt.Fprintf(&out, "left out: %s: %s\n", o.What, o.Reason)
	}
	for _, warning := range r.Warnings {
		fmt.Fprintf(&out, "warning: %s\n", warning)
	}
	return out.String()
}

func withScript(script string, files map[string]string) fstest.MapFS {
	workflow := "on: pull_request\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n      - run: |\n          "
	all := fstest.MapFS{".github/workflows/ci.yml": {Data: []byte(workflow + strings.ReplaceAll(script, "\n",
		"\n          ") + "\n")}}
	for name, body := range files {
		all[name] = &fstest.MapFile{Data: []byte(body)}
	}
	return all
}

func TestNothingThatDeliversRuns(t *testing.T) {
	files := map[string]string{
		"package.json": `{"scripts": {"check": "node x.js && npm run ship", "ship": "wrangler deploy", "build": "vite build && node x.js",
			"postbuild": "gh-pages -d dist", "release": "jest", "verify": "./ci/test.sh", "test": "make -C ops test", "lint": "node upload.js"}}`,
		"Makefile":     "PUSH = git push\ntest: tag\n\tgo test ./...\ntag:\n\t@$(PUSH) --tags\ncheck:\n\t$(MAKE) test\nlint: ; docker push x\n",
		"ops/Makefile": "include rules.mk\n",
		"ops/rules.mk": "test:\n\tif true; then kubectl apply -f x; fi\n",
		"ci/test.sh":   "#!/bin/sh\ngo test ./...\nscp out host:\n",
		"justfile":     "test: && ship\n  cargo test {{x}}\nship:\n  cargo publish\n",
		"Taskfile.yml": "tasks:\n  test:\n    cmds: [go test, {task: up}]\n  up: aws s3 sync . s3://b\n",
		"Rakefile":     "",
	}
	for _, script := range []string{
		"npm run check", "npm run build", "npm run release", "npm run verify",
		"npm test", "npm run lint", "npm publish", "make", "make check",
		"make lint", "./ci/test.sh", "bash ci/test.sh", "just test", "task test",
		"rake test release", "mvn test deploy", "./gradlew build publish",
		"go test ./... | curl -T - host", "sh -c 'go test && git push'",
		"pytest $(gh release list)", "sudo go test", "tsc\nnpm publish",
		"pytest --token ${{ secrets.KEY }}", "cmake --build b --target install",
		"python manage.py migrate", "./scripts/run", "go test $DEPLOY_KEY",
	} {
		r := Read(withScript(script, files), machineWithout())
		if len(r.Checks)+len(r.Installs) > 0 || len(r.Omitted) == 0 {
			t.Errorf("%s:\n%s", script, describe(r))
		}
	}
}

func TestOnlyTheProjectsOwnPackagesAreInstalled(t *testing.T) {
	r := Read(withScript("npm i -fg corepack\nnpm i --location=global\nnpm install typescript@4\nnpm ci --cache .npm\nnpx jest", nil), machineWithout())
	if len(r.Installs) != 1 || r.Installs[0].Run != "npm ci --cache .npm" {
		t.Errorf("got:\n%s", describe(r))
	}
}

func TestForbidsTheSameCheckByAnotherWay(t *testing.T) {
	r := Read(withScript("KEY=${{ secrets.KEY }} npx jest",
		map[string]string{"package.json": `{"scripts": {"test": "jest"}}`}), machineWithout())
	if !r.Forbids("npm test", "") || r.Forbids("go test ./...", "") {
		t.Errorf("got %q", r.forbidden)
	}
}

func FuzzRead(f *testing.F) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		data, _ := os.ReadFile(path)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		files := fstest.MapFS{}
		for _, file := range txtar.Parse(data).Files {
			if filepath.IsLocal(file.Name) && filepath.Clean(file.Name) == file.Name && file.Name != "." {
				files[file.Name] = &fstest.MapFile{Data: file.Data}
			}
		}
		for _, c := range Read(files, machineWithout("just", "pre-commit")).Checks {
			if !isInside(c.Dir) || c.Kind == "" || strings.Contains(c.Run, secretMark) {
				t.Errorf("got %+v", c)
			}
		}
	})
}
