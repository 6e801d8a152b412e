// Package text makes untrusted text safe to show, and words numbers the same way everywhere.
package text

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// Clean removes escape sequences, and every control character but newline and tab.
func Clean(s string) string {
	s = strings.ToValidUTF8(s, "\uFFFD")
	lines := strings.Split(strings.ReplaceAll(s, "\r\n", "\n"), "\n")
	for i, line := range lines {
		// Line by line, so that an unterminated sequence cannot swallow the rest of the text.
		if strings.Contains(line, "\x1b") {
			line = ansi.Strip(line)
		}
		lines[i] = strings.Map(printable, line)
	}
	return strings.Join(lines, "\n")
}

func printable(r rune) rune {
	switch {
	case r == '\t':
		return r
	case r == '\r', r == '\u2028', r == '\u2029':
		return ' '
	case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
		return -1
	}
	return r
}

// Line cleans s and folds it into one line of at most limit characters.
func Line(s string, limit int) string {
	return Truncate(strings.Join(strings.Fields(Clean(s)), " "), limit)
}

// Truncate cuts s to at most limit characters, ending it with an ellipsis if it was longer.
func Truncate(s string, limit int) string {
	count, cut := 0, 0
	for i := range s {
		if count == limit-1 {
			cut = i
		}
		if count++; count > limit {
			return s[:cut] + "…"
		}
	}
	return s
}

// Ends keeps about limit bytes of s, half from each end, and says how much it left out.
func Ends(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	head, tail := s[:limit/2], s[len(s)-limit/2:]
	return Gap(head, tail, int64(len(s)-len(head)-len(tail)))
}

// Gap joins the two ends of a longer text.
func Gap(head, tail string, omitted int64) string {
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[… %d bytes left out …]\n%s", head, omitted, tail), "")
}

// LastLines returns the last n lines of s that are not blank, cleaned.
func LastLines(s string, n int) []string {
	var lines []string
	for line := range strings.SplitSeq(Clean(s), "\n") {
		if strings.TrimSpace(line) != "" {
			lines = append(lines, Truncate(strings.TrimRight(line, " \t"), 300))
		}
	}
	return lines[max(0, len(lines)-n):]
}

// Paths lists the first few paths, quoting any that would not read as one name.
func Paths(paths []string) string {
	const shown = 10
	var names []string
	for _, p := range paths[:min(len(paths), shown)] {
		if !utf8.ValidString(p) || strings.ContainsFunc(p, func(r rune) bool { return r == ',' || !unicode.IsPrint(r) }) {
			p = strconv.Quote(p)
		}
		names = append(names, p)
	}
	list := strings.Join(names, ", ")
	if len(paths) > shown {
		list += fmt.Sprintf(" and %d more", len(paths)-shown)
	}
	return list
}

// Count words a number of things: "1 step", "2 steps".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Duration words a length of time with the precision that a person wants at that length.
func Duration(d time.Duration) string {
	switch seconds := int(d.Round(time.Second).Seconds()); {
	case seconds < 10:
		return fmt.Sprintf("%.1fs", max(d, 0).Seconds())
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%dh%02dm", seconds/3600, seconds%3600/60)
	}
}

// Cost words an amount in US dollars; nil is unknown.
func Cost(usd *float64) string {
	switch {
	case usd == nil:
		return "unknown"
	case *usd > 0 && *usd < 0.01:
		return fmt.Sprintf("$%.4f", *usd)
	default:
		return fmt.Sprintf("$%.2f", *usd)
	}
}

// Tokens words a count of tokens as a flag takes it: 950, 12.5k or 20M.
func Tokens(n int64) string {
	switch {
	case n >= 1e6:
		return fmt.Sprintf("%gM", float64(n/1e5)/10)
	case n >= 1e3:
		return fmt.Sprintf("%gk", float64(n/1e2)/10)
	}
	return fmt.Sprint(n)
}

// ParseTokens reads a count of tokens above zero, as Tokens words it.
func ParseTokens(written string) (int64, error) {
	n, err := strconv.ParseFloat(strings.NewReplacer("k", "e3", "m", "e6").Replace(strings.ToLower(written)), 64)
	if err != nil || !(n >= 1 && n < 1e15) {
		return 0, errors.New("give a number of tokens above zero, such as 500k or 40M")
	}
	return int64(n), nil
}

// ShortCommit abbreviates a commit id.
func ShortCommit[ID ~string](id ID) string { return string(id[:min(len(id), 8)]) }

// Moment words a time in the next or last few days, in the local zone.
func Moment(t time.Time) string { return t.Local().Format("Mon 15:04:05") }

// Date formats a time that may be far off, in its own zone.
func Date(t time.Time) string { return t.Format("Mon 2006-01-02 15:04 MST") }

var markdownSyntax = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&!#@]")

// Markdown makes one line of text read as itself in a markdown document.
func Markdown(s string) string {
	return markdownSyntax.ReplaceAllString(Line(s, 2000), `\$0`)
}

// Backticks returns a run of at least atLeast backticks that is longer than any in s, so that it
// can quote s in markdown.
func Backticks(s string, atLeast int) string {
	run := 0
	for _, r := range s {
		if run++; r != '`' {
			run = 0
		}
		atLeast = max(atLeast, run+1)
	}
	return strings.Repeat("`", atLeast)
}
