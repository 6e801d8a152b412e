package forge

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/textproto"
	"slices"
	"strconv"
	"strings"
	"time"

	"gatekeeper/internal/proc"
	"gatekeeper/internal/text"
)

// RefusedError has what a forge, or its program, said when it would not do something.
type RefusedError struct {
	// Status is the answer's, or zero if there was none.
	Status int
	Output string
}

func (e *RefusedError) Error() string { return e.Output }

// BusyError means that the forge is out of reach, or has limited the rate of requests. A request that
// changes something may have been carried out all the same.
type BusyError struct {
	Reason string
	// Until is when the forge says to try again, if it does.
	Until time.Time
}

func (e *BusyError) Error() string { return e.Reason }

func wasRefusedWith(err error, statuses ...int) bool {
	refused, ok := errors.AsType[*RefusedError](err)
	return ok && slices.Contains(statuses, refused.Status)
}

// api makes requests through `gh api` or `glab api`, which take the same flags.
type api struct {
	Shell
	program string
	env     []string
}

const (
	requestTimeout = 2 * time.Minute
	// maxAnswer is more than any page of JSON. Of a longer log, both ends are kept.
	maxAnswer = 32 << 20
	// maxPages keeps a forge that always has a next page from being read for ever.
	maxPages = 100
)

type response struct {
	status int
	header http.Header
	body   string
}

// request returns a successful answer. If input is not nil, it is sent as JSON.
func (a api) request(ctx context.Context, method, path string, input any) (response, error) {
	out, complaint := proc.NewExcerpt(maxAnswer), proc.NewExcerpt(4<<10)
	spec := proc.Spec{
		Argv: []string{a.program, "api", "--include", "--method", method, path},
		Dir:  a.Dir, Env: a.env, Stdout: out, Stderr: complaint, Timeout: requestTimeout,
	}
	if input != nil {
		data, err := json.Marshal(input)
		if err != nil {
			return response{}, err
		}
		spec.Argv = append(spec.Argv, "--header", "Content-Type: application/json", "--input", "-")
		spec.Stdin = bytes.NewReader(data)
	}
	end, err := a.Runner.Run(ctx, spec)
	if err != nil {
		return response{}, err
	}
	if end.Ending == proc.Cancelled {
		return response{}, context.Cause(ctx)
	}
	r := parseResponse(out.String())
	said := a.program + ": " + strings.TrimPrefix(text.Line(complaint.String(), 400), a.program+": ")
	return r, r.failure(end, said)
}

// exitNeedsLogin is gh's exit code if it has no token.
const exitNeedsLogin = 4

func (r response) failure(end proc.Result, said string) error {
	limited := r.status == http.StatusTooManyRequests || r.header.Get("Retry-After") != "" ||
		r.header.Get("X-Ratelimit-Remaining") == "0" || strings.Contains(strings.ToLower(said), "rate limit")
	switch {
	case end.OK() && r.status/100 == 2:
		return nil
	case limited:
		return &BusyError{Reason: said, Until: r.retryAt()}
	case end.ExitCode == exitNeedsLogin:
		return &RefusedError{Output: said}
	case r.status == 0, r.status >= http.StatusInternalServerError, end.Ending != proc.Exited:
		return &BusyError{Reason: said}
	}
	return &RefusedError{Status: r.status, Output: said}
}

// retryAt is when a limit on the rate lifts. Where the forge does not say, GitHub asks for a minute's wait.
func (r response) retryAt() time.Time {
	if seconds, err := strconv.Atoi(r.header.Get("Retry-After")); err == nil {
		return time.Now().Add(time.Duration(seconds) * time.Second)
	}
	for _, prefix := range []string{"X-Ratelimit-", "Ratelimit-"} {
		reset, err := strconv.ParseInt(r.header.Get(prefix+"Reset"), 10, 64)
		if err == nil && r.header.Get(prefix+"Remaining") == "0" {
			return time.Unix(reset+1, 0)
		}
	}
	return time.Now().Add(time.Minute)
}

// parseResponse reads what --include prints. The body has been decoded, so the headers do not say how long it is.
func parseResponse(output string) (r response) {
	reader := bufio.NewReader(strings.NewReader(output))
	lines := textproto.NewReader(reader)
	first, _ := lines.ReadLine()
	if _, err := fmt.Sscanf(first, "HTTP/%s %d", new(string), &r.status); err != nil {
		return response{}
	}
	header, _ := lines.ReadMIMEHeader() // The status says enough of an answer that is cut short.
	var body strings.Builder
	_, _ = reader.WriteTo(&body)
	r.header, r.body = http.Header(header), body.String()
	return r
}

// call is request for an answer in JSON.
func call[T any](ctx context.Context, a api, method, path string, input any) (answer T, err error) {
	r, err := a.request(ctx, method, path, input)
	if err != nil {
		return answer, err
	}
	return decode[T](r)
}

func decode[T any](r response) (answer T, err error) {
	if err := json.Unmarshal([]byte(r.body), &answer); err != nil {
		// A proxy's page, or an answer that was cut short.
		return answer, &BusyError{Reason: "the forge's answer cannot be read: " + err.Error()}
	}
	return answer, nil
}

var errTooManyPages = &RefusedError{Output: fmt.Sprintf("the pull request has a list of more than %d pages", maxPages)}

// pages returns every page of a list.
func pages[T any](ctx context.Context, a api, path string) (all []T, err error) {
	for n := 1; n <= maxPages; n++ {
		r, err := a.request(ctx, http.MethodGet, fmt.Sprintf("%s?per_page=100&page=%d", path, n), nil)
		if err != nil {
			return nil, err
		}
		page, err := decode[T](r)
		if err != nil {
			return nil, err
		}
		all = append(all, page)
		if !strings.Contains(r.header.Get("Link"), `rel="next"`) && r.header.Get("X-Next-Page") == "" {
			return all, nil
		}
	}
	return nil, errTooManyPages
}
