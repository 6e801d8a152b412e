package forge

import (
	"context"
	"net/http"
	"strings"

	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

const (
	logLines = 150
	logBytes = 12 << 10
)

// log returns the end of a check's log. One that has expired, or that the account may not read, is empty.
func (a api) log(ctx context.Context, check record.ForgeCheck) (string, error) {
	if check.LogPath == "" {
		return "", nil
	}
	r, err := a.request(ctx, http.MethodGet, check.LogPath, nil)
	if wasRefusedWith(err, http.StatusForbidden, http.StatusNotFound, http.StatusGone) {
		return "", nil
	}
	return endOfLog(r.body), err
}

// logNoise matches the time at the start of each line, and the marks that fold GitLab's sections.
var logNoise = text.Pattern(`(?m)^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z (?:\d\d[OE][ +])?|section_(?:start|end):\d+:\S+\r`)

// endOfLog leaves out the clean-up that follows a job's last error on GitHub.
func endOfLog(log string) string {
	if at := strings.LastIndex(log, "##[error]"); at >= 0 {
		line, _, _ := strings.Cut(log[at:], "\n")
		log = log[:at+len(line)]
	}
	log = log[max(0, len(log)-16*logBytes):]
	lines := strings.Split(strings.TrimSpace(text.Clean(logNoise().ReplaceAllString(log, ""))), "\n")
	return text.Ends(strings.Join(lines[max(0, len(lines)-logLines):], "\n"), logBytes)
}
