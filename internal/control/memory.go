package control

import (
	"context"
	"fmt"
	"math"
	"strings"

	"gatekeeper/internal/config"
	"gatekeeper/internal/memory"
	"gatekeeper/internal/record"
	"gatekeeper/internal/secret"
)

// Memory is what a repository's runs have learned, and what its user has added.
type Memory struct{ *Project }

// Memory returns the repository's.
func (p *Project) Memory() Memory { return Memory{p} }

// Insights sums up the outcomes of the repository's latest steps.
func (m Memory) Insights(ctx context.Context) ([]memory.Insight, error) {
	outcomes, err := m.Store.Outcomes(ctx, m.clone, memory.Considered)
	return memory.Insights(outcomes), err
}

// List returns all of the repository's, the latest first.
func (m Memory) List(ctx context.Context) ([]*record.Memory, error) {
	return m.Store.Memories(ctx, m.clone, math.MaxInt32)
}

// Search ranks them for a text.
func (m Memory) Search(ctx context.Context, query string, limit int) ([]*record.Memory, error) {
	all, err := m.List(ctx)
	if err != nil || len(all) == 0 {
		return nil, err
	}
	settings, err := config.Load(m.Home, m.Repo.Root)
	if err != nil {
		return nil, err
	}
	return memory.Search(m.Home, settings.Index, all, query, limit), nil
}

// Remember adds a memory of the user's own, and returns it.
func (m Memory) Remember(ctx context.Context, words string) (added []*record.Memory, err error) {
	if n := len(strings.TrimSpace(words)); n == 0 || n > memory.MaxLength {
		return nil, fmt.Errorf("a memory is a sentence or two, of up to %d characters; put longer guidance in the plan or in CLAUDE.md", memory.MaxLength)
	}
	if err := m.identifyClone(); err != nil {
		return nil, err
	}
	secret.HideLikely(&words)
	note := memory.New(record.MemoryNote, words)
	return []*record.Memory{&note}, m.Store.AddMemory(ctx, m.clone, note)
}

// Forget removes memories by their ids.
func (m Memory) Forget(ctx context.Context, ids []string) error {
	for _, id := range ids {
		if found, err := m.Store.ForgetMemory(ctx, m.clone, id); err != nil {
			return err
		} else if !found {
			return fmt.Errorf("there is no memory %q; `gatekeeper memory list` shows their ids", id)
		}
	}
	return nil
}
