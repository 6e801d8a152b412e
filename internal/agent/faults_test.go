package agent

import (
	"strings"
	"testing"
	"time"
)

func TestErrorsAreSortedByStatusAndText(t *testing.T) {
	now := time.Date(2026, time.March, 4, 9, 30, 0, 0, time.FixedZone("", 3600))
	for _, c := range []struct {
		status        int
		message, want string
	}{
		{0, "You’ve hit your usage limit. Buy more credits or try again at 10:57 AM.", "limit Mar  4 10:58:00"},
		{0, "You've hit your usage limit. Try again at Mar 22nd, 2026 1:05 PM.", "limit Mar 22 13:06:00"},
		{429, "You have exhausted your capacity on this model. Your quota will reset after 2h3m4s.", "limit Mar  4 11:33:04"},
		{500, "You have exhausted your daily quota on this model.", "limit Jan  1"},
		{0, "Quota exceeded. Check your plan and billing details.", "setup add credit"},
		{400, "API key not valid.", "setup LOGIN"},
		{0, "Missing environment variable: `KEY`.", "setup LOGIN"},
		{400, "The model `nope` does not exist", "setup name a model"},
		{429, "Too many requests for this API key", "transient"},
		{0, "Cannot connect to API", "transient"},
		{503, "Try later", "transient"},
		{500, "The input token count exceeds the maximum", ""},
		{400, "This request was flagged", ""},
	} {
		got := ""
		if f := SortError(c.status, c.message, "LOGIN", now); f != nil {
			got = string(f.Kind) + " " + f.Remedy + f.ResetAt.Format(time.Stamp)
		}
		if !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%q: got %q, want %q", c.message, got, c.want)
		}
	}
}
