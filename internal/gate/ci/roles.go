package ci

import (
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// role is what a command is for. A command with several calls has the highest role among them.
type role int

const (
	// roleNoise only prints, or prepares what is already here.
	roleNoise role = iota
	// rolePlumbing is a shell utility.
	rolePlumbing
	roleInstall
	roleUnknown
	// roleRewrite changes the project's files, as a formatter or a generator does.
	roleRewrite
	roleCheck
	// roleMachine changes the machine, or needs more of it than a workspace has.
	roleMachine
	// roleDeliver deploys, publishes, pushes or uploads.
	roleDeliver
)

// The reasons for leaving something out.
const (
	reasonDelivers  = "it deploys, publishes or uploads"
	reasonSecret    = "it needs a secret"
	reasonMachine   = "it changes the machine, or reaches outside the project"
	reasonMayFail   = "CI lets it fail"
	reasonUnknown   = "it is not known to be a check"
	reasonAction    = "it is an action that only runs on GitHub"
	reasonRewrites  = "it rewrites files, and checks nothing"
	reasonElsewhere = "it is defined outside the repository"
	reasonUnstable  = "it needs an unreleased or unusual toolchain"
)

func wordsOf(list string) func() *regexp.Regexp {
	return text.Pattern(`^(?:` + list + `)(?: |$)`)
}

// These match the start of a call, which is its program and its operands.
var (
	noise = wordsOf(`echo|printf|ls|pwd|cat|set|true|:|which|type|command|date|uname|nproc|env|printenv|tree|df|source|\.|popd|` +
		`\S+ (?:version|env|info)|go mod (?:download|verify)|go (?:get|clean)|cargo fetch|pip3? (?:list|freeze|show)|uv (?:venv|python)|venv|` +
		`corepack|nvm|poetry env|npm ls|(?:npm|pnpm|yarn|poetry) config|git (?:status|log|config)|coverage (?:xml|html|combine|erase)`)
	plumbing = wordsOf(`test|\[|exit|return|false|grep|egrep|sed|awk|find|sort|uniq|tr|cut|wc|head|tail|tee|diff|cmp|read|cd|pushd|` +
		`rm|mv|chmod|ln|dirname|basename|sleep|rimraf|shift|trap|git (?:diff|ls-files|grep|rev-parse)|go list`)
	installs = wordsOf(`(?:npm|pnpm|yarn|bun) (?:ci|install|i|clean-install)|yarn$|pip3? install|uv (?:sync|pip install)|` +
		`(?:poetry|pdm|pipenv) (?:install|sync)|bundle(?:$| install)|composer (?:install|update)|dotnet (?:restore|tool restore)|` +
		`mix deps\.get|cmake|meson setup|configure|autoreconf|autogen\.sh|mkdir|cp|touch|prisma generate`)
	generators = wordsOf(`go (?:generate|mod tidy|fix)|cargo fix|buf generate|sqlc generate`)
	machinery  = wordsOf(`sudo|apt|apt-get|apk|yum|dnf|brew|choco|snap|pipx|rustup|gem|conda|systemctl|service|curl|wget|` +
		`docker|docker-compose|podman|(?:go|cargo|playwright|make) install|uv tool|git (?:clone|fetch|checkout|submodule)`)
	deliverers = wordsOf(`gh|glab|aws|gcloud|gsutil|az|kubectl|helm|ssh|scp|rsync|vercel|netlify|wrangler|firebase|flyctl|fly|heroku|` +
		`serverless|sls|cdk|pulumi|ansible\S*|twine|goreleaser|codecov|coveralls|goveralls|gh-pages|changeset|np|chromatic|sonar\S*|` +
		`terraform (?:apply|plan|destroy|init)|git (?:push|commit|tag)`)
	// delivery matches a word that says so, in the name of a script, a target or a subcommand.
	delivery = text.Pattern(`(?i)(?:^|[^a-z])(?:deploy|publish|release|push|upload)`)
)

// roleOf tells what a call is for, without following it.
func roleOf(c call) role {
	operands := c.operands()
	start := strings.Join(append([]string{c.program()}, operands...), " ")
	t, isTool := toolOf(c)
	// Other tools take only files, or their own words, as in `cargo test --profile release`.
	takesGoals := !isTool || t.ecosystem == "maven" || t.ecosystem == "gradle" ||
		t.ecosystem == "cmake" && t.kind == record.GateBuild
	switch {
	case len(c.words) == 2 && c.has("--version", "--help", "-V", "-version"),
		len(c.words) == 2 && c.program() == "node" && c.has("-v"):
		return roleNoise
	case noise().MatchString(start) && !isTool:
		return roleNoise
	case plumbing().MatchString(start) && !c.has("-exec"):
		return rolePlumbing
	case deliverers().MatchString(start) && !isTool:
		return roleDeliver
	case installs().MatchString(start) && !isTool && installsElsewhere(c):
		return roleMachine
	case installs().MatchString(start) && !isTool:
		return roleInstall
	case takesGoals && namesDelivery(c):
		return roleDeliver
	case machinery().MatchString(start), isTool && t.name == "cmake --build" && c.has("install"):
		return roleMachine
	case generators().MatchString(start) && !c.has("-diff"), isTool && t.rewrites(c):
		return roleRewrite
	case isTool && c.has("--watch", "--watchAll", "-bench", "-fuzz", "--codspeed", "--benchmark-only"):
		return roleUnknown
	case isTool, generators().MatchString(start):
		return roleCheck
	}
	return roleUnknown
}

var globalFlag = text.Pattern(`^(?:-[a-zA-Z]*g[a-zA-Z]*|--global|--location.*)$`)

// installsElsewhere reports whether an install is of something else than the project's own dependencies.
func installsElsewhere(c call) bool {
	if binLaunchers[c.program()] == "" {
		return c.has("--install")
	}
	namesPackages := len(c.operands(slices.Concat(folderFlags, packageFlags, []string{"--cache", "--loglevel"})...)) > 1
	return namesPackages || slices.ContainsFunc(c.words, globalFlag().MatchString)
}

func namesDelivery(c call) bool {
	names := append(c.operands("--config", "-c", "--configuration", "--profile"), c.program())
	names = slices.DeleteFunc(names, func(name string) bool { return strings.Contains(name, ",") }) // A list is a flag's value.
	return slices.ContainsFunc(names, delivery().MatchString) || c.has("--push", "--publish", "--deploy", "--upload")
}

var (
	nameParts  = text.Pattern(`[a-z0-9]+`)
	namedKinds = []struct {
		kind  record.GateKind
		parts []string
	}{
		{"", strings.Fields("bench benchmark benchmarks fuzz watch dev start serve fix update clean install setup")},
		{record.GateBuild, strings.Fields("typecheck types typing tsc type")},
		{record.GateLint, strings.Fields("lint linter vet style")},
		{record.GateTest, strings.Fields("test tests spec unit unittest coverage")},
		{record.GateLint, strings.Fields("check checks verify validate")},
		{record.GateBuild, strings.Fields("build compile")},
	}
)

// kindByName tells what a script or a target checks from its name. It is empty if the name is not a check's.
func kindByName(name string) record.GateKind {
	parts := nameParts().FindAllString(strings.ToLower(name), -1)
	for _, row := range namedKinds {
		if slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(row.parts, part) }) {
			return row.kind
		}
	}
	return ""
}
