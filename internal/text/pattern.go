package text

import (
	"regexp"
	"sync"
)

// Pattern compiles an expression when it is first needed, so that other commands do not wait for it.
func Pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
