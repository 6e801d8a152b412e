package brief

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gatekeeper/internal/index"
	"gatekeeper/internal/symbol"
	"gatekeeper/internal/text"
)

// These bound a list. Its heading has the full count.
const usagesListed, possibleListed = 500, 200

func (c clerk) aboutSymbol(ctx context.Context, r Request) (string, error) {
	named, err := c.finder.Named(ctx, r.Query)
	if err != nil {
		return "", fmt.Errorf("%w; a library request gives its docs", err)
	}
	if len(named) == 0 {
		if similar := c.SimilarNames(r.Query); len(similar) > 0 {
			return "", fmt.Errorf("nothing is declared as %s; did you mean %s?", r.Query, strings.Join(similar, ", "))
		}
		return "", fmt.Errorf("nothing is declared as %s; try a search, or a library request if a dependency has it", r.Query)
	}
	isAnother := func(s index.Symbol) bool { return s.Path != named[0].Path || s.Qualified() != named[0].Qualified() }
	if slices.ContainsFunc(named, isAnother) {
		lines := []string{fmt.Sprintf("%d declarations have that name. Ask again with the id of one as the query:",
			len(named))}
		for _, s := range named[:min(len(named), 40)] {
			lines = append(lines, fmt.Sprintf("- %s (%s): %s", s.ID, s.Kind, text.Line(s.Signature, 160)))
		}
		return strings.Join(lines, "\n"), nil
	}
	// Several that are left are the overloads of one function.
	switch r.Type {
	case "symbol":
		var parts []string
		for _, found := range c.finder.Describe(ctx, named, false) {
			parts = append(parts, c.describe(found))
		}
		return strings.Join(parts, "\n\n"), nil
	case "definition":
		return c.follow(ctx, named, r, c.definition), nil
	default:
		return c.follow(ctx, named[:1], r, c.usages), nil
	}
}

// follow answers for some symbols, and for those that the answer leads to, as deep as was asked.
func (c clerk) follow(
	ctx context.Context, level []index.Symbol, r Request, answer func(symbol.Found, int) (string, []index.Symbol),
) string {
	var parts []string
	seen := map[string]bool{}
	for range r.Depth {
		var next []index.Symbol
		for _, s := range level {
			if seen[s.ID] || len(seen) >= 30 {
				continue
			}
			seen[s.ID] = true
			part, leads := answer(c.finder.Describe(ctx, []index.Symbol{s}, true)[0], r.ContextLines)
			parts, next = append(parts, part), append(next, leads...)
		}
		level = next
	}
	return strings.Join(parts, "\n\n")
}

func (c clerk) describe(s symbol.Found) string {
	lines := []string{
		fmt.Sprintf("%s (%s) at %s:%d-%d, with %s. %s", s.Qualified(), s.Kind, s.Path, s.Line, s.EndLine,
			text.Count(s.References, "reference"), s.Provenance()),
		text.Fenced(s.Signature),
	}
	if s.AddsType() {
		lines = append(lines, "Its type:", text.Fenced(s.Type))
	}
	if s.Doc != "" {
		lines = append(lines, s.Doc)
	}
	for _, member := range c.Declarations(s.Path) {
		if member.Parent == s.Name && s.Parent == "" {
			lines = append(lines, fmt.Sprintf("Member, line %d: %s", member.Line, text.Line(member.Signature, 200)))
		}
	}
	for _, implementation := range c.Implementations(s.Symbol) {
		lines = append(lines, "Implemented by "+implementation.ID)
	}
	return strings.Join(lines, "\n")
}

var identifier = regexp.MustCompile(`[\p{L}_$][\p{L}\d_$]*`)

// definition also returns the declarations that it names, in its own file or in one that it depends on.
func (c clerk) definition(s symbol.Found, around int) (string, []index.Symbol) {
	e, err := c.lines(fmt.Sprintf("%s:%d-%d", s.Path, s.FirstLine, s.EndLine), around)
	if err != nil {
		return err.Error(), nil
	}
	paths := []string{s.Path}
	edges, _ := c.Dependencies(s.Path)
	for _, edge := range edges {
		paths = append(paths, edge.To)
	}
	visible, _ := c.Outline(slices.Compact(paths)...)
	names := identifier.FindAllString(e.Text, -1)
	return numbered(e) + "\n" + s.Provenance(), slices.DeleteFunc(visible, func(other index.Symbol) bool {
		return !slices.Contains(names, other.Name) ||
			other.Path == s.Path && s.FirstLine <= other.Line && other.Line <= s.EndLine
	})
}

// usages also returns the declarations that they are in.
func (c clerk) usages(s symbol.Found, around int) (string, []index.Symbol) {
	possible := c.finder.Possible([]symbol.Found{s})
	counted := text.Count(len(s.Usages), "usage")
	if len(possible) > 0 {
		counted += fmt.Sprintf(", and %d possible", len(possible))
	}
	lines := []string{fmt.Sprintf("%s has %s. %s", s.ID, counted, s.Provenance())}
	var callers []index.Symbol
	for _, u := range s.Usages[:min(len(s.Usages), usagesListed)] {
		line := c.usage(u, around)
		if !u.Certain {
			line += " (by its name alone)"
		}
		lines = append(lines, line)
		for _, outer := range slices.Backward(c.Declarations(u.Path)) {
			if outer.FirstLine <= u.Line && u.Line <= outer.EndLine {
				callers = append(callers, outer)
				break
			}
		}
	}
	if len(possible) > 0 {
		lines = append(lines, "Possible usages, which have the name and could not be tied to this declaration:")
	}
	for _, u := range possible[:min(len(possible), possibleListed)] {
		line := c.usage(u, 0)
		if u.Other != "" {
			line += " (more likely " + u.Other + ")"
		}
		lines = append(lines, line)
	}
	if left := max(0, len(s.Usages)-usagesListed) + max(0, len(possible)-possibleListed); left > 0 {
		lines = append(lines, fmt.Sprintf("%d are not listed; git grep finds them.", left))
	}
	return strings.Join(lines, "\n"), callers
}

func (c clerk) usage(u index.Usage, around int) string {
	if around > 0 {
		if e, err := c.lines(fmt.Sprintf("%s:%d", u.Path, u.Line), around); err == nil {
			return numbered(e)
		}
	}
	return fmt.Sprintf("%s:%d: %s", u.Path, u.Line, text.Line(u.Context, 300))
}
