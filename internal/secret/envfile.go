package secret

import (
	"regexp"
	"strings"
)

// assignment matches NAME=value. A value in quotes may span lines, and any other ends with its line.
var assignment = regexp.MustCompile(`(?m)^[ \t]*(?:#+[ \t]*)?(?:export[ \t]+)?([A-Za-z_][\w.-]*)[ \t]*=[ \t]*` +
	`(?:"((?:[^"\\]|\\(?s:.))*)"|'([^']*)'|` + "`([^`]*)`" + `|(.*))`)

var (
	lineComment = regexp.MustCompile(`(^|\s)#.*`)
	unescape    = strings.NewReplacer(`\n`, "\n", `\"`, `"`, `\\`, `\`, `\$`, "$")
)

// parseEnvFile returns every assignment, and expands nothing. One that a later line overrides, or
// that is commented out, is as secret as the rest, which is why no dotenv library reads the file.
func parseEnvFile(content string) []variable {
	var variables []variable
	for _, match := range assignment.FindAllStringSubmatch(content, -1) {
		doubleQuoted, literal, bare := match[2], match[3]+match[4], match[5]
		value := unescape.Replace(doubleQuoted) + literal + lineComment.ReplaceAllString(bare, "")
		variables = append(variables, variable{match[1], strings.TrimSpace(value)})
	}
	return variables
}
