package ci

import (
	"cmp"
	"strings"

	"gatekeeper/internal/text"
)

// action is a use of one of GitHub's published actions.
type action struct {
	name, ref string
	input     func(key string) string
}

// script returns what an action that only wraps a tool comes to, or "".
func (a action) script() string {
	line := func(words ...string) string { return strings.Join(strings.Fields(strings.Join(words, " ")), " ") }
	switch a.name {
	case "golangci/golangci-lint-action":
		return a.unless("install-only", line("golangci-lint run", a.input("args")))
	case "dominikh/staticcheck-action":
		return "staticcheck ./..."
	case "pre-commit/action", "j178/prek-action", "tox-dev/action-pre-commit-uv":
		return a.unless("install-only", line("pre-commit run", cmp.Or(a.input("extra_args"), a.input("extra-args"), "--all-files")))
	case "astral-sh/ruff-action", "chartboost/ruff-action":
		return line("ruff", cmp.Or(a.input("args"), "check"), cmp.Or(a.input("src"), "."))
	case "psf/black":
		return line("black", cmp.Or(a.input("options"), "--check --diff"), cmp.Or(a.input("src"), "."))
	case "isort/isort-action":
		return line("isort", cmp.Or(a.input("configuration"), "--check-only --diff"), cmp.Or(a.input("sort-paths"), "."))
	case "jakebailey/pyright-action":
		return line("pyright", a.input("extra-args"))
	case "codespell-project/actions-codespell":
		return line("codespell", a.input("path"))
	case "crate-ci/typos":
		return line("typos", a.input("files"))
	case "actions-rs/cargo":
		return line("cargo", a.input("command"), a.input("args"))
	case "actions-rs/clippy-check", "clechasseur/rs-clippy-check":
		return line("cargo clippy", a.input("args"))
	case "actions-rust-lang/rustfmt":
		return "cargo fmt --all --check"
	case "gradle/gradle-build-action", "eskatos/gradle-command-action":
		return a.given("arguments", line("./gradlew", a.input("arguments")))
	case "nick-fields/retry", "nick-invision/retry":
		return a.input("command")
	case "coactions/setup-xvfb", "gabrielbb/xvfb-action":
		return a.input("run")
	case "bahmutov/npm-install":
		return "npm ci"
	case "pnpm/action-setup":
		return a.given("run_install", "pnpm install")
	case "ruby/setup-ruby":
		return a.given("bundler-cache", "bundle install")
	case "ramsey/composer-install", "php-actions/composer":
		return "composer install --no-interaction"
	}
	return ""
}

func (a action) isSet(key string) bool { return a.input(key) != "" && a.input(key) != "false" }

func (a action) given(key, script string) string {
	if !a.isSet(key) {
		return ""
	}
	return script
}

func (a action) unless(key, script string) string {
	if a.isSet(key) {
		return ""
	}
	return script
}

var preparing = text.Pattern(`checkout|cache|setup|install|toolchain|-artifact|harden-runner|paths-filter|alls-green`)

// onlyPrepares reports whether an action fetches, installs or stores something, and so checks nothing.
func (a action) onlyPrepares() bool { return preparing().MatchString(a.name) }

// rulesOutJob returns the reason why no step after this action means the same on another machine, or "".
func (a action) rulesOutJob() string {
	repository := a.input("repository")
	switch {
	case a.name == "actions/checkout" && repository != "" && !strings.Contains(repository, unknownOpen):
		return "it works on another repository"
	case strings.Contains(a.name, "toolchain") && unstable().MatchString(cmp.Or(a.input("toolchain"), a.ref)):
		return reasonUnstable
	case a.name == "github/codeql-action/init":
		return "it is CodeQL's analysis"
	case strings.HasSuffix(a.name, "/configure-aws-credentials"), a.name == "google-github-actions/auth",
		a.name == "azure/login":
		return "it logs in to a cloud"
	}
	return ""
}
