package plan

import (
	"path"
	"slices"
	"strings"

	"gatekeeper/internal/text"
)

const pathPattern = "`?((?:[\\w.@-]+/)*\\.?[\\w-][\\w.-]*\\.[a-z][a-z0-9]{0,5})(?::[\\d-]+)?(`?)(?:[\\s,;:)*]|\\.(?:\\s|$)|$)"

var (
	// ordersFile matches a sentence that starts by asking for a file, with the words between the verb and the path.
	ordersFile = text.Pattern(`(?i:(?:^|[.:;] |, | and | then )[\s\d.*_#>+-]*(?:\[[ x]\] )?(?:T\d+ )?(?:\[\w+\] )*[*_]*(?:create|add (?:a |the )?new file|new file))[*_:]* +((?:[^\s,;]+ ){0,8}?)` + pathPattern)
	// marksNew matches an entry in a list of files, such as "`a.go` (new)".
	marksNew = text.Pattern(pathPattern + `\s*(?:\(|[-–—] )(?i:new|create)(?: file)?(?:\)|$)`)
	// leadsToFile matches the words after which a path is the thing to make, and leadsAway those after which it is not.
	leadsToFile = text.Pattern(`(?i)^(?:(?:a|an|the|new|empty|file|module|script|test)\W* )*$|\b(?:in|at|as|named|called|file) $`)
	leadsAway   = text.Pattern(`(?i)\b(?:that|which|to|from|like|if|when|where|based|using|similar|runtime|default|e\.g)\b|\. `)
)

// Creates returns the files that the step plainly tells its agent to make.
func (s Step) Creates() []string {
	var files []string
	add := func(name, closingTick string) {
		// Without a folder or backticks, a name such as Node.js may be no file.
		isSure := strings.Contains(name, "/") || closingTick != "" || name == strings.ToLower(name)
		if name = path.Clean(name); isSure && !strings.HasPrefix(name, "..") && !strings.Contains(name, "path/to") &&
			!slices.Contains(files, name) {
			files = append(files, name)
		}
	}
	fenced := false
	for line := range strings.Lines(s.Title + "\n" + s.Body) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~") {
			fenced = !fenced
		}
		if fenced {
			continue
		}
		for _, m := range ordersFile().FindAllStringSubmatch(line, -1) {
			if leadsToFile().MatchString(m[1]) && !leadsAway().MatchString(m[1]) {
				add(m[2], m[3])
			}
		}
		for _, m := range marksNew().FindAllStringSubmatch(line, -1) {
			add(m[1], m[2])
		}
	}
	return files
}
