// Package wire is the encoding of the index's records: varints, and strings after their length.
// A command decodes thousands of records, so it has no reflection and one allocation for all of a
// record's strings. The cache checks each record's sum, so a Reader trusts what it is given.
package wire

import "encoding/binary"

// Writer is a record in the making.
type Writer []byte

// Int adds numbers.
func (w *Writer) Int(values ...int) {
	for _, v := range values {
		*w = binary.AppendUvarint(*w, uint64(v))
	}
}

// Bool adds flags.
func (w *Writer) Bool(values ...bool) {
	for _, v := range values {
		if v {
			w.Int(1)
		} else {
			w.Int(0)
		}
	}
}

// String adds strings.
func (w *Writer) String(values ...string) {
	for _, v := range values {
		w.Int(len(v))
		*w = append(*w, v...)
	}
}

// PutList adds a list, with put writing each item.
func PutList[T any](w *Writer, items []T, put func(*T)) {
	w.Int(len(items))
	for i := range items {
		put(&items[i])
	}
}

// Reader reads values in the order in which they were added.
type Reader struct{ rest string }

// NewReader copies data, so what it reads outlives it.
func NewReader(data []byte) *Reader { return &Reader{string(data)} }

// Int reads a number.
func (r *Reader) Int() int {
	value := 0
	for i := 0; ; i++ {
		b := r.rest[i]
		if value |= int(b&0x7f) << (7 * i); b < 0x80 {
			r.rest = r.rest[i+1:]
			return value
		}
	}
}

// Bool reads a flag.
func (r *Reader) Bool() bool { return r.Int() == 1 }

// String reads a string.
func (r *Reader) String() string {
	n := r.Int()
	value := r.rest[:n]
	r.rest = r.rest[n:]
	return value
}

// List reads a list, with get reading each item.
func List[T any](r *Reader, get func() T) []T {
	n := r.Int()
	if n == 0 {
		return nil
	}
	items := make([]T, n)
	for i := range items {
		items[i] = get()
	}
	return items
}

// Join makes one record of several, each after its length.
func Join(parts ...[]byte) []byte {
	var joined []byte
	for _, part := range parts {
		joined = append(binary.AppendUvarint(joined, uint64(len(part))), part...)
	}
	return joined
}

// Part returns one of the parts that were joined, without copying it.
func Part(joined []byte, index int) []byte {
	for {
		length, n := binary.Uvarint(joined)
		end := n + int(length)
		if index == 0 {
			return joined[n:end]
		}
		joined, index = joined[end:], index-1
	}
}
