package ci

import (
	"cmp"
	"slices"
	"strings"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// collector sorts one job's commands into checks, installs and omissions.
type collector struct {
	*project
	job    job
	result *Result
	local  localizer
	// installs are kept only if the job turns out to have a check that no earlier job has.
	installs    []Install
	contributed bool
	// rewrite is the last command that changed files, in case `git diff` follows to show that it changed none.
	rewrite *command
	// earlier counts the omissions of the jobs before this one.
	earlier int
	// budget is how many more commands may be looked at.
	budget int
}

func collect(p *project, j job, result *Result) {
	c := &collector{
		project: p, job: j, result: result, local: localizer{project: p}, earlier: len(result.Omitted), budget: 2000,
	}
	for _, s := range j.steps {
		if s.script == "" && s.label != "" {
			c.note(Omission{s.label, s.omit, s.place})
		}
		commands := splitScript(s.script, s.scope)
		// What a script does on its way to a deployment is part of that, unless it is plainly a test or a linter.
		delivers := slices.ContainsFunc(commands, func(one command) bool {
			return one.simple && roleOf(one.calls[0]) == roleDeliver
		})
		for _, one := range commands {
			reason := s.omit
			if delivers && p.assess(one).kind == record.GateBuild {
				reason = reasonDelivers
			}
			c.take(one, reason, 0)
		}
	}
	c.dropRewrite()
	if !c.contributed {
		return
	}
	for _, install := range c.installs {
		if !slices.ContainsFunc(result.Installs, install.repeats) {
			result.Installs = append(result.Installs, install)
		}
	}
}

// take sorts one command. omit is the reason for leaving it out, if its step already has one.
func (c *collector) take(one command, omit string, depth int) {
	if c.budget--; c.budget < 0 {
		return
	}
	if one.mayFail {
		omit = cmp.Or(omit, reasonMayFail)
	}
	if parts, omitted := c.parts(one, depth); parts != nil && omit == "" && !strings.Contains(one.text, secretMark) {
		for _, omission := range omitted {
			c.note(omission)
		}
		for _, part := range parts {
			c.take(part, "", depth+1)
		}
		return
	}
	a := c.assess(one)
	if c.rewrite != nil && a.role <= rolePlumbing && showsDifference().MatchString(one.text) {
		one, a = c.unchangedBy(*c.rewrite)
		c.rewrite = nil
	}
	if a.role <= rolePlumbing {
		return
	}
	unsafe := c.reasonToForbid(one, a)
	if unsafe != "" {
		c.result.forbidden = append(c.result.forbidden, a.keys...)
	}
	switch reason := cmp.Or(unsafe, omit, c.local.reasonItCannotRun(one, a)); {
	case reason != "":
		c.omit(one, reason)
		c.local.noteOmitted(one)
	case a.role == roleInstall:
		c.installs = append(c.installs, c.local.install(one)...)
	case a.role == roleRewrite:
		c.dropRewrite()
		c.rewrite = &one
	case a.role == roleCheck:
		c.add(one, a)
	default:
		c.omit(one, reasonUnknown)
	}
}

var showsDifference = text.Pattern(`git diff.* --(?:exit-code|quiet)|git status.* --porcelain`)

// unchangedBy returns the check that a command leaves the files as they are.
func (c *collector) unchangedBy(rewrite command) (command, assessment) {
	a := assessment{
		role: roleCheck, name: rewrite.text, kind: record.GateLint, keys: []string{rewrite.dir + ":" + rewrite.text},
	}
	a.fixes = []string{inDir(rewrite.dir, rewrite.text)}
	rewrite.text, rewrite.simple = rewrite.text+" && git diff --exit-code", false
	return rewrite, a
}

func (c *collector) dropRewrite() {
	if c.rewrite != nil {
		c.omit(*c.rewrite, reasonRewrites)
	}
	c.rewrite = nil
}

const secretMark = unknownOpen + "secrets"

var (
	// optionalSecret matches the tokens that only raise a rate limit, share a cache or upload coverage.
	optionalSecret = text.Pattern(`(?i)^‹secrets\.(?:github_token|gh_token|codecov\w*|coveralls\w*|turbo\w*|nx_\w*|develocity\w*)›$`)
	secretName     = text.Pattern(`TOKEN|SECRET|PASSWORD|KEY`)
)

func (c *collector) reasonToForbid(one command, a assessment) string {
	needsSecret := strings.Contains(one.text, secretMark) || secretName().MatchString(one.unset)
	for name, value := range one.env {
		// GitLab's secrets are variables that the file does not define.
		isSecret := strings.Contains(value, secretMark) ||
			strings.HasPrefix(value, "$") && secretName().MatchString(name+value)
		needsSecret = needsSecret || isSecret && !optionalSecret().MatchString(value)
	}
	switch {
	case a.role == roleDeliver:
		return reasonDelivers
	case needsSecret:
		return reasonSecret
	case a.role == roleMachine:
		return reasonMachine
	case a.kind == record.GateTest && len(c.job.services) > 0 && !c.machine.HasServices:
		return "it needs " + strings.Join(c.job.services, " and ") + ", which a [[service]] in the config can start"
	}
	return ""
}

func (c *collector) add(one command, a assessment) {
	check := Check{
		Name: a.name, Written: one.text, Kind: a.kind, Place: one.place,
		keys: a.keys, distance: c.job.distance, conditional: a.conditional,
	}
	check.Run, check.Dir = c.local.line(one)
	if ecosystems := slices.Compact(a.ecosystems); len(ecosystems) == 1 {
		check.Ecosystem = ecosystems[0]
	}
	check.Fix = c.local.fix(a.fixes, check.Dir)
	if one.simple {
		check.Written = strings.Join(one.calls[0].words, " ")
	}
	i := slices.IndexFunc(c.result.Checks, check.isPartOf)
	switch {
	case i < 0:
		c.result.Checks, c.contributed = append(c.result.Checks, check), true
	case check.distance < c.result.Checks[i].distance && c.result.Checks[i].isPartOf(check) &&
		namesVersion().MatchString(check.Run):
		c.result.Checks[i] = check
	}
}

func (c *collector) omit(one command, reason string) {
	c.note(Omission{strings.ReplaceAll(one.text, rootMark, "."), reason, one.place})
}

func (c *collector) note(o Omission) {
	o.What = text.Line(strings.Join(strings.Fields(o.What), " "), 100)
	isRepeat := func(other Omission) bool { return other.What == o.What && other.Reason == o.Reason }
	// Another entry of the same matrix has said it already.
	samePlace := func(other Omission) bool { return other.Place == o.Place }
	if !slices.ContainsFunc(c.result.Omitted, isRepeat) && !slices.ContainsFunc(c.result.Omitted[:c.earlier], samePlace) {
		c.result.Omitted = append(c.result.Omitted, o)
	}
}

// isPartOf reports whether another check does all that this one does.
func (c Check) isPartOf(other Check) bool {
	if other.conditional && c.Written != other.Written {
		return false
	}
	return !slices.ContainsFunc(c.keys, func(key string) bool { return !slices.Contains(other.keys, key) })
}

// withoutRepeats drops the checks that a later one includes.
func withoutRepeats(checks []Check) []Check {
	var kept []Check
	for i, check := range checks {
		if !slices.ContainsFunc(checks[i+1:], check.isPartOf) {
			kept = append(kept, check)
		}
	}
	return kept
}

// repeats reports whether two installs do the same. A folder's Node packages are installed once, however jobs differ.
func (i Install) repeats(other Install) bool {
	return i.Dir == other.Dir && (i.Run == other.Run || nodeInstall().MatchString(i.Run) && nodeInstall().MatchString(other.Run))
}
