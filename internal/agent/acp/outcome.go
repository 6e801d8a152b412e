package acp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

// codeLogin is the protocol's error code for "authentication required".
const codeLogin = -32000

var errNoModels = errors.New("it offers no choice of model")

// modelError means that an agent would not take the model that the settings name.
type modelError struct {
	model string
	cause error
}

func (e *modelError) Error() string { return e.cause.Error() }

func (e *modelError) Unwrap() error { return e.cause }

// isHangUp tells the errors that the SDK makes up for an agent that has gone from the agent's own.
func isHangUp(err error) bool {
	failure, ok := errors.AsType[*sdk.RequestError](err)
	if !ok {
		return false
	}
	var data struct{ Error string }
	_ = json.Unmarshal(failure.Data, &data)
	return failure.Code == sdk.NewRequestCancelled(nil).Code || strings.HasPrefix(data.Error, "peer disconnected") ||
		data.Error == io.ErrClosedPipe.Error()
}

// conclude says how an attempt ended. Success takes an answer to the prompt that ends the turn.
func (s *session) conclude(end ending) agent.Result {
	result := agent.Ended(s.settings, end.process)
	s.mu.Lock()
	defer s.mu.Unlock()
	result.Refused = s.refused
	switch {
	case result.Interrupted:
	case end.hungUp && !s.prompted:
		why := cmp.Or(text.Line(end.stderr, 500), "it did not answer in the Agent Client Protocol")
		result.Fault = s.startFault(why)
	case end.process.Ending != proc.Exited:
	case end.hungUp:
		result.Failure, result.Output = cmp.Or(result.Failure, "the agent ended without a result"), end.stderr
	case end.err != nil:
		code, message := explain(end.err)
		result.Failure, result.Fault = "the agent stopped with an error: "+message, s.fault(end.err, code, message)
	case s.prompted && s.answer.StopReason != sdk.StopReasonEndTurn:
		result.Failure = fmt.Sprintf("the agent stopped before it had finished (%s)",
			text.Line(string(s.answer.StopReason), 40))
	default:
		result.FinalText = s.finalText
	}
	return result
}

// explain returns an error's code, which for some agents is the service's HTTP status, and its text.
func explain(err error) (code int, message string) {
	failure, ok := errors.AsType[*sdk.RequestError](err)
	if !ok {
		return 0, err.Error()
	}
	var data struct{ Details, Message, Error string }
	agent.DecodeEvent(failure.Data, &data)
	message = failure.Message
	if detail := cmp.Or(data.Details, data.Message, data.Error); !strings.Contains(message, detail) {
		message += ": " + detail
	}
	return failure.Code, text.Line(message, 500)
}

func (s *session) fault(err error, code int, message string) *record.Fault {
	if refused, ok := errors.AsType[*modelError](err); ok {
		fault := &record.Fault{
			Kind:    record.FaultSetup,
			Message: fmt.Sprintf("%s cannot use the model %q: %s", s.preset.name, refused.model, message),
			Remedy:  agent.ModelRemedy,
		}
		if errors.Is(err, errNoModels) {
			fault.Remedy = "leave the model out, and choose it in the agent's own settings or with agent.args"
		}
		return fault
	}
	if code == codeLogin {
		return &record.Fault{Kind: record.FaultSetup, Message: message, Remedy: s.preset.login}
	}
	fault := agent.SortError(max(code, 0), message, s.preset.login, time.Now())
	if fault == nil && !s.prompted {
		return s.startFault(message)
	}
	return fault
}

func (s *session) startFault(why string) *record.Fault {
	return &record.Fault{
		Kind:    record.FaultSetup,
		Message: s.preset.name + " refused to start: " + why,
		Remedy:  "check agent.command and agent.args in the config, and update the agent",
	}
}
