package embed

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
)

type tensor struct {
	Type    string `json:"dtype"`
	Shape   []int
	Offsets [2]int `json:"data_offsets"`
}

// readTable returns a row for each token. A model whose vocabulary was quantised shares rows
// between tokens and weighs each token; both are applied here.
func readTable(file []byte, tokens int) (table []float32, dimensions int, err error) {
	var tensors struct{ Embeddings, Mapping, Weights *tensor }
	if len(file) < 8 || binary.LittleEndian.Uint64(file) > uint64(len(file)-8) {
		return nil, 0, errors.New("it is cut short, or is not a safetensors file")
	}
	end := 8 + int(binary.LittleEndian.Uint64(file))
	if err := json.Unmarshal(file[8:end], &tensors); err != nil {
		return nil, 0, err
	}
	if e := tensors.Embeddings; e == nil || len(e.Shape) != 2 || e.Shape[1] < 1 {
		return nil, 0, errors.New(`it has no table named "embeddings", so it is not a static model`)
	}
	rows, rowsErr := tensors.Embeddings.values(file[end:])
	mapping, mappingErr := tensors.Mapping.values(file[end:])
	weights, weightsErr := tensors.Weights.values(file[end:])
	if err := errors.Join(rowsErr, mappingErr, weightsErr); err != nil {
		return nil, 0, err
	}
	dimensions = tensors.Embeddings.Shape[1]
	mismatch := fmt.Errorf("its table does not fit the tokenizer's %d tokens", tokens)
	if mapping == nil && len(rows)/dimensions != tokens || mapping != nil && len(mapping) != tokens ||
		weights != nil && len(weights) != tokens {
		return nil, 0, mismatch
	}
	for id := range tokens {
		row, weight := id, float32(1)
		if mapping != nil {
			row = int(mapping[id])
		}
		if weights != nil {
			weight = weights[id]
		}
		if row < 0 || row >= len(rows)/dimensions {
			return nil, 0, mismatch
		}
		for _, v := range rows[row*dimensions:][:dimensions] {
			table = append(table, v*weight)
		}
	}
	return table, dimensions, nil
}

func (t *tensor) values(data []byte) ([]float32, error) {
	if t == nil {
		return nil, nil
	}
	if t.Offsets[0] < 0 || t.Offsets[0] > t.Offsets[1] || t.Offsets[1] > len(data) {
		return nil, errors.New("it is cut short")
	}
	le := binary.LittleEndian
	format, ok := map[string]struct {
		size int
		read func([]byte) float32
	}{
		"F16": {2, func(b []byte) float32 { return fromHalf(le.Uint16(b)) }},
		"F32": {4, func(b []byte) float32 { return math.Float32frombits(le.Uint32(b)) }},
		"F64": {8, func(b []byte) float32 { return float32(math.Float64frombits(le.Uint64(b))) }},
		"I8":  {1, func(b []byte) float32 { return float32(int8(b[0])) }},
		"I32": {4, func(b []byte) float32 { return float32(int32(le.Uint32(b))) }},
		"I64": {8, func(b []byte) float32 { return float32(int64(le.Uint64(b))) }},
	}[t.Type]
	if !ok {
		return nil, fmt.Errorf("it has numbers of type %q; save the model as float32, float16 or int8", t.Type)
	}
	data = data[t.Offsets[0]:t.Offsets[1]]
	values := make([]float32, len(data)/format.size)
	for i := range values {
		values[i] = format.read(data[i*format.size:])
	}
	return values, nil
}

// fromHalf moves a 16-bit float's bits into place, and then corrects for the other exponent's bias.
func fromHalf(h uint16) float32 {
	return math.Float32frombits(uint32(h&0x8000)<<16|uint32(h&0x7fff)<<13) * 0x1p112
}
