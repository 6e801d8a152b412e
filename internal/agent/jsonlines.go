package agent

import (
	"encoding/json"
	"errors"
	"io"

	"gatekeeper/internal/proc"
)

const (
	// maxString is how much of each JSON string is parsed. Events echo whole files, so a line
	// has no upper size, but nothing that gatekeeper reads from one is long.
	maxString = 16 << 10
	// maxEvent bounds a line after its strings have been shortened.
	maxEvent = 8 << 20
)

// JSONLines returns a writer that calls read for each line of an agent's events, with long strings
// cut short. Flush passes on a last line that had no newline.
func JSONLines(read func(line []byte)) (w io.Writer, flush func()) {
	lines := &proc.Lines{Limit: maxEvent, Emit: func(line []byte) bool {
		read(line)
		return true
	}}
	return &shortener{out: lines}, lines.Flush
}

// DecodeEvent reports whether a line is JSON. A field whose type differs between kinds of event is
// skipped, and the rest is good.
func DecodeEvent(line []byte, event any) bool {
	err := json.Unmarshal(line, event)
	_, partial := errors.AsType[*json.UnmarshalTypeError](err)
	return err == nil || partial
}

// shortener passes on JSON lines with their long strings cut short, so that a line of any length
// is still valid JSON and is never held in memory whole.
type shortener struct {
	out io.Writer

	inString bool
	length   int
	// escape counts the bytes left of an escape sequence, or is -1 just after its backslash.
	escape   int
	dropping bool
	kept     []byte
}

func (s *shortener) Write(p []byte) (int, error) {
	s.kept = s.kept[:0]
	for _, b := range p {
		if s.keep(b) {
			s.kept = append(s.kept, b)
		}
	}
	_, err := s.out.Write(s.kept)
	return len(p), err
}

func (s *shortener) keep(b byte) bool {
	switch {
	case b == '\n':
		s.inString, s.escape, s.dropping = false, 0, false
	case !s.inString:
		s.inString, s.length = b == '"', 0
	case s.escape == -1 && b == 'u':
		s.escape = 4
	case s.escape != 0:
		s.escape = max(0, s.escape-1)
	case b == '"':
		s.inString, s.dropping = false, false
	default:
		s.length++
		startsCharacter := b&0xC0 != 0x80
		s.dropping = s.dropping || s.length > maxString && startsCharacter
		if b == '\\' {
			s.escape = -1
		}
	}
	return !s.dropping
}
