// Package mcp gives agents gatekeeper's tools over the Model Context Protocol.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/brief"
	"gatekeeper/internal/record"
)

type replanRequest struct {
	Reason     string   `json:"reason" jsonschema:"Why the step cannot be done as it is written."`
	Suggestion string   `json:"suggestion,omitempty" jsonschema:"How it could be split or changed."`
	Blockers   []string `json:"blockers,omitempty"`
}

// newServer returns a server whose tool writes an agent's answer to file, which is empty outside a run.
func newServer(version string, role agent.Role, file, deskFile string, servers *brief.Servers) (*sdk.Server, error) {
	server := sdk.NewServer(&sdk.Implementation{Name: "gatekeeper", Version: version}, nil)
	if deskFile != agent.NoDesk {
		if err := addContextTool(server, deskFile, servers); err != nil {
			return nil, err
		}
	}
	if addTool, isAdvisor := answerTools[role]; isAdvisor {
		addTool(server, file)
		return server, nil
	}
	schema, err := jsonschema.For[record.Report](nil)
	if err != nil {
		return nil, err
	}
	for _, status := range agent.ReportStatuses {
		schema.Properties["status"].Enum = append(schema.Properties["status"].Enum, string(status))
	}
	sdk.AddTool(server, &sdk.Tool{
		Name:        "report",
		InputSchema: schema,
		Description: "Tell gatekeeper how your attempt at the step ended. Call it once, when you have finished; a later call replaces an earlier one.",
	}, func(_ context.Context, _ *sdk.CallToolRequest, in record.Report) (*sdk.CallToolResult, any, error) {
		return save(file, "Report", in)
	})
	sdk.AddTool(server, &sdk.Tool{
		Name:        "request_replan",
		Description: "Ask for your step to be split or changed, when it is too large or cannot be done as written. It takes the place of your report; your changes are kept.",
	}, func(_ context.Context, _ *sdk.CallToolRequest, in replanRequest) (*sdk.CallToolResult, any, error) {
		return save(file, "Request", record.Report{
			Status: record.ReportReplan, Summary: in.Reason, Suggestion: in.Suggestion, Blockers: in.Blockers,
		})
	})
	return server, nil
}

func save(file, noun string, answer any) (*sdk.CallToolResult, any, error) {
	if file == "" {
		return nil, nil, errors.New("there is no attempt to report on: this tool works only in an agent that `gatekeeper run` started")
	}
	if err := agent.WriteAnswer(file, answer); err != nil {
		return nil, nil, fmt.Errorf("it was not saved: %w", err)
	}
	return reply(noun + " saved. You can stop now.")
}

func reply(words string) (*sdk.CallToolResult, any, error) {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: words}}}, nil, nil
}

// Serve answers on standard input and output until the client goes away.
func Serve(ctx context.Context, version string) error {
	var servers brief.Servers
	defer servers.Close()
	role := agent.Role(os.Getenv(agent.RoleVariable))
	server, err := newServer(version, role, os.Getenv(agent.ReportVariable), os.Getenv(agent.DeskVariable), &servers)
	if err != nil {
		return err
	}
	return server.Run(ctx, &sdk.StdioTransport{})
}
