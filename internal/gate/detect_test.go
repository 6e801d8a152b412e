package gate

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"gatekeeper/internal/record"
)

type tree map[string]string

func (files tree) write(t *testing.T) string {
	root := t.TempDir()
	for name, body := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(body), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestDetect(t *testing.T) {
	t.Setenv("PATH", "")
	const jest = `{"scripts": {"test": "jest"}}`
	for name, c := range map[string]struct {
		files tree
		want  []string
	}{
		"nothing": {tree{"README.md": "", "tool.py": ""}, nil},
		"nested Go modules, but not samples": {
			tree{"go.mod": "", "my tool/go.mod": "", "testdata/go.mod": "", "vendor/x/go.mod": "", ".cache/go.mod": ""},
			[]string{"go build ./...", "cd 'my tool' && go build ./...", "go vet ./...", "cd 'my tool' && go vet ./...", "go test ./...", "cd 'my tool' && go test ./..."},
		},
		"scripts in order": {
			tree{"package.json": "\ufeff" + `{"scripts": {"test": "jest", "lint": "x", "build": "x", "typecheck": "x", "start": "x"}}`},
			[]string{"npm run typecheck", "npm run build", "npm run lint", "npm test"},
		},
		"npm's placeholder": {tree{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, nil},
		"a workspace whose root runs every package": {
			tree{"package.json": `{"scripts": {"test": "pnpm -r test"}}`, "pnpm-workspace.yaml": "packages:\n  - '*'\n", "a/package.json": `{"scripts": {"test": "x", "lint": "x"}}`},
			[]string{"cd a && pnpm run lint", "pnpm test"},
		},
		"a workspace whose root does not": {
			tree{"package.json": `{"workspaces": ["a"], "scripts": {"test": "jest"}}`, "yarn.lock": "", "a/package.json": jest},
			[]string{"yarn test", "cd a && yarn test"},
		},
		"a package outside the workspace's list": {
			tree{"package.json": `{"workspaces": ["packages/*"], "scripts": {"test": "npm test --workspaces"}}`, "packages/a/package.json": jest, "tools/package.json": jest},
			[]string{"npm test", "cd tools && npm test"},
		},
		"an unrelated parent":  {tree{"package.json": "{}", "bun.lock": "", "a/package.json": jest}, []string{"cd a && npm test"}},
		"bun":                  {tree{"package.json": jest, "bun.lockb": ""}, []string{"bun run test"}},
		"bare Python tests":    {tree{"tests/test_a.py": ""}, []string{"python3 -m pytest"}},
		"Python without tools": {tree{"pyproject.toml": "# no pytest here\ndependencies = ['mypy-extensions']"}, nil},
		"a parent's venv": {
			tree{"api/pyproject.toml": "[tool.ruff]\n[tool.mypy]\nstrict = true\nfiles = ['src']\n", "api/a_test.py": "", ".venv/bin/python": "", ".venv/bin/ruff": ""},
			[]string{"cd api && ../.venv/bin/ruff check .", "cd api && ../.venv/bin/python -m mypy", "cd api && ../.venv/bin/python -m pytest"},
		},
		"uv":     {tree{"pyproject.toml": "dev = ['ruff>=0.5', 'pytest']", "uv.lock": ""}, []string{"uv run ruff check .", "uv run python -m pytest"}},
		"Poetry": {tree{"pyproject.toml": "[tool.poetry]", "mypy.ini": ""}, []string{"poetry run mypy ."}},
		"a Cargo workspace and a loner": {
			tree{"Cargo.toml": "[workspace]\nmembers = ['crates/*']\nexclude = ['crates/b']", "crates/a/Cargo.toml": "", "crates/b/Cargo.toml": ""},
			[]string{"cargo build --workspace", "cd crates/b && cargo build", "cargo test --workspace", "cd crates/b && cargo test"},
		},
		"Maven modules": {
			tree{"pom.xml": "<modules><module>core</module></modules>", "mvnw": "", "core/pom.xml": "", "other/pom.xml": ""},
			[]string{"./mvnw -B test", "cd other && mvn -B test"},
		},
		"Gradle":          {tree{"settings.gradle.kts": "", "gradlew": "", "app/build.gradle.kts": ""}, []string{"./gradlew --no-daemon test"}},
		"Make":            {tree{"Makefile": "lint := x\nall: app\ncheck install: all\n", "sub/Makefile": "test:\n"}, []string{"make all", "make check"}},
		"Make beside npm": {tree{"Makefile": "build:\ntest:\n", "package.json": jest}, []string{"npm test", "make test"}},
		"CMake": {
			tree{"CMakeLists.txt": "project(a)\ninclude(CTest)", "lib/CMakeLists.txt": "project(b)"},
			[]string{"cmake -S . -B build && cmake --build build --parallel 4", "ctest --test-dir build --output-on-failure"},
		},
		"Ruby": {tree{"Gemfile": "gem 'rubocop'", ".rubocop.yml": "", "spec/a_spec.rb": ""}, []string{"bundle exec rubocop", "bundle exec rspec"}},
		"PHP":  {tree{"composer.json": `{"require-dev": {"phpunit/phpunit": "*"}}`, "phpunit.xml.dist": ""}, []string{"vendor/bin/phpunit"}},
		".NET": {tree{"src/App.sln": "", "src/a/A.csproj": "", "tool/T.csproj": ""}, []string{"dotnet build src/App.sln", "dotnet build tool/T.csproj", "dotnet test src/App.sln"}},
		"formatters": {
			tree{"package.json": `{"devDependencies": {"prettier": "3"}}`, ".prettierrc": "", "pyproject.toml": "[tool.ruff.format]"},
			[]string{"npx --no-install prettier --check .", "ruff check .", "ruff format --check ."},
		},
		"Go's only package in a folder": {tree{"go.mod": "", "server/main.go": ""}, []string{"go build -o /dev/null ./...", "go vet ./...", "go test ./..."}},
		"Make for the docs":             {tree{"docs/Makefile": "all:\n"}, nil},
	} {
		var got []string
		for _, g := range Detect(c.files.write(t), slices.Sorted(maps.Keys(c.files))) {
			got = append(got, Command(g))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestOnlyASingleToolOnTheWholeProjectCanFindNothing(t *testing.T) {
	for line, want := range map[string]bool{
		"pytest": true, "uv run python -m pytest -q": true, "PYTHONPATH=src .venv/bin/pytest": true,
		"pytest tests/test_new.py": false, "pytest -k wanted": false, "pytest && mypy .": false, "make test": false,
	} {
		if got := foundNothing(t.TempDir(), line, 5, "no tests ran in 0.01s"); got != want {
			t.Errorf("%s: got %t", line, got)
		}
	}
}

func TestDetectedGateReadsItsOwnLanguage(t *testing.T) {
	api := record.Gate{Ecosystem: "go", Dir: "api"}
	for path, want := range map[string]bool{"api/a.go": true, "api/testdata/in.txt": true, "api/README.md": false, "api2/a.go": false, "web/a.ts": false} {
		if got := Reads(api, t.TempDir(), path); got != want {
			t.Errorf("%s: got %t", path, got)
		}
	}
}

func TestTimeoutScalesWithTheFirstRun(t *testing.T) {
	for _, c := range []struct{ configured, first, want time.Duration }{
		{0, 0, 30 * time.Minute}, {0, time.Second, 10 * time.Minute},
		{0, 8 * time.Minute, 40 * time.Minute}, {time.Minute, time.Hour, time.Minute},
	} {
		if got := Timeout(record.Gate{Timeout: c.configured, FirstRun: c.first}); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
