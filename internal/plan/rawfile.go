package plan

import (
	"bytes"
	"slices"
	"unicode/utf16"

	"gatekeeper/internal/text"
)

// rawFile is a file as its lines' own bytes, so that some can change and the rest stay exactly as
// they are. Its lines are numbered as those of the decoded text.
type rawFile struct {
	encoding
	byteOrderMark, newline []byte
	lines                  [][]byte
}

func splitFile(data []byte) *rawFile {
	f := &rawFile{encoding: encodingOf(data)}
	if mark := f.encode("\ufeff"); bytes.HasPrefix(data, mark) {
		f.byteOrderMark, data = mark, data[len(mark):]
	}
	for length := f.lineLength(data); length > 0; length = f.lineLength(data) {
		f.lines, data = append(f.lines, data[:length:length]), data[length:]
	}
	if len(f.lines) == 0 || f.ending(f.lines[len(f.lines)-1]) != nil {
		f.lines = append(f.lines, nil)
	}
	if f.newline = f.ending(f.lines[0]); f.newline == nil {
		f.newline = f.encode("\n")
	}
	return f
}

func (e encoding) encode(s string) []byte {
	if e.order == nil {
		return []byte(s)
	}
	units := utf16.Encode([]rune(s))
	data := make([]byte, 2*len(units))
	for i, unit := range units {
		e.order.PutUint16(data[2*i:], unit)
	}
	return data
}

func (f *rawFile) ending(line []byte) []byte {
	for _, ending := range []string{"\r\n", "\n", "\r"} {
		if encoded := f.encode(ending); bytes.HasSuffix(line, encoded) {
			return encoded
		}
	}
	return nil
}

// fresh returns new lines in the file's encoding, with its line ending.
func (f *rawFile) fresh(lines ...string) [][]byte {
	encoded := make([][]byte, len(lines))
	for i, line := range lines {
		encoded[i] = append(f.encode(line), f.newline...)
	}
	return encoded
}

func (f *rawFile) replace(from, to int, lines ...[]byte) {
	f.lines = slices.Concat(f.lines[:from], lines, f.lines[to:])
}

func (f *rawFile) bytes() []byte {
	data := slices.Clone(f.byteOrderMark)
	for i, line := range f.lines {
		// A last line may have had no ending, and no longer be the last.
		if data = append(data, line...); i < len(f.lines)-1 && f.ending(line) == nil {
			data = append(data, f.newline...)
		}
	}
	return data
}

func (f *rawFile) text() string { return text.Decode(f.bytes()) }
