package lexical

import (
	"strings"

	"gatekeeper/internal/index/syntax"
)

const (
	// wholeLines is the most that a function or class may have and still be one chunk.
	wholeLines = 80
	// pieceLines is about how many each piece has of something longer, or of loose text.
	pieceLines = 40
)

// Chunk is a range of lines, counted from 1.
type Chunk struct {
	First, Last int
	// Symbol is the position in the outline of what the chunk is, or is part of, or else -1.
	Symbol int
	// Words is its length.
	Words int
}

// Cut divides a file's lines at the edges of its functions and classes.
func Cut(lines []string, symbols []syntax.Symbol) []Chunk {
	owners := ownersOf(len(lines), symbols)
	var chunks []Chunk
	for first := 1; first <= len(lines); {
		owner, last := owners[first], first
		for last < len(lines) && owners[last+1] == owner {
			last++
		}
		for limit := limitFor(owner, last-first+1); first <= last; {
			end := pieceEnd(lines, first, last, limit)
			if c, ok := trimmed(lines, Chunk{First: first, Last: end, Symbol: owner}); ok {
				chunks = append(chunks, c)
			}
			first = end + 1
		}
	}
	return chunks
}

// ownersOf returns, for each line, the innermost symbol that deserves a chunk of its own.
func ownersOf(lines int, symbols []syntax.Symbol) []int {
	owners := make([]int, lines+1)
	for i := range owners {
		owners[i] = -1
	}
	for i, s := range symbols {
		if s.Line > lines {
			continue
		}
		length := s.EndLine - s.FirstLine + 1
		var outer syntax.Symbol
		if owner := owners[s.Line]; owner >= 0 {
			outer = symbols[owner]
		}
		outerIsLong := outer.EndLine-outer.FirstLine >= wholeLines
		switch {
		case outer.Line == s.Line,
			outer.Name != "" && !outerIsLong && (s.Nested || outer.Kind == syntax.Interface || !s.Kind.IsCallable()):
		case s.Kind.IsCallable() && (length > 1 || s.Kind != syntax.Macro && !s.Bodiless), s.Kind.IsType(),
			s.EndLine-s.Line >= 2:
			for line := s.FirstLine; line <= min(s.EndLine, lines); line++ {
				owners[line] = i
			}
		}
	}
	return owners
}

func limitFor(owner, length int) int {
	if owner >= 0 && length <= wholeLines {
		return length
	}
	pieces := (length + pieceLines - 1) / pieceLines
	return (length + pieces - 1) / pieces
}

// pieceEnd prefers to end a piece at a blank line, and above all at one before a heading.
func pieceEnd(lines []string, first, last, limit int) int {
	if last-first < limit+limit/4 {
		return last
	}
	end := first + limit - 1
	blank := 0
	for line := end; line > end-limit/2; line-- {
		if strings.TrimSpace(lines[line-1]) != "" {
			continue
		}
		if strings.HasPrefix(lines[line], "#") {
			return line
		}
		blank = max(blank, line)
	}
	if blank > 0 {
		return blank
	}
	return end
}

// trimmed drops the blank lines at a chunk's ends, and a chunk that only closes what came before.
func trimmed(lines []string, c Chunk) (Chunk, bool) {
	for c.First < c.Last && strings.TrimSpace(lines[c.First-1]) == "" {
		c.First++
	}
	for c.Last > c.First && strings.TrimSpace(lines[c.Last-1]) == "" {
		c.Last--
	}
	for _, line := range lines[c.First-1 : c.Last] {
		if code := strings.Trim(line, " \t{}()[];,"); code != "" && code != "end" {
			return c, true
		}
	}
	return c, false
}
