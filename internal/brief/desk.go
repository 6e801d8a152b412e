package brief

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"gatekeeper/internal/config"
	"gatekeeper/internal/index"
	"gatekeeper/internal/index/tokens"
	"gatekeeper/internal/proc"
	"gatekeeper/internal/record"
	"gatekeeper/internal/symbol"
	"gatekeeper/internal/text"
)

// Desk answers one agent's requests. A run writes it to a file for the MCP server, which is another process.
type Desk struct {
	Source
	// Allowance is the attempt's, in tokens, and Ledger a file with a line for each request. Outside
	// a run there is neither.
	Allowance int    `json:"allowance"`
	Ledger    string `json:"ledger"`
	// Env has the values of ToolVariables in the workspace, since some agents start an MCP server with none.
	Env []string `json:"env,omitempty"`
	// ServerWait is how long a request waits for a language server, or zero for none to be asked.
	ServerWait time.Duration `json:"server_wait,omitempty"`
	// Memories are searched along with the code.
	Memories []*record.Memory `json:"memories,omitempty"`
}

// ToolVariables are those by which toolchains find a project's libraries and their own caches.
var ToolVariables = []string{
	"PATH", "HOME", "XDG_CACHE_HOME", "GOROOT", "GOPATH", "GOMODCACHE", "GOCACHE", "GOFLAGS",
	"CARGO_HOME", "RUSTUP_HOME", "VIRTUAL_ENV", "PYTHONPATH", "POETRY_CACHE_DIR", "POETRY_VIRTUALENVS_PATH",
}

// Equip gives a run's desk what it needs beyond the index. The memories are the latest first.
func (d *Desk) Equip(settings config.Context, env []string, memories []*record.Memory) {
	const mostMemories = 300
	d.Env = env
	if settings.LanguageServers {
		d.ServerWait = settings.ServerWait.Duration
	}
	for _, m := range memories[:min(len(memories), mostMemories)] {
		d.Memories = append(d.Memories, &record.Memory{Kind: m.Kind, Text: m.Text, Step: m.Step})
	}
}

// Needs returns what the MCP server must reach from inside the sandbox, beside the attempt's own folder.
func (d Desk) Needs() proc.Needs {
	return proc.Needs{Folders: []string{index.Folder(d.Home, d.SharedWith)}, Read: []string{d.Home.ModelFile()}}
}

// Entry is a line of a ledger.
type Entry struct {
	Request
	Tokens int    `json:"tokens"`
	Error  string `json:"error,omitempty"`
}

// String words an entry for a person.
func (e Entry) String() string {
	line := fmt.Sprintf("%s %s", e.Type, text.Line(strings.Join(append([]string{e.Query}, e.Files...), " "), 200))
	if e.Reason != "" {
		line += ", for: " + text.Line(e.Reason, 200)
	}
	if e.Error != "" {
		return line + " (" + text.Line(e.Error, 200) + ")"
	}
	return line + " (" + text.Count(e.Tokens, "token") + ")"
}

// ReadLedger returns the whole entries of a ledger from an offset on, and the offset after them.
func ReadLedger(file string, offset int) (entries []Entry, next int) {
	const most = 4 << 20
	if info, _ := os.Lstat(file); info == nil || !info.Mode().IsRegular() || info.Size() <= int64(offset) ||
		info.Size() > most {
		return nil, offset
	}
	data, _ := os.ReadFile(file)
	for line := range strings.Lines(string(data[min(offset, len(data)):])) {
		if !strings.HasSuffix(line, "\n") {
			break
		}
		var e Entry
		if offset += len(line); json.Unmarshal([]byte(line), &e) == nil {
			entries = append(entries, e)
		}
	}
	return entries, offset
}

// Serve answers a request from the files as they are now. Calls must not overlap.
func (d Desk) Serve(ctx context.Context, servers *Servers, r Request) (string, error) {
	limit := DefaultAnswerTokens
	if r.MaxTokens > 0 {
		limit = min(r.MaxTokens, 100_000)
	}
	if d.Ledger == "" {
		return d.answer(ctx, servers, r, limit)
	}
	left := d.Allowance
	earlier, _ := ReadLedger(d.Ledger, 0)
	for _, e := range earlier {
		left -= e.Tokens
	}
	answer, err := "", errors.New("this attempt's allowance for requests is used up, so read the files yourself")
	if left >= minAnswerTokens {
		answer, err = d.answer(ctx, servers, r, min(limit, left))
	}
	entry := Entry{Request: r, Tokens: tokens.Count(answer)}
	entry.Query, entry.Reason, entry.Files = text.Truncate(r.Query, 400), text.Truncate(r.Reason,
		400), r.Files[:min(len(r.Files), 10)]
	balance := fmt.Sprintf("%d of this attempt's %d tokens for requests are left", left-entry.Tokens, d.Allowance)
	if err != nil {
		entry.Error, err = text.Truncate(err.Error(), 400), fmt.Errorf("%w\n(%s)", err, balance)
	}
	return answer + "\n\n(" + balance + ")", errors.Join(err, d.record(entry))
}

const minAnswerTokens = 30

func (d Desk) answer(ctx context.Context, servers *Servers, r Request, limit int) (string, error) {
	code, err := d.Open(ctx)
	if err != nil {
		return "", fmt.Errorf("the index cannot be used: %w", err)
	}
	defer code.Close()
	asked, err := servers.of(d, code.Root)
	if err != nil {
		return "", err
	}
	return clerk{Code: code, desk: d, finder: symbol.NewFinder(code.Index, asked, code.Hidden)}.answer(ctx, r, limit)
}

func (d Desk) record(e Entry) error {
	file, err := os.OpenFile(d.Ledger, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(e), file.Close())
}
