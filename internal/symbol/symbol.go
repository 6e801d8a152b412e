// Package symbol answers questions about a name, from a language server where there is one and from
// the index otherwise. It also searches the files' text, so that no call is left out unseen.
package symbol

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gatekeeper/internal/index"
	"gatekeeper/internal/index/syntax"
	"gatekeeper/internal/lsp"
	"gatekeeper/internal/text"
)

// The sources of an answer, besides a server's name.
const (
	FromIndex = "index"
	FromText  = "text"
)

// mostAsked bounds the work for a name, such as String, that hundreds of types declare.
const mostAsked = 20

// Finder answers one question about a tree.
type Finder struct {
	ix      *index.Index
	servers Servers
	hidden  func(path string) bool
	// deadline is when the question stops waiting for servers.
	deadline time.Time
	// These are by name.
	mentions     map[string][]index.Mention
	declarations map[string]map[lsp.Place]bool
}

// NewFinder returns a finder that shows nothing of the files that hidden, which may be nil, reports.
func NewFinder(ix *index.Index, servers Servers, hidden func(path string) bool) *Finder {
	if hidden == nil {
		hidden = func(string) bool { return false }
	}
	return &Finder{
		ix: ix, servers: servers, hidden: hidden,
		mentions: map[string][]index.Mention{}, declarations: map[string]map[lsp.Place]bool{},
	}
}

// Origin says where an answer came from.
type Origin struct {
	// Source is a server's name, or FromIndex.
	Source string `json:"source"`
	// Fallback says why a server did not answer.
	Fallback string `json:"fallback,omitempty"`
}

// Provenance says it in a sentence.
func (o Origin) Provenance() string {
	switch {
	case o.Source != FromIndex:
		return "From " + o.Source + "."
	case o.Fallback != "":
		return "From the index, since " + strings.TrimSuffix(o.Fallback, ".") + "."
	}
	return "From the index."
}

// Found is a declaration, with what is known of it.
type Found struct {
	index.Symbol
	Origin
	// Type is the declaration as a server sees it, with what it has inferred.
	Type string `json:"type,omitempty"`
	// Usages is nil if they were not asked for.
	Usages []index.Usage `json:"usages,omitzero"`
}

// AddsType reports whether the server's type says more than the signature as it is written.
func (f Found) AddsType() bool {
	bare := func(s string) string { return strings.Join(strings.Fields(s), "") }
	return !strings.Contains(bare(f.Signature), bare(strings.TrimPrefix(f.Type, "(function) ")))
}

// Describe returns what is known of some declarations. Their usages are listed if asked for.
func (f *Finder) Describe(ctx context.Context, symbols []index.Symbol, withUsages bool) []Found {
	var all []Found
	for i, s := range symbols {
		found := Found{Symbol: s, Origin: Origin{Source: FromIndex}}
		var reply lsp.Reply
		if i < mostAsked {
			reply, found.Origin = f.ask(ctx, lsp.Place{Path: s.Path, Line: s.Line, Column: s.Column}, s.Name, true)
			found.Type = reply.Type
		}
		if i < mostAsked || withUsages {
			found.Usages = f.usages(s, reply)
			found.References = len(found.Usages)
		}
		if !withUsages {
			found.Usages = nil
		}
		all = append(all, found)
	}
	return all
}

func (f *Finder) ask(ctx context.Context, at lsp.Place, name string, references bool) (lsp.Reply, Origin) {
	if f.servers.Pool == nil {
		return lsp.Reply{}, Origin{Source: FromIndex}
	}
	question := lsp.Question{At: at, Versions: f.ix.Versions(), References: references}
	for _, m := range f.mentionsOf(name) {
		if m.Skip == "" && references {
			question.Mentions = append(question.Mentions, m.Path)
		}
	}
	question.Mentions = slices.Compact(question.Mentions)
	if f.deadline.IsZero() {
		f.deadline = time.Now().Add(f.servers.Wait)
	}
	ctx, cancel := context.WithDeadline(ctx, f.deadline)
	defer cancel()
	reply, err := f.servers.Pool.Ask(ctx, question)
	switch {
	case errors.Is(err, lsp.ErrNoServer):
		return reply, Origin{Source: FromIndex}
	case err != nil:
		return reply, Origin{Source: FromIndex, Fallback: err.Error()}
	}
	return reply, Origin{Source: reply.Server}
}

func (f *Finder) mentionsOf(name string) []index.Mention {
	if _, known := f.mentions[name]; !known {
		f.mentions[name] = slices.DeleteFunc(f.ix.Mentions(name), func(m index.Mention) bool { return f.hidden(m.Path) })
	}
	return f.mentions[name]
}

// placed matches PATH:NAME:LINE.
var placed = regexp.MustCompile(`^([^:]+):(.+):(\d+)$`)

// Named returns the declarations of a name, the most important first. PATH:NAME:LINE may also be a place
// where the name is used, and then leads to its definition. The error says that this lies outside the tree.
func (f *Finder) Named(ctx context.Context, query string) ([]index.Symbol, error) {
	symbols := f.declared(query)
	parts := placed.FindStringSubmatch(query)
	if len(symbols) > 0 || parts == nil {
		return symbols, nil
	}
	path, name := parts[1], syntax.LastName(parts[2])
	line, _ := strconv.Atoi(parts[3])
	for _, m := range f.mentionsOf(name) {
		if m.Path == path && m.Line == line && m.Skip == "" {
			return f.definition(ctx, m, name)
		}
	}
	return nil, nil
}

func (f *Finder) declared(query string) []index.Symbol {
	return slices.DeleteFunc(f.ix.Symbols(query), func(s index.Symbol) bool { return f.hidden(s.Path) })
}

func (f *Finder) definition(ctx context.Context, use index.Mention, name string) ([]index.Symbol, error) {
	reply, _ := f.ask(ctx, lsp.Place{Path: use.Path, Line: use.Line, Column: use.Column}, name, false)
	if len(reply.Definitions) == 0 {
		if id := f.ix.Meant(use.Path, name)[use.Line]; id != "" {
			return f.declared(id), nil
		}
		return nil, nil
	}
	at := reply.Definitions[0]
	line, err := f.ix.Excerpt(at.Path, at.Line, at.Line)
	if err != nil || f.hidden(at.Path) {
		return nil, fmt.Errorf("%s is declared outside the indexed files: %s finds it at %s:%d",
			name, reply.Server, at.Path, at.Line)
	}
	outline, _ := f.ix.Outline(at.Path)
	for _, s := range outline {
		if s.Line == at.Line && s.Column == at.Column {
			return []index.Symbol{s}, nil
		}
	}
	return []index.Symbol{index.Undeclared(index.Symbol{
		ID: fmt.Sprintf("%s:%s:%d", at.Path, name, at.Line), Name: name, Kind: syntax.Variable, Path: at.Path,
		Line: at.Line, Column: at.Column, FirstLine: at.Line, EndLine: at.Line, Signature: text.Line(line.Text, 200),
	})}, nil
}
