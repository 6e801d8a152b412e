package text

import (
	"testing"
	"time"
)

func TestWording(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Clean("\x1b[31mred\x1b[0m\ttab\r\nnext\a\u009b\u202e\xff"), "red\ttab\nnext\ufffd"},
		{Clean("\x1b]0;never closed\nstill here"), "\nstill here"},
		{Line("  two\n lines  ", 20), "two lines"},
		{Truncate("héllo", 5), "héllo"},
		{Truncate("héllo!", 5), "héll…"},
		{Ends("0123456789", 4), "01\n[… 6 bytes left out …]\n89"},
		{Paths([]string{"a b", "c\nd", "e,f"}), `a b, "c\nd", "e,f"`},
		{Markdown("a|b <i> [x](y) @all"), `a\|b \<i\> \[x\](y) \@all`},
		{Backticks("a ```` b", 3), "`````"},
		{Duration(59600 * time.Millisecond), "1m00s"},
		{Duration(3*time.Hour + 5*time.Minute), "3h05m"},
		{Cost(nil) + Cost(new(0.0)) + Cost(new(0.004)), "unknown$0.00$0.0040"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestTokensAreReadAsTheyAreWritten(t *testing.T) {
	for n, written := range map[int64]string{950: "950", 12_500: "12.5k", 20_000_000: "20M"} {
		got, err := ParseTokens(written)
		if Tokens(n) != written || got != n || err != nil {
			t.Errorf("%d is written %q, and %q is read as %d, %v", n, Tokens(n), written, got, err)
		}
	}
	for _, bad := range []string{"", "0", "-5k", "NaN", "1e99", "5kk", "lots"} {
		if got, err := ParseTokens(bad); err == nil {
			t.Errorf("%q is read as %d", bad, got)
		}
	}
}
