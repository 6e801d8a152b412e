package agent

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func TestShortenerKeepsJSONValidWhereverItCuts(t *testing.T) {
	for padding := maxString - 8; padding <= maxString+2; padding++ {
		long := strings.Repeat("x", padding) + strings.Repeat("\"\\é\x01😀\n", 50)
		line, _ := json.Marshal(map[string]string{"a": long, "z": "after"})
		var out bytes.Buffer
		s := &shortener{out: &out}
		for chunk := range slices.Chunk(line, 7) {
			_, _ = s.Write(chunk)
		}
		var got map[string]string
		if err := json.Unmarshal(out.Bytes(), &got); err != nil || got["z"] != "after" ||
			!strings.HasPrefix(long, got["a"]) || len(got["a"]) > maxString+4 {
			t.Errorf("padding %d: %v, kept %d bytes and %q", padding, err, len(got["a"]), got["z"])
		}
	}
}
