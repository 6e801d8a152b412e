// Package forge opens pull requests, through GitHub's CLI.
package forge

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"gatekeeper/internal/proc"
	"gatekeeper/internal/text"
)

// Check says whether a pull request can be opened from this machine.
func Check() error {
	if _, err := proc.Find("gh", ""); err != nil {
		return fmt.Errorf("--pr opens the pull request with GitHub's CLI, but %w; install it and run `gh auth login`", err)
	}
	return nil
}

// PullRequest asks for the pushed branch Head to be merged into Base.
type PullRequest struct {
	Head, Base  string
	Title, Body string
}

// RefusedError has what gh said when it opened nothing.
type RefusedError struct{ Output string }

func (e *RefusedError) Error() string { return e.Output }

var pullRequestURL = regexp.MustCompile(`https?://\S+/pull/\d+`)

// Open opens a pull request for the checkout at dir, or finds the one that is open, and returns its address.
func Open(ctx context.Context, runner proc.Runner, dir string, pr PullRequest) (string, error) {
	output := proc.NewExcerpt(8 << 10)
	end, err := runner.Run(ctx, proc.Spec{
		Argv: []string{"gh", "pr", "create", "--head=" + pr.Head, "--base=" + pr.Base, "--title=" + text.Line(pr.Title, 200), "--body-file=-"},
		Dir:  dir, Stdin: strings.NewReader(pr.Body), Stdout: output, Stderr: output, Timeout: 5 * time.Minute,
	})
	if err != nil {
		return "", err
	}
	if end.Ending == proc.Cancelled {
		return "", context.Cause(ctx)
	}
	// gh also prints the address when it fails because the pull request is already open.
	if url := pullRequestURL.FindString(text.Clean(output.String())); url != "" {
		return url, nil
	}
	return "", &RefusedError{output.String()}
}
