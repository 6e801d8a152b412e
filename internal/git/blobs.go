package git

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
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
	if blobs, small := r.smallBlobs(ctx, ids, min(each, total, 4<<20)); small {
		return blobs, nil
	}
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

// Contents returns the files that some names such as TREE:PATH lead to, with nil for any that is not there.
func (r *Repo) Contents(ctx context.Context, names ...string) ([][]byte, error) {
	contents := make([][]byte, len(names))
	if strings.Contains(strings.Join(names, ""), "\n") {
		return contents, nil
	}
	var out bytes.Buffer
	err := r.Stream(ctx, strings.Join(names, "\n")+"\n", &out, "cat-file", "--batch=%(objectsize)")
	for i := range contents {
		contents[i] = nextObject(&out)
	}
	return contents, err
}

// nextObject takes one answer of cat-file --batch=%(objectsize), and returns nil for a missing object.
func nextObject(out *bytes.Buffer) []byte {
	header, _ := out.ReadString('\n')
	size, err := strconv.Atoi(strings.TrimSpace(header))
	if err != nil {
		return nil
	}
	data := out.Next(size)
	out.Next(1)
	return data
}

// smallBlobs reads blobs without first asking for their sizes, and gives up once they pass a limit.
func (r *Repo) smallBlobs(ctx context.Context, ids []string, limit int64) (blobs map[string]Blob, small bool) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	out := &bounded{left: limit, overflow: stop}
	if err := r.Stream(ctx, strings.Join(ids, "\n")+"\n", out, "cat-file", "--batch=%(objectsize)"); err != nil ||
		out.left < 0 {
		return nil, false
	}
	blobs = map[string]Blob{}
	for _, id := range ids {
		data := nextObject(&out.data)
		if data == nil {
			return nil, false
		}
		blobs[id] = Blob{Size: int64(len(data)), Data: data}
	}
	return blobs, true
}

// bounded keeps what is written to it, until that is too much.
type bounded struct {
	data     bytes.Buffer
	left     int64
	overflow func()
}

func (b *bounded) Write(p []byte) (int, error) {
	if b.left -= int64(len(p)); b.left < 0 {
		b.overflow()
		return len(p), nil
	}
	return b.data.Write(p)
}

// LooseObjectsOver returns the ids of the objects that are not in a pack, and take more than some bytes on disk.
func (r *Repo) LooseObjectsOver(size int64) map[string]bool {
	objects, large := os.DirFS(filepath.Join(r.CommonDir, "objects")), map[string]bool{}
	names, _ := fs.Glob(objects, "??/*")
	for _, name := range names {
		if info, err := fs.Stat(objects, name); err == nil && info.Size() > size {
			large[strings.Replace(name, "/", "", 1)] = true
		}
	}
	return large
}
