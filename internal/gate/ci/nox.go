package ci

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"gatekeeper/internal/text"
)

var (
	noxSession  = text.Pattern(`(?s)@(?:nox\.)?session\b(.*?)\ndef (\w+)\([^\n]*((?:\n(?:[ \t)][^\n]*)?)*)`)
	noxName     = text.Pattern(`\bname=["']([^"']+)`)
	noxDefaults = text.Pattern(`(?s)nox\.options\.sessions *= *[\[(](.*?)[\])]`)
	noxCall     = text.Pattern(`(?s)session\.(install|run)\(((?:[^()]|\([^()]*\))*)\)`)
	// noxIgnored matches the arguments that add nothing when nox is given none: posargs and keywords.
	noxIgnored   = text.Pattern(`(?s)\*session\.posargs|(?:^|,)\s*\w+=.*`)
	pythonString = text.Pattern(`"([^"]*)"|'([^']*)'`)
)

// noxSessions follows nox into a noxfile. That is a program, so its commands take the place of nox
// only where each is written out as plain strings.
func (p *project) noxSessions(c call, s scope) *wrapper {
	source := p.read(path.Join(s.dir, "noxfile.py"))
	chosen := c.operands("-p", "--python", "--force-python", "-db", "-f")
	if m := noxDefaults().FindStringSubmatch(source); m != nil && len(chosen) == 0 {
		chosen = stringsIn(m[1])
	}
	var environments []environment
	var names []string
	plain := true
	for _, m := range noxSession().FindAllStringSubmatch(source, -1) {
		name := m[2]
		if renamed := noxName().FindStringSubmatch(m[1]); renamed != nil {
			name = renamed[1]
		}
		isChosen := slices.ContainsFunc(chosen, func(one string) bool {
			return one == name || strings.HasPrefix(one, name+"-3")
		})
		if isChosen || len(chosen) == 0 && !strings.Contains(m[1], "default=False") {
			e, isPlain := noxEnvironment(m[3])
			environments, names, plain = append(environments, e), append(names, name), plain && isPlain
		}
	}
	if len(environments) == 0 {
		return nil
	}
	w := p.inEnvironments("nox "+strings.Join(names, " "), environments, s)
	w.separable = plain
	return w
}

func noxEnvironment(body string) (e environment, plain bool) {
	e.skipsProject, plain = true, !strings.Contains(body, "    if ") && !strings.Contains(body, "chdir")
	for _, m := range noxCall().FindAllStringSubmatch(body, -1) {
		args := noxIgnored().ReplaceAllString(m[2], "")
		plain = plain && strings.Trim(pythonString().ReplaceAllString(args, ""), ", \n\t") == ""
		if m[1] == "install" {
			e.requirements = append(e.requirements, stringsIn(args)...)
		} else {
			e.commands = append(e.commands, quote(stringsIn(args)...))
		}
	}
	return e, plain && len(e.commands) > 0
}

func stringsIn(source string) (values []string) {
	for _, m := range pythonString().FindAllStringSubmatch(source, -1) {
		values = append(values, cmp.Or(m[1], m[2]))
	}
	return values
}
