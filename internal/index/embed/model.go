// Package embed turns text into vectors with a Model2Vec static model: the mean of a table's rows,
// one for each token. A model is converted once, to a file that opens in milliseconds.
package embed

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"strings"
	"unsafe"

	"gatekeeper/internal/index/cache"
	"gatekeeper/internal/index/wire"
)

// An installed model is magic, the length and checksum of its head, the head, and the table as
// 32-bit floats. The head is the JSON of a description, then the tokens in order of id.
const (
	magic  = "gkmodel1"
	headAt = len(magic) + 8
)

type description struct {
	// Name is for people. ID changes with anything that changes a vector.
	Name, ID   string
	Dimensions int
	settings
}

// Model is an installed model. Any number of goroutines may use it.
type Model struct {
	description
	starts, continuations map[string]int32
	table                 []float32
	mapping               []byte
}

// ErrDamaged means that an installed model cannot be read.
var ErrDamaged = errors.New("the embedding model is damaged")

// Open opens what Install wrote at path.
func Open(path string) (*Model, error) {
	data, _, err := cache.Map(path)
	if err != nil {
		return nil, err
	}
	m := &Model{mapping: data}
	if !m.read(data) {
		m.Close()
		return nil, fmt.Errorf("%w: %s", ErrDamaged, path)
	}
	return m, nil
}

func (m *Model) read(data []byte) bool {
	if len(data) < headAt || string(data[:len(magic)]) != magic {
		return false
	}
	end := headAt + int(binary.LittleEndian.Uint32(data[len(magic):]))
	if end >= len(data) || crc32.ChecksumIEEE(data[headAt:end]) != binary.LittleEndian.Uint32(data[len(magic)+4:]) {
		return false
	}
	r := wire.NewReader(data[headAt:end])
	if json.Unmarshal([]byte(r.String()), &m.description) != nil {
		return false
	}
	tokens := r.Int()
	if len(data)-end != 4*tokens*m.Dimensions {
		return false
	}
	m.starts, m.continuations = make(map[string]int32, tokens), make(map[string]int32, tokens/4)
	for id := range int32(tokens) {
		token := r.String()
		if rest, ok := strings.CutPrefix(token, m.Prefix); ok {
			m.continuations[rest] = id
		}
		m.starts[token] = id
	}
	m.table = unsafe.Slice((*float32)(unsafe.Pointer(&data[end])), tokens*m.Dimensions)
	return true
}

// Close frees the model.
func (m *Model) Close() { cache.Unmap(m.mapping) }

// Vector returns a text's vector, of length 1. With no known token it is all zeros.
func (m *Model) Vector(text string) []float32 {
	sum := make([]float32, m.Dimensions)
	for _, id := range m.Tokens(text) {
		for i, v := range m.table[id*m.Dimensions:][:len(sum)] {
			sum[i] += v
		}
	}
	var squares float64
	for _, v := range sum {
		squares += float64(v) * float64(v)
	}
	if !(squares > 0) || math.IsInf(squares, 0) {
		clear(sum)
		return sum
	}
	scale := float32(1 / math.Sqrt(squares))
	for i := range sum {
		sum[i] *= scale
	}
	return sum
}

// PackedSize is the length of what Pack appends.
func (m *Model) PackedSize() int { return 4 + m.Dimensions }

// Pack appends a vector in a quarter of the space: a scale, then a signed byte for each number.
func Pack(packed []byte, vector []float32) []byte {
	var largest float32
	for _, v := range vector {
		largest = max(largest, v, -v)
	}
	scale := max(largest, 1e-9) / math.MaxInt8
	packed = binary.LittleEndian.AppendUint32(packed, math.Float32bits(scale))
	for _, v := range vector {
		packed = append(packed, byte(int8(math.Round(float64(v/scale)))))
	}
	return packed
}

// Probe is a vector that is ready to be compared with many packed ones.
type Probe struct {
	scale  float32
	values []int32
}

// NewProbe prepares a vector.
func NewProbe(vector []float32) Probe {
	const steps = 1 << 12
	p := Probe{scale: 1.0 / steps, values: make([]int32, len(vector))}
	for i, v := range vector {
		p.values[i] = int32(math.Round(float64(v * steps)))
	}
	return p
}

// Cosine returns the similarity of the probe to the vector at the start of packed.
func (p Probe) Cosine(packed []byte) float64 {
	var sum int32
	values, other := p.values, packed[4:]
	for ; len(values) >= 8 && len(other) >= 8; values, other = values[8:], other[8:] {
		sum += values[0]*int32(int8(other[0])) + values[1]*int32(int8(other[1])) + values[2]*int32(int8(other[2])) +
			values[3]*int32(int8(other[3])) +
			values[4]*int32(int8(other[4])) + values[5]*int32(int8(other[5])) + values[6]*int32(int8(other[6])) +
			values[7]*int32(int8(other[7]))
	}
	for i, v := range values {
		sum += v * int32(int8(other[i]))
	}
	return float64(float32(sum) * p.scale * math.Float32frombits(binary.LittleEndian.Uint32(packed)))
}
