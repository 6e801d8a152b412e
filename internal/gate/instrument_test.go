package gate

import (
	"os"
	"path/filepath"
	"testing"
)

func TestInstrumentAsksForMachineFormatsWhereThatIsSafe(t *testing.T) {
	dir := t.TempDir()
	manifest := `{"scripts": {"lint": "eslint .", "test": "jest && echo done"}}`
	if err := os.WriteFile(filepath.Join(dir, "package.json"), []byte(manifest), 0o600); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]string{
		"go test -race ./...":              "go test -json -race ./...",
		"cd api && X=1 go test ./... 2>&1": "cd api && X=1 go test -json ./... 2>&1",
		"uv run ruff check src":            "uv run ruff check src --output-format=json-lines",
		"cargo clippy -- -D warnings":      "cargo clippy --message-format=json -- -D warnings",
		"npm run lint":                     "npm run lint -- --format=json --output-file=/r/report-2.json",
		"c8 mocha -R dot":                  "c8 mocha -R dot --reporter=json --reporter-option=output=/r/report-1.json",
		"pnpm exec jest":                   "pnpm exec jest --json --outputFile=/r/report-1.json",
		"uv run --group lint ruff check":   "uv run --group lint ruff check --output-format=json-lines",
		"cargo nextest run":                "cargo nextest run --no-fail-fast --status-level=skip",
		"bundle exec rspec":                "bundle exec rspec --format=progress --format=json --out=/r/report-1.json",
		"vendor/bin/phpunit tests":         "vendor/bin/phpunit --log-junit=/r/report-1.json tests",
		"dotnet test A.sln":                "dotnet test --logger=trx --results-directory=/r A.sln",
		"cargo fmt --check":                "",
		"npm test":                         "",
		"go test ./... | tee out":          "",
		"go test ./... > out":              "",
		"test -z \"$(go test ./...)\"":     "",
		"echo go test":                     "",
		"eslint -f compact .":              "",
		"go test 'unclosed":                "",
	} {
		if want == "" {
			want = line
		}
		if got := instrument(line, dir, "/r").line; got != want {
			t.Errorf("%s became %s, want %s", line, got, want)
		}
	}
}
