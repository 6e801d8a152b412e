package control

import (
	"context"
	"fmt"
	"math"
	"strings"

	"gatekeeper/internal/memory"
	"gatekeeper/internal/record"
	"gatekeeper/internal/secret"
	"gatekeeper/internal/workspace"
)

// Insights sums up the outcomes of the repository's latest steps.
func (p *Project) Insights(ctx context.Context) ([]memory.Insight, error) {
	outcomes, err := p.Store.Outcomes(ctx, p.clone, memory.Considered)
	return memory.Insights(outcomes), err
}

// Memories returns all of the repository's, the latest first.
func (p *Project) Memories(ctx context.Context) ([]*record.Memory, error) {
	return p.Store.Memories(ctx, p.clone, math.MaxInt32)
}

// SearchMemories ranks them for a text.
func (p *Project) SearchMemories(ctx context.Context, query string, limit int) ([]*record.Memory, error) {
	all, err := p.Memories(ctx)
	return memory.Rank(all, query, limit), err
}

// Remember adds a memory of the user's own, and returns it.
func (p *Project) Remember(ctx context.Context, words string) (added []*record.Memory, err error) {
	if n := len(strings.TrimSpace(words)); n == 0 || n > memory.MaxLength {
		return nil, fmt.Errorf("a memory is a sentence or two, of up to %d characters; put longer guidance in the plan or in CLAUDE.md", memory.MaxLength)
	}
	if p.clone, err = workspace.CloneID(p.Repo, true); err != nil {
		return nil, err
	}
	secret.HideLikely(&words)
	m := memory.New(record.MemoryNote, words)
	return []*record.Memory{&m}, p.Store.AddMemory(ctx, p.clone, m)
}

// Forget removes memories by their ids.
func (p *Project) Forget(ctx context.Context, ids []string) error {
	for _, id := range ids {
		if found, err := p.Store.ForgetMemory(ctx, p.clone, id); err != nil {
			return err
		} else if !found {
			return fmt.Errorf("there is no memory %q; `gatekeeper memory list` shows their ids", id)
		}
	}
	return nil
}
