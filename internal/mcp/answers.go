package mcp

import (
	"context"
	"fmt"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"gatekeeper/internal/advisor"
	"gatekeeper/internal/agent"
)

// answerTools give each read-only role the tool through which it answers.
var answerTools = map[agent.Role]func(server *sdk.Server, file string){
	agent.RoleReview: answerTool[advisor.Verdict]("verdict", "Give gatekeeper your verdict on the step."),
	agent.RoleAssess: answerTool[advisor.Diagnosis]("diagnosis",
		"Tell gatekeeper why the step is not passing, and how to go on."),
	agent.RoleDraft: answerTool[advisor.DraftAnswer]("draft",
		"Give gatekeeper your questions for the user, or your plan."),
	agent.RoleExplain: answerTool[advisor.Explanation]("explanation", "Give gatekeeper your explanation of the document."),
	agent.RoleReplan:  answerTool[advisor.Proposal]("replan", "Tell gatekeeper what should become of the step."),
}

// answerTool refuses an answer that cannot be used, so that the agent can put it right at once.
func answerTool[T interface{ Check() error }](name, description string) func(*sdk.Server, string) {
	return func(server *sdk.Server, file string) {
		sdk.AddTool(server, &sdk.Tool{Name: name, Description: description + " Call it once, when you have finished."},
			func(_ context.Context, _ *sdk.CallToolRequest, answer T) (*sdk.CallToolResult, any, error) {
				if err := answer.Check(); err != nil {
					return nil, nil, fmt.Errorf("the answer was not saved: %w", err)
				}
				return save(file, "Answer", answer)
			})
	}
}
