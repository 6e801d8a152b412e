package code

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// Role is what a file is for, as far as its path tells.
type Role int

// The roles of a file.
const (
	// Source is the product: its code, and the data that it reads.
	Source Role = iota
	// TestFile declares tests.
	TestFile
	// Helper is other code that tests run, and Fixture is data that they read.
	Helper
	Fixture
	// Other is documents, manifests, and the settings of tools.
	Other
)

var (
	testFile = regexp.MustCompile(`_test\.go$|(?:^|/)(?:test_[^/]*|tests?|[^/]*_test)\.py$|(?:^|/)tests?/(?:.*/)?test[^/]*\.py$` +
		`|(?:[._-](?:test|spec)|(?:^|/)(?:__tests__|tests?)/.*|(?:^|/)test(?:-[^/]*)?)\.[cm]?[jt]sx?$` +
		`|(?:^|/)(?:tests/.*\.rs|tests\.rs|src/test/.*\.(?:java|kt))$|(?:Tests?|IT)\.(?:java|kt)$`)
	fixture = regexp.MustCompile(`(?:^|/)(?:testdata|test[-_]data|_*fixtures_*|__snapshots__|snapshots|golden|goldens)/|\.(?:golden|snap|ambr)$`)
	helper  = regexp.MustCompile(`(?:^|/)(?:tests?|__tests__|__mocks__|e2e|test[-_]?(?:utils?|helpers?|support))/` +
		`|(?:^|/)(?:conftest\.py|(?:(?:jest|vitest|test)[._-]setup|setupTests|test[-_]?(?:utils?|helpers?))\.\w+)$` +
		`|(?:^|/)spec/.*\.(?:rb|[cm]?[jt]sx?)$|(?:_test|_spec|Test|Tests)\.\w+$|\.(?:bats|test-d\.ts)$`)
	borrowed = regexp.MustCompile(`(?:^|/)(?:vendor|third_party|node_modules)/`)
	aside    = regexp.MustCompile(`(?i)^(?:docs?|_?examples?|bench(?:es|marks?)?)/|(?:^|/)\.[^/]*(?:/|$)|(?:^|/)(?:licen[cs]e|copying|notice|authors|change(?:log|s)|readme|codeowners)(?:[.-][a-z]*)?$` +
		`|\.(?:md|mdx|markdown|rst|adoc|txt|png|jpe?g|gif|svg|ico|pdf|lock|sum|log)$|-lock\.(?:json|yaml)$` +
		`|\.config\.[cm]?[jt]s$|(?:^|/)(?:[tj]sconfig[^/]*\.json|biome\.jsonc?|(?:ruff|clippy|rustfmt|pytest)\.toml|(?:mypy|pytest)\.ini|noxfile\.py|justfile|Taskfile\.ya?ml)$`)

	manifests = strings.Fields(`package.json go.mod go.work Cargo.toml pyproject.toml setup.cfg setup.py tox.ini pom.xml build.gradle
		build.gradle.kts settings.gradle settings.gradle.kts Makefile makefile GNUmakefile MANIFEST.in Pipfile pnpm-workspace.yaml mkdocs.yml`)
	codeEndings = strings.Fields(`.go .py .pyi .js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte .rs .java .kt .scala
		.c .h .cc .cpp .hpp .cs .rb .php .swift .sh .sql .bats`)
)

var document = regexp.MustCompile(`(?i)\.(?:md|markdown|rst|adoc)$|^docs?/.*\.(?:txt|png|jpe?g|gif|svg|pdf)$` +
	`|(?:^|/)(?:licen[cs]e|copying|notice|authors|change(?:log|s)|readme)(?:\.txt)?$`)

// IsDocument reports whether a file is there only for people to read.
func IsDocument(file string) bool { return document.MatchString(file) && RoleOf(file) == Other }

// IsCode reports whether a file is in a programming language.
func IsCode(file string) bool { return slices.Contains(codeEndings, path.Ext(file)) }

// RoleOf returns a file's role.
func RoleOf(file string) Role {
	switch {
	case borrowed.MatchString(file):
		return Source
	case fixture.MatchString(file):
		return Fixture
	case slices.Contains(manifests, path.Base(file)), strings.HasPrefix(path.Base(file), ".git"):
		return Other
	case testFile.MatchString(file):
		return TestFile
	case helper.MatchString(file) && IsCode(file):
		return Helper
	case helper.MatchString(file) && !strings.HasPrefix(path.Base(file), "README"):
		return Fixture
	case aside.MatchString(file):
		return Other
	}
	return Source
}

// IsForTests reports whether only tests use such a file.
func (r Role) IsForTests() bool { return r == TestFile || r == Helper || r == Fixture }

// IsOwn reports whether a file is neither a sample that tests read nor another project's.
func IsOwn(file string) bool { return !fixture.MatchString(file) && !borrowed.MatchString(file) }
