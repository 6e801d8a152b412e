package advisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
	"gatekeeper/internal/workspace"
)

// Inquiry is a question for a read-only agent, and the way to put it.
type Inquiry struct {
	// Tries is how often the agent is asked before its answers are given up on.
	Tries int
	// Prompt is given why the last answer could not be used, if there was one.
	Prompt func(complaint string) (string, error)
	// Call runs the agent once, and says where its answer is. Try counts from 1.
	Call func(ctx context.Context, prompt string, try int) (result agent.Result, answerFile string, err error)
	// Read takes an answer, or says why it cannot be used.
	Read func(answerFile string) error

	// Workspace, if set, is put back as it was after each call.
	Workspace *workspace.Workspace
	// Wrote, if set, is first told of the files that the agent changed there.
	Wrote func(paths []string) error
	// GiveUpOnFailure does not ask again of an agent that crashed or timed out.
	GiveUpOnFailure bool
}

// FaultError means that the agent could not work.
type FaultError struct{ Fault *record.Fault }

func (e *FaultError) Error() string {
	return fmt.Sprintf("the agent cannot work: %s; %s", e.Fault.Message, cmp.Or(e.Fault.Remedy, "try again later"))
}

// UnusableError means that the agent worked, and gave no answer that could be used.
type UnusableError struct {
	Tries int
	// Complaint says what was wrong with the last.
	Complaint string
}

func (e *UnusableError) Error() string {
	if e.Tries == 1 {
		return e.Complaint
	}
	return fmt.Sprintf("the agent gave no usable answer in %d tries, the last because %s", e.Tries, e.Complaint)
}

// Ask puts a question until Read takes an answer. If ctx ends first, it returns the cause.
func Ask(ctx context.Context, q Inquiry) error {
	complaint := ""
	for try := 1; try <= q.Tries; try++ {
		prompt, err := q.Prompt(complaint)
		if err != nil {
			return err
		}
		if q.Workspace != nil {
			if err := q.Workspace.Git.Stage(); err != nil {
				return err
			}
		}
		result, answerFile, err := q.Call(ctx, prompt, try)
		if err != nil {
			return err
		}
		rewritten, err := q.undoWrites(context.WithoutCancel(ctx))
		switch {
		case err != nil:
			return err
		case result.Interrupted:
			return cmp.Or(context.Cause(ctx), context.Canceled)
		case result.Fault != nil:
			return &FaultError{result.Fault}
		case result.Failure != "" && q.GiveUpOnFailure:
			return errors.New(result.Failure)
		case result.Failure != "":
			complaint = result.Failure
		case len(rewritten) > 0:
			// Its answer is about files that are not the ones in question.
			complaint = "the agent, which may only read, changed " + text.Paths(rewritten)
		default:
			unusable := q.Read(answerFile)
			if unusable == nil {
				return nil
			}
			complaint = unusable.Error()
		}
	}
	return &UnusableError{Tries: q.Tries, Complaint: complaint}
}

// undoWrites puts the workspace back as the agent found it, and returns the tracked files that it had changed.
func (q Inquiry) undoWrites(ctx context.Context) ([]string, error) {
	if q.Workspace == nil {
		return nil, nil
	}
	changes, err := q.Workspace.Look(ctx)
	if err != nil {
		return nil, err
	}
	if paths := changes.Paths(); len(paths) > 0 && q.Wrote != nil {
		if err := q.Wrote(paths); err != nil {
			return nil, err
		}
	}
	return changes.Tracked, q.Workspace.Switch(ctx, q.Workspace.Tree())
}
