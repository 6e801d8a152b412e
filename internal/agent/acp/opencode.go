package acp

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/record"
)

// opencodeServersOff returns the variable that turns off the MCP servers in opencode's own config.
// That has no setting for all of them at once, so opencode is asked for their names.
func opencodeServersOff(ctx context.Context, s *session) launch {
	var own struct{ MCP map[string]struct{} }
	s.task.AskForServers(ctx, agent.Argv(s.settings, s.preset.program, "debug", "config"), &own)
	if len(own.MCP) == 0 {
		return launch{}
	}
	off := map[string]any{}
	for name := range own.MCP {
		off[name] = map[string]bool{"enabled": false}
	}
	const variable = "OPENCODE_CONFIG_CONTENT"
	return launch{env: []string{variable + "=" + withLastField(os.Getenv(variable), "mcp", off)}}
}

// withLastField adds a field to a JSON object that may have comments and a last comma. Of two
// fields with one name, opencode reads the last.
func withLastField(object, name string, value any) string {
	encoded, _ := json.Marshal(value)
	open := strings.TrimRight(object[:max(0, strings.LastIndex(object, "}"))], ", \t\r\n")
	if open == "" || open == "{" {
		return fmt.Sprintf("{%q:%s}", name, encoded)
	}
	return fmt.Sprintf("%s\n,%q:%s}", open, name, encoded)
}

// opencodeAPI is the HTTP server that opencode runs on loopback beside the protocol. Through the
// protocol it gives its cost only when it has finished, and the tokens of its last response only.
type opencodeAPI struct {
	address, user, password string
}

// newOpencodeAPI chooses a free port, and a password that keeps other programs out.
func newOpencodeAPI() (*opencodeAPI, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("find a port for opencode: %w", err)
	}
	user := cmp.Or(os.Getenv("OPENCODE_SERVER_USERNAME"), "opencode")
	return &opencodeAPI{address: listener.Addr().String(), user: user, password: rand.Text()}, listener.Close()
}

// addTo makes opencode serve it.
func (api *opencodeAPI) addTo(start *launch) {
	host, port, _ := net.SplitHostPort(api.address)
	start.args = append(start.args, "--hostname", host, "--port", port)
	start.env = append(start.env, "OPENCODE_SERVER_PASSWORD="+api.password)
}

type opencodeSession struct {
	ID     string
	Cost   float64
	Tokens struct {
		Input, Output, Reasoning int64
		Cache                    struct{ Read, Write int64 }
	}
}

// usage returns what a session and its subagents have used.
func (api *opencodeAPI) usage(ctx context.Context, id string) (record.Usage, error) {
	path := "/session/" + url.PathEscape(id)
	var own opencodeSession
	if err := api.get(ctx, path, &own); err != nil {
		return record.Usage{}, err
	}
	total := record.Usage{
		InputTokens: own.Tokens.Input, OutputTokens: own.Tokens.Output + own.Tokens.Reasoning,
		CacheReadTokens: own.Tokens.Cache.Read, CacheWriteTokens: own.Tokens.Cache.Write,
	}
	if own.Cost > 0 { // It says that a model with no price costs nothing.
		total.CostUSD = &own.Cost
	}
	var children []opencodeSession
	if err := api.get(ctx, path+"/children", &children); err != nil {
		return record.Usage{}, err
	}
	for _, child := range children {
		used, err := api.usage(ctx, child.ID)
		if err != nil {
			return record.Usage{}, err
		}
		total = total.Plus(used)
	}
	return total, nil
}

// direct goes through no proxy.
var direct = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 5 * time.Second}

func (api *opencodeAPI) get(ctx context.Context, path string, answer any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+api.address+path, nil)
	if err != nil {
		return err
	}
	request.SetBasicAuth(api.user, api.password)
	response, err := direct.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("opencode answered %s", response.Status)
	}
	return json.NewDecoder(response.Body).Decode(answer)
}
