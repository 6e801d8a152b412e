package text

import (
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode reads a text file as editors save it: UTF-8, or UTF-16 with a byte order mark, and any
// line ending. The result is valid UTF-8 with "\n" endings.
func Decode(data []byte) string {
	if decoded, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data); err == nil {
		data = decoded
	}
	valid := strings.ToValidUTF8(string(data), "\uFFFD")
	return strings.ReplaceAll(strings.ReplaceAll(valid, "\r\n", "\n"), "\r", "\n")
}
