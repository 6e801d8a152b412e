package text

import "strings"

// Fenced quotes text in a markdown code fence that nothing in it can close.
func Fenced(s string) string {
	fence := Backticks(s, 3)
	return fence + "\n" + strings.TrimRight(strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", ""), "\uFFFD"), "\n") +
		"\n" + fence
}
