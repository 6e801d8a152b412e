package proc

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"gatekeeper/internal/text"
)

// tail keeps the last bytes written to it.
type tail struct {
	limit int
	data  []byte
	total int64
}

func (t *tail) add(p []byte) {
	t.total += int64(len(p))
	if len(t.data)+len(p) > 2*t.limit {
		p = p[max(0, len(p)-t.limit):]
		t.data = t.data[:copy(t.data, t.data[max(0, len(t.data)-(t.limit-len(p))):])]
	}
	t.data = append(t.data, p...)
}

// text returns what was kept, after a note of what was not.
func (t *tail) text() string {
	kept := t.data[max(0, len(t.data)-t.limit):]
	if omitted := t.total - int64(len(kept)); omitted > 0 {
		return text.Gap("", string(kept), omitted)
	}
	return string(kept)
}

// Excerpt is a writer that keeps the head and tail of any amount of output.
type Excerpt struct {
	head []byte
	rest tail
}

// NewExcerpt returns an Excerpt that holds about limit bytes.
func NewExcerpt(limit int) *Excerpt { return &Excerpt{rest: tail{limit: limit / 2}} }

func (e *Excerpt) Write(p []byte) (int, error) {
	n := min(len(p), e.rest.limit-len(e.head))
	e.head = append(e.head, p[:n]...)
	e.rest.add(p[n:])
	return len(p), nil
}

func (e *Excerpt) String() string { return string(e.head) + e.rest.text() }

const logHead, logTail = 4 << 20, 1 << 20

// Log is a file that holds the head and tail of any amount of output. It is safe for two streams.
type Log struct {
	mu      sync.Mutex
	file    *os.File
	written int
	rest    tail
}

// CreateLog creates the file and its folder.
func CreateLog(path string) (*Log, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("create a log: %w", err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, fmt.Errorf("create a log: %w", err)
	}
	return &Log{file: file, rest: tail{limit: logTail}}, nil
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	n := min(len(p), logHead-l.written)
	if n > 0 {
		if _, err := l.file.Write(p[:n]); err != nil {
			return 0, err
		}
		l.written += n
	}
	l.rest.add(p[n:])
	return len(p), nil
}

// Close appends the tail.
func (l *Log) Close() error {
	_, err := l.file.WriteString(l.rest.text())
	return errors.Join(err, l.file.Close())
}

// Lines is a writer that calls Emit for each line, cut to Limit bytes, until Emit returns false.
// The slice is only valid during the call.
type Lines struct {
	Limit int
	Emit  func(line []byte) (more bool)
	// KeepBlank also emits empty lines.
	KeepBlank bool
	// Tail is how many of the last bytes to keep for EmitTail, once Emit has returned false.
	Tail int

	line []byte
	done bool
	rest tail
}

func (l *Lines) Write(p []byte) (int, error) {
	rest := p
	for len(rest) > 0 && !l.done {
		part, after, ended := bytes.Cut(rest, []byte("\n"))
		l.line = append(l.line, part[:min(len(part), l.Limit-len(l.line))]...)
		if ended && l.KeepBlank && len(l.line) == 0 {
			l.done = !l.Emit(nil)
		} else if ended {
			l.Flush()
		}
		rest = after
	}
	if l.rest.limit = l.Tail; l.Tail > 0 {
		l.rest.add(rest)
	}
	return len(p), nil
}

// EmitTail emits the whole lines among the last that were passed over.
func (l *Lines) EmitTail() {
	kept := l.rest.data[max(0, len(l.rest.data)-l.Tail):]
	if l.rest.total > int64(len(kept)) {
		_, kept, _ = bytes.Cut(kept, []byte("\n"))
	}
	last := Lines{Limit: l.Limit, KeepBlank: l.KeepBlank, Emit: func(line []byte) bool { l.Emit(line); return true }}
	_, _ = last.Write(kept)
	last.Flush()
}

// Flush emits a last line that had no newline.
func (l *Lines) Flush() {
	if len(l.line) > 0 {
		l.done = !l.Emit(l.line)
		l.line = l.line[:0]
	}
}
