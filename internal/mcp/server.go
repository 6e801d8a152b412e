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
	"gatekeeper/internal/record"
)

type reportInput struct {
	Status       record.ReportStatus  `json:"status" jsonschema:"done: you made the changes. unchanged: none were needed. manual: a person must do or check something. blocked: you need a person's answer. replan: the plan itself must change. red-first: you added tests that are meant to fail for now."`
	Summary      string               `json:"summary" jsonschema:"A few sentences on what you did and where, for the commit message and for later steps."`
	Subject      string               `json:"subject,omitempty" jsonschema:"The first line of the commit message, if the step's title will not do."`
	Question     string               `json:"question,omitempty" jsonschema:"With status blocked: what you need a person to answer."`
	RemovedTests []record.RemovedTest `json:"removed_tests,omitempty" jsonschema:"Each test that you removed or skipped because the step calls for it."`
}

// NewServer returns a server whose tool writes an agent's answer to file, which is empty outside a run.
func NewServer(version string, role agent.Role, file string) (*sdk.Server, error) {
	server := sdk.NewServer(&sdk.Implementation{Name: "gatekeeper", Version: version}, nil)
	if addTool, isAdvisor := answerTools[role]; isAdvisor {
		addTool(server, file)
		return server, nil
	}
	schema, err := jsonschema.For[reportInput](nil)
	if err != nil {
		return nil, err
	}
	for _, status := range agent.ReportStatuses {
		schema.Properties["status"].Enum = append(schema.Properties["status"].Enum, string(status))
	}
	sdk.AddTool(server, &sdk.Tool{
		Name: "report", InputSchema: schema,
		Description: "Tell gatekeeper how your attempt at the step ended. Call it once, when you have finished; a later call replaces an earlier one.",
	}, func(_ context.Context, _ *sdk.CallToolRequest, in reportInput) (*sdk.CallToolResult, any, error) {
		return save(file, "Report", record.Report(in))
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
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: noun + " saved. You can stop now."}}}, nil, nil
}

// Serve answers on standard input and output until the client goes away.
func Serve(ctx context.Context, version string) error {
	server, err := NewServer(version, agent.Role(os.Getenv(agent.RoleVariable)), os.Getenv(agent.ReportVariable))
	if err != nil {
		return err
	}
	return server.Run(ctx, &sdk.StdioTransport{})
}
