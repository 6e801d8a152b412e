package variant

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/gate"
	"gatekeeper/internal/record"
)

// reach is what a gate's line led to on the last commit.
type reach struct {
	// own are the words of the line itself, and words also those of the scripts and targets that it runs.
	own, words []string
	// programs are the project's scripts among those, from the checkout's root.
	programs []string
}

var (
	// checkLike matches the paths of scripts that check a project, and are not part of it.
	checkLike = regexp.MustCompile(`(?i)(?:^|/)(?:\.?ci|scripts?|tools|hack)/|(?:^|[/_.-])(?:tests?|checks?|lint|verify|validate|gate|ci|smoke|runtests?)(?:[_.-][^/]*)?$`)
	isShell   = regexp.MustCompile(`^#!.*sh\b`)
	isProgram = regexp.MustCompile(`\.(?:py|[cm]?[jt]s|rb|pl)$`)
)

func (s *Study) reachOf(g record.Gate) reach {
	r := reach{own: gate.Words(g.Run)}
	r.words = slices.Clone(r.own)
	dirs := []string{g.Dir}
	for i, w := range r.own {
		if i > 0 && slices.Contains([]string{"cd", "-C", "--prefix"}, r.own[i-1]) {
			dirs = append(dirs, path.Join(g.Dir, w))
		}
	}
	for _, dir := range dirs {
		r.follow(gate.PackageScripts(s.oldText(path.Join(dir, "package.json"))), "npm", "pnpm", "yarn", "bun")
		r.follow(gate.MakeRules(s.oldText(path.Join(dir, "Makefile"))), "make")
	}
	// A script that a plan's command runs, or whose output is searched, is usually the thing under test.
	trustsShell := !g.FromPlan && !strings.Contains(strings.ReplaceAll(g.Run, "||", ""), "|") && g.Kind != record.GateLint
	direct := len(r.words)
	for i := 0; i < len(r.words); i++ {
		for _, dir := range dirs {
			r.addProgram(s, path.Join(dir, r.words[i]), trustsShell && i < direct)
		}
	}
	return r
}

// follow adds the words of the recipes that the gate reaches through one of some programs.
func (r *reach) follow(recipes gate.Recipes, programs ...string) {
	if !slices.ContainsFunc(programs, func(program string) bool { return slices.Contains(r.words, program) }) {
		return
	}
	start := r.words
	if len(r.own) == 1 {
		start = append(slices.Clone(start), ".DEFAULT_GOAL")
	}
	for _, name := range recipes.Reached(start) {
		r.words = append(r.words, gate.Words(recipes[name])...)
	}
}

func (r *reach) addProgram(s *Study, file string, trustsShell bool) {
	if !strings.ContainsAny(file, "./") || !trustsShell && !checkLike.MatchString(file) ||
		slices.Contains(r.programs, file) {
		return
	}
	script := s.oldText(file)
	switch {
	case script == "":
	case path.Ext(file) == ".sh", isShell.MatchString(script):
		r.programs, r.words = append(r.programs, file), append(r.words, gate.Words(script)...)
	case isProgram.MatchString(file) && checkLike.MatchString(file) && !isTestFile(file):
		r.programs = append(r.programs, file)
	}
}
