package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
)

type object = map[string]any

const toolPrefix = "mcp__gatekeeper__"

// Turn is one answer of the model. Say, Write, Bash, Report, Tool and Fail suit every agent.
type Turn struct {
	text, tool string
	input      object
	// These are what the answer claims to have read and written, from which the CLI works out the cost.
	inputTokens, outputTokens int
	// pathPattern finds, in the prompt, the path of the file that it writes.
	pathPattern *regexp.Regexp
	// duration is how long the answer takes to arrive, piece by piece.
	duration time.Duration

	status  int
	problem object
	headers map[string]string
}

// Say answers with text, which ends the agent's work.
func Say(text string) Turn { return Turn{text: text} }

// Call answers with a call of any tool.
func Call(tool string, input map[string]any) Turn { return Turn{tool: tool, input: input} }

// Write calls the tool that writes a file.
func Write(path, content string) Turn {
	return Call("Write", object{"file_path": path, "content": content})
}

// WriteNamed writes the file whose path the prompt gives, as the first group of a pattern.
func WriteNamed(pattern, content string) Turn {
	t := Write("", content)
	t.pathPattern = regexp.MustCompile(pattern)
	return t
}

func (t Turn) forPrompt(prompt string) Turn {
	if t.pathPattern == nil {
		return t
	}
	if match := t.pathPattern.FindStringSubmatch(prompt); match != nil {
		t.input = object{"file_path": match[1], "content": t.input["content"]}
	}
	return t
}

// Edit calls the tool that replaces text in a file.
func Edit(path, old, replacement string) Turn {
	return Call("Edit", object{"file_path": path, "old_string": old, "new_string": replacement})
}

// Bash calls the shell tool.
func Bash(command string) Turn { return Call("Bash", object{"command": command}) }

// Report calls gatekeeper's report tool.
func Report(status, summary string) Turn {
	return Tool("report", object{"status": status, "summary": summary})
}

// Fail answers with an API error, however often the agent retries.
func Fail(status int, kind, message string) Turn {
	return Turn{
		status: status, problem: object{"type": "error", "error": object{"type": kind, "code": kind, "message": message}},
	}
}

// RetryAtOnce asks an agent not to pause between its retries of an error.
func (t Turn) RetryAtOnce() Turn {
	t.headers = map[string]string{"retry-after-ms": "1"}
	return t
}

// UsageLimit answers as the service does to a subscriber who has used up their allowance.
func UsageLimit(reset time.Time) Turn {
	t := Fail(http.StatusTooManyRequests, "rate_limit_error", "Rate limited")
	t.headers = map[string]string{
		"anthropic-ratelimit-unified-status":               "rejected",
		"anthropic-ratelimit-unified-reset":                strconv.FormatInt(reset.Unix(), 10),
		"anthropic-ratelimit-unified-representative-claim": "five_hour",
	}
	return t
}

// OnOverage answers as Anthropic does to a subscriber who is past their allowance, and pays for more.
func (t Turn) OnOverage(reset time.Time) Turn {
	t.headers = UsageLimit(reset).headers
	t.headers["anthropic-ratelimit-unified-overage-status"] = "allowed"
	return t
}

// Slowly makes a turn of Say take that long, in which the answer never pauses for long.
func (t Turn) Slowly(duration time.Duration) Turn {
	t.duration = duration
	return t
}

// trickle sends a piece of an answer over and over, for as long as the turn is meant to take.
func (t Turn) trickle(w http.ResponseWriter, piece object) {
	for end := time.Now().Add(t.duration); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
		send(w, piece)
		if http.NewResponseController(w).Flush() != nil {
			return // The agent has gone.
		}
	}
}

// Using makes a turn cost as much as reading that many tokens.
func (t Turn) Using(inputTokens int) Turn {
	t.inputTokens = inputTokens
	return t
}

// Writing makes a turn cost as much as writing that many tokens.
func (t Turn) Writing(outputTokens int) Turn {
	t.outputTokens = outputTokens
	return t
}

// Tool calls one of gatekeeper's own tools.
func Tool(name string, input map[string]any) Turn { return Call(toolPrefix+name, input) }

// as returns a call under the names that another CLI has for Claude Code's tools. Its prefix for
// gatekeeper's tools replaces Claude Code's.
func (t Turn) as(shell, write, prefix string) Turn {
	t.tool = strings.Replace(cmp.Or(map[string]string{"Bash": shell, "Write": write}[t.tool], t.tool), toolPrefix, prefix, 1)
	return t
}

// Shell returns a script that does what the turns would have an agent do, to stand in as a command agent.
func Shell(turns ...Turn) string {
	var script strings.Builder
	for _, t := range turns {
		answer, _ := json.Marshal(t.input)
		switch t.tool {
		case "":
			script.WriteString(shellquote.Join("echo", t.text))
		case "Bash":
			fmt.Fprint(&script, t.input["command"])
		case "Write":
			script.WriteString(shellquote.Join("printf", "%s",
				fmt.Sprint(t.input["content"])) + " > " + shellquote.Join(fmt.Sprint(t.input["file_path"])))
		default:
			script.WriteString(shellquote.Join("printf", "%s", string(answer)) + ` > "$GATEKEEPER_REPORT"`)
		}
		script.WriteString("\n")
	}
	return script.String()
}

func (t Turn) fail(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(t.status)
	_ = json.NewEncoder(w).Encode(t.problem)
}

// Every answer claims to have read and written this much, unless Using or Writing says otherwise.
const (
	InputTokens  = 100
	OutputTokens = 20
)

func (t Turn) read() int { return cmp.Or(t.inputTokens, InputTokens) }

func (t Turn) wrote() int { return cmp.Or(t.outputTokens, OutputTokens) }

func send(w http.ResponseWriter, events ...object) {
	for _, event := range events {
		if kind, named := event["type"]; named {
			_, _ = fmt.Fprintf(w, "event: %s\n", kind)
		}
		data, _ := json.Marshal(event)
		_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
	}
}
