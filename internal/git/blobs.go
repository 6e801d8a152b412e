package git

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Blob is a file's content. Data is nil if it was too large to read.
type Blob struct {
	Size int64
	Data []byte
}

// Blobs returns blobs by id. It reads those of at most each bytes, the smallest first, up to total.
func (r *Repo) Blobs(ctx context.Context, ids []string, each, total int64) (map[string]Blob, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	listing, err := r.Feed(ctx, strings.Join(ids, "\n")+"\n", "cat-file", "--batch-check=%(objectname) %(objectsize)")
	if err != nil {
		return nil, err
	}
	blobs := map[string]Blob{}
	for line := range strings.SplitSeq(listing, "\n") {
		id, written, _ := strings.Cut(line, " ")
		size, err := strconv.ParseInt(written, 10, 64)
		if err != nil {
			return nil, fmt.Errorf("git cat-file: %s", line)
		}
		blobs[id] = Blob{Size: size}
	}
	slices.SortStableFunc(ids, func(a, b string) int { return int(blobs[a].Size - blobs[b].Size) })
	ids = slices.DeleteFunc(ids, func(id string) bool {
		total -= blobs[id].Size
		return blobs[id].Size > each || total < 0
	})
	if len(ids) == 0 {
		return blobs, nil
	}
	var out bytes.Buffer
	if err := r.Stream(ctx, strings.Join(ids, "\n")+"\n", &out, "cat-file", "--batch=%(objectname)"); err != nil {
		return nil, err
	}
	for _, id := range ids {
		size := blobs[id].Size
		out.Next(len(id) + 1)
		blobs[id] = Blob{Size: size, Data: out.Next(int(size))}
		out.Next(1)
	}
	return blobs, nil
}
