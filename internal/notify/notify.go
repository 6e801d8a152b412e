// Package notify tells a person that a run has stopped, through shoutrrr URLs or a command.
package notify

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/nicholas-fedor/shoutrrr"
	"github.com/nicholas-fedor/shoutrrr/pkg/types"

	"gatekeeper/internal/config"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/text"
)

const commandTimeout = 30 * time.Second

// Message is one notification.
type Message struct {
	Title, Body string
	// RunID, Plan and State reach a command as environment variables.
	RunID, Plan, State string
}

// Send delivers a message everywhere that the settings name, and returns what failed. A command
// runs in dir.
func Send(ctx context.Context, settings config.Notify, dir string, m Message) []error {
	var failures []error
	for _, address := range settings.URLs {
		if err := sendTo(address, m); err != nil {
			failures = append(failures, redact(address, err))
		}
	}
	if len(settings.Command) > 0 {
		if err := runCommand(ctx, settings.Command, dir, m); err != nil {
			failures = append(failures, fmt.Errorf("notify.command: %w", err))
		}
	}
	return failures
}

// Check says whether the settings can be used, without sending anything.
func Check(settings config.Notify, dir string) error {
	for _, address := range settings.URLs {
		if _, err := shoutrrr.CreateSender(address); err != nil {
			return redact(address, err)
		}
	}
	if len(settings.Command) > 0 {
		if _, err := proc.Find(settings.Command[0], dir); err != nil {
			return fmt.Errorf("notify.command: %w", err)
		}
	}
	return nil
}

func sendTo(address string, m Message) error {
	sender, err := shoutrrr.CreateSender(address)
	if err != nil {
		return err
	}
	// Not every service takes a title as a parameter, so it leads the text.
	return errors.Join(sender.Send(m.Title+"\n"+m.Body, &types.Params{})...)
}

var (
	anyURL  = regexp.MustCompile(`\w+://\S+`)
	urlPart = regexp.MustCompile(`[^/:@?&=]{8,}`)
)

// redact words a failure without the URL, which usually holds a token.
func redact(address string, err error) error {
	service := "a URL in notify.urls"
	if parsed, parseErr := url.Parse(address); parseErr == nil && parsed.Scheme != "" {
		service = "the " + parsed.Scheme + " URL in notify.urls"
	}
	message := anyURL.ReplaceAllString(strings.ReplaceAll(err.Error(), address, "…"), "…")
	_, rest, _ := strings.Cut(address, "://")
	for _, part := range urlPart.FindAllString(rest, -1) {
		message = strings.ReplaceAll(message, part, "…")
	}
	return fmt.Errorf("%s: %s", service, text.Line(message, 300))
}

func runCommand(ctx context.Context, argv []string, dir string, m Message) error {
	output := proc.NewExcerpt(2 << 10)
	end, err := proc.Run(ctx, proc.Spec{
		Argv: argv, Dir: dir, Stdin: strings.NewReader(m.Title + "\n" + m.Body + "\n"),
		Env:    []string{"GATEKEEPER_RUN=" + m.RunID, "GATEKEEPER_PLAN=" + m.Plan, "GATEKEEPER_STATE=" + m.State},
		Stdout: output, Stderr: output, Timeout: commandTimeout,
	})
	switch {
	case err != nil:
		return err
	case end.Ending == proc.TimedOut:
		return fmt.Errorf("timed out after %s", commandTimeout)
	case !end.OK():
		return fmt.Errorf("exited with code %d: %s", end.ExitCode, text.Line(output.String(), 300))
	}
	return nil
}
