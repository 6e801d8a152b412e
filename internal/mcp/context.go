package mcp

import (
	"context"
	"fmt"
	"os"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"gatekeeper/internal/agent"
	"gatekeeper/internal/brief"
	"gatekeeper/internal/config"
)

// addContextTool adds request_context, at the desk in a run's file or else for the current folder.
func addContextTool(server *sdk.Server, deskFile string, servers *brief.Servers) error {
	schema, err := jsonschema.For[brief.Request](nil)
	if err != nil {
		return err
	}
	for _, kind := range brief.RequestTypes {
		schema.Properties["request_type"].Enum = append(schema.Properties["request_type"].Enum, kind)
	}
	var oneAtATime sync.Mutex
	sdk.AddTool(server, &sdk.Tool{
		Name:        "request_context",
		InputSchema: schema,
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true},
		Description: "Look up the project's code, with your edits so far: files, declarations, their usages, or a ranked search. " +
			"It also has the docs of the project's libraries, at the versions that are installed.",
	}, func(ctx context.Context, _ *sdk.CallToolRequest, request brief.Request) (*sdk.CallToolResult, any, error) {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		desk, err := findDesk(deskFile)
		if err != nil {
			return nil, nil, err
		}
		answer, err := desk.Serve(ctx, servers, request)
		if err != nil {
			return nil, nil, err
		}
		return reply(answer)
	})
	return nil
}

func findDesk(file string) (desk brief.Desk, err error) {
	if file != "" {
		if found, _ := agent.ReadAnswer(file, &desk); !found {
			return desk, fmt.Errorf("the run's settings for requests, in %s, cannot be read; read the files yourself", file)
		}
		return desk, nil
	}
	if desk.Home, err = config.FindHome(); err != nil {
		return desk, err
	}
	desk.Dir, err = os.Getwd()
	return desk, err
}
