package claude

import (
	"bytes"
	"io"
)

// noise are the starts of the lines that a log leaves out. There is one for every few words that the
// model writes, and the whole message follows them.
var noise = [][]byte{[]byte(`{"type":"stream_event"`), []byte(`{"type":"control_response"`)}

// headSize is enough of a line to tell whether it is noise.
const headSize = 32

// quietLog passes on the other lines, and never holds a whole one.
type quietLog struct {
	out io.Writer
	// head is the start of the current line, until it is decided whether to drop that line.
	head              []byte
	decided, dropping bool
}

func (l *quietLog) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		endsLine := bytes.HasSuffix(part, []byte("\n"))
		if !l.decided {
			l.head = append(l.head, part...)
			if len(l.head) < headSize && !endsLine {
				continue
			}
			part, l.head = l.head, l.head[:0]
			l.dropping = isNoise(part)
		}
		l.decided = !endsLine
		if l.dropping {
			continue
		}
		if _, err := l.out.Write(part); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

// flush passes on a short last line that had no newline.
func (l *quietLog) flush() error {
	_, err := l.out.Write(l.head)
	return err
}

func isNoise(line []byte) bool {
	for _, start := range noise {
		if bytes.HasPrefix(line, start) {
			return true
		}
	}
	return false
}
