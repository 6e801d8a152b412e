package claude

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
	"gatekeeper/internal/text"
)

const classLogin = "authentication_failed"

// conclude adds what the events say to what the process's end says. Success takes exit 0, a
// result, and no error in that result: the CLI exits 0 when it is interrupted, and calls an API
// error a "success".
func (s *stream) conclude(result agent.Result, end proc.Result, stderr string) agent.Result {
	if s.result != nil {
		for _, denial := range s.result.Denials {
			result.Refused = append(result.Refused, s.describe(denial.Name, denial.Input))
		}
	}
	switch {
	case end.Ending != proc.Exited:
	case !s.started && end.ExitCode == 1:
		result.Fault = &record.Fault{
			Kind:    record.FaultSetup,
			Message: "Claude Code refused to start: " + cmp.Or(text.Line(stderr, 500), "it gave no reason"),
			Remedy:  "check agent.args in the config, and update it with `claude update`",
		}
	case s.result == nil:
		result.Failure, result.Output = cmp.Or(result.Failure, "the agent ended without a result"), stderr
	case s.result.IsError:
		message := text.Line(cmp.Or(s.result.Result, strings.Join(s.result.Errors, "; "), s.result.Subtype), 500)
		result.Failure, result.Fault = "the agent stopped with an error: "+message, s.fault(message)
	default:
		result.FinalText = s.result.Result
	}
	return result
}

// fault sorts an error result by the CLI's own error fields. It returns nil for a failure that
// belongs to the attempt, such as running out of turns.
func (s *stream) fault(message string) *record.Fault {
	r := s.result
	switch {
	case r.TerminalReason == "budget_exhausted", r.Subtype == "error_max_budget_usd":
		return &record.Fault{Kind: record.FaultBudget, Message: message}
	case len(r.Errors) > 0 && strings.HasPrefix(r.Errors[0], "Sandbox required"):
		return sandboxFault(message)
	case s.errorClass == classLogin, r.APIStatus == http.StatusUnauthorized, r.APIStatus == http.StatusForbidden:
		return loginFault(message)
	case s.errorClass == "billing_error":
		return &record.Fault{
			Kind:    record.FaultSetup,
			Message: message,
			Remedy:  "add credit to the account, or log in to another with `claude auth login`",
		}
	case s.errorClass == "model_not_found":
		return &record.Fault{Kind: record.FaultSetup, Message: message, Remedy: agent.ModelRemedy}
	case r.APIError == "usage_limit_reached", s.errorClass == "rate_limit" && !s.limitResets.IsZero():
		return &record.Fault{Kind: record.FaultLimit, Message: message, ResetAt: s.limitResets}
	case r.APIStatus == http.StatusBadRequest: // Waiting would not mend it, whatever class the CLI gives it.
		return agent.SortError(r.APIStatus, message, loginFault(message).Remedy, time.Now())
	case r.TerminalReason == "api_error" && s.errorClass != "invalid_request",
		s.errorClass == "rate_limit", s.errorClass == "server_error":
		return &record.Fault{Kind: record.FaultTransient, Message: message}
	}
	return nil
}

func loginFault(message string) *record.Fault {
	return &record.Fault{
		Kind: record.FaultSetup, Message: message, Remedy: "log in with `claude auth login`, or correct ANTHROPIC_API_KEY",
	}
}

const sandboxRemedy = "give Claude Code what its own sandbox needs, or stop requiring that one in its settings"

func sandboxFault(message string) *record.Fault {
	return &record.Fault{Kind: record.FaultSetup, Message: message, Remedy: sandboxRemedy}
}
