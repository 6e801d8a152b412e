package mcp

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"gatekeeper/internal/agent"
)

func connect(t *testing.T, role agent.Role, answerFile string) *sdk.ClientSession {
	server, err := newServer("test", role, answerFile, agent.NoDesk, nil)
	if err != nil {
		t.Fatal(err)
	}
	near, far := sdk.NewInMemoryTransports()
	if _, err := server.Connect(t.Context(), far, nil); err != nil {
		t.Fatal(err)
	}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), near, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return session
}

func TestEachRoleHasOnlyItsOwnTools(t *testing.T) {
	for role, want := range map[agent.Role][]string{
		agent.RoleImplement: {"report", "request_replan"}, agent.RoleReview: {"verdict"}, agent.RoleAssess: {"diagnosis"},
		agent.RoleDraft: {"draft"}, agent.RoleExplain: {"explanation"}, agent.RoleReplan: {"replan"},
	} {
		var got []string
		for tool, err := range connect(t, role, "").Tools(t.Context(), nil) {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, tool.Name)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", role, got, want)
		}
	}
}

func TestOnlyAnAnswerThatCanBeUsedIsSaved(t *testing.T) {
	type arguments = map[string]any
	for _, c := range []struct {
		role      agent.Role
		tool      string
		arguments arguments
		// saved is empty for an answer that is refused.
		saved string
	}{
		{agent.RoleImplement, "report", arguments{"status": "done", "summary": "Did it."}, `"summary":"Did it."`},
		{agent.RoleImplement, "report", arguments{"status": "finished", "summary": "Did it."}, ""},
		{agent.RoleImplement, "request_replan", arguments{"reason": "Too big."}, `"status":"replan"`},
		{agent.RoleReview, "verdict", arguments{"verdict": "pass"}, `"verdict":"pass"`},
		{agent.RoleReview, "verdict", arguments{"verdict": "block"}, ""},
	} {
		file := filepath.Join(t.TempDir(), "answer.json")
		result, err := connect(t, c.role, file).CallTool(t.Context(), &sdk.CallToolParams{Name: c.tool, Arguments: c.arguments})
		refused := err != nil || result.IsError
		saved, _ := os.ReadFile(file)
		if refused != (c.saved == "") || refused != (saved == nil) || !strings.Contains(string(saved), c.saved) {
			t.Errorf("%s %v: refused is %t, and it saved %q", c.tool, c.arguments, refused, saved)
		}
	}
}
