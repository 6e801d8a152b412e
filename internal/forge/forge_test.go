package forge

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"gatekeeper/internal/proc"
)

func TestRepositoryAt(t *testing.T) {
	for remote, want := range map[string]Repository{
		"https://github.com/team/app.git":             {"github.com", "team/app"},
		"https://me:key@git.example.com:8443/a/b/c/":  {"git.example.com:8443", "a/b/c"},
		"git@gitlab.com:group/sub/app.git":            {"gitlab.com", "group/sub/app"},
		"work:team/app":                               {"work", "team/app"},
		"ssh://git@gitlab.example.com:2222/a/app.git": {"gitlab.example.com", "a/app"},
		"../remote":           {},
		"file:///srv/app.git": {},
	} {
		if got := RepositoryAt(remote); got != want {
			t.Errorf("%s: got %v, want %v", remote, got, want)
		}
	}
}

func TestASectionLeavesPeoplesWordsAlone(t *testing.T) {
	edited := "Above.\r\n" + WithSection("", "Old.") + "\r\nBelow."
	if got, want := WithSection(edited, "New."), strings.Replace(edited, "Old.", "New.", 1); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := WithSection("All mine.", strings.Repeat("long ", 20_000)); !strings.HasPrefix(got, "All mine.\n\n") ||
		len(got) > 65_536 {
		t.Errorf("got %d characters, starting %.20q", len(got), got)
	}
}

func TestOnlyAnAnswerToTheSameThreadCounts(t *testing.T) {
	answer := asAnswer("one", "Done.")
	if !isAnswer("one", answer) || isAnswer("two", answer) ||
		isAnswer("one", "> "+strings.ReplaceAll(answer, "\n", "\n> ")) {
		t.Error("an answer is not told from a quotation of it, or from another thread's")
	}
}

func TestFailuresAreSortedIntoBusyAndRefused(t *testing.T) {
	reset := time.Now().Add(time.Hour).Unix()
	for _, c := range []struct {
		output, said, want string
		exit               int
	}{
		{"HTTP/2.0 200 OK\nX-Ratelimit-Remaining: 0\r\n\r\n{}", "", "ok", 0},
		{"HTTP/2.0 404 Not Found\n\r\n{}", "", "refused", 1},
		{"HTTP/2.0 200 OK\n\r\n{}", "Could not resolve to a PullRequest", "refused", 1},
		{"", "please run: gh auth login", "refused", exitNeedsLogin},
		{"", "connection refused", "busy for 0s", 1},
		{"HTTP/1.1 503 Service Unavailable\n\r\n", "", "busy for 0s", 1},
		{"HTTP/1.1 403 Forbidden\nRetry-After: 120\r\n\r\n", "", "busy for 2m0s", 1},
		{"HTTP/1.1 403 Forbidden\n\r\n", "You have exceeded a secondary rate limit", "busy for 1m0s", 1},
		{fmt.Sprintf("HTTP/1.1 200 OK\nX-Ratelimit-Remaining: 0\r\nX-Ratelimit-Reset: %d\r\n\r\n{}", reset), "", "busy for 1h0m0s", 1},
		{fmt.Sprintf("HTTP/1.1 429 Too Many Requests\nRatelimit-Remaining: 0\r\nRatelimit-Reset: %d\r\n\r\n", reset), "", "busy for 1h0m0s", 1},
	} {
		got, err := "ok", parseResponse(c.output).failure(proc.Result{ExitCode: c.exit}, c.said)
		if busy, ok := errors.AsType[*BusyError](err); ok {
			got = fmt.Sprint("busy for ", max(0, time.Until(busy.Until)).Round(time.Minute))
		} else if err != nil {
			got = "refused"
		}
		if got != c.want {
			t.Errorf("%q, %q: got %s, want %s", c.output, c.said, got, c.want)
		}
	}
}

func TestEndOfLog(t *testing.T) {
	const stamp = "2026-01-01T10:00:00.1234567Z "
	log := strings.Repeat(stamp+"installing\n", 5000) + stamp + "\x1b[31mFAIL one\x1b[0m\n" + stamp +
		"##[error]Exit 1\n" + stamp + "cleaning up\n"
	got := endOfLog(log)
	if !strings.HasSuffix(got, "installing\nFAIL one\n##[error]Exit 1") || strings.Count(got, "\n") != logLines-1 {
		t.Errorf("got %q", got)
	}
}
