package claude

import (
	"bytes"
	"slices"
	"testing"
)

func TestTheLogDropsPartialMessagesWhereverWritesEnd(t *testing.T) {
	const (
		kept    = `{"type":"assistant","message":{"content":"{\"type\":\"stream_event\""}}` + "\nshort\n"
		dropped = `{"type":"stream_event","event":{"type":"content_block_delta"}}` + "\n"
	)
	for size := 1; size < 200; size++ {
		var out bytes.Buffer
		log := &quietLog{out: &out}
		for chunk := range slices.Chunk([]byte(dropped+kept+dropped+"last"), size) {
			_, _ = log.Write(chunk)
		}
		if err := log.flush(); err != nil || out.String() != kept+"last" {
			t.Fatalf("in writes of %d: got %q, %v", size, &out, err)
		}
	}
}
