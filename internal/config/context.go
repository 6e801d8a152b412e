package config

import (
	"errors"
	"fmt"
	"time"
)

// Context is the [context] table. Sizes are in tokens.
type Context struct {
	Enabled         bool     `toml:"enabled"`          // Gives briefs and tools code from the index.
	Budget          int      `toml:"budget"`           // For a brief and the answer to it; at least 1,000.
	MapTokens       int      `toml:"map_tokens"`       // For the outlines of the related files.
	DocsTokens      int      `toml:"docs_tokens"`      // For the codebase documents.
	RelatedFiles    int      `toml:"related_files"`    // Files with an outline.
	Memories        int      `toml:"memories"`         // Memories in a brief.
	RequestTokens   int      `toml:"request_tokens"`   // For one attempt's requests.
	Wait            Duration `toml:"wait"`             // For the index to catch up.
	LanguageServers bool     `toml:"language_servers"` // Asks the installed language servers about symbols.
	ServerWait      Duration `toml:"server_wait"`      // For a language server's answer, before the index gives one.
}

var defaultContext = Context{
	Enabled: true, Budget: 150_000, MapTokens: 1200, DocsTokens: 3000, RelatedFiles: 10,
	Memories: 5, RequestTokens: 50_000, Wait: Duration{30 * time.Second},
	LanguageServers: true, ServerWait: Duration{10 * time.Second},
}

func (c Context) validate() error {
	if c.Budget < 1000 {
		return fmt.Errorf("context.budget is %d; give at least 1000 tokens", c.Budget)
	}
	if min(c.MapTokens, c.DocsTokens, c.RelatedFiles, c.Memories, c.RequestTokens) < 0 {
		return errors.New("no number under [context] can be negative; 0 leaves that part out")
	}
	return nil
}
