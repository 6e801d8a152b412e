package git

import (
	"context"
	"errors"
	"io"
	"strings"
)

// CopyObjects gives a repository the objects that some revisions reach in another.
// A revision that starts with ^ leaves out what it reaches.
func CopyObjects(ctx context.Context, from, to *Repo, revisions ...string) error {
	packed, pack := io.Pipe()
	packing := make(chan error, 1)
	go func() {
		input := strings.Join(revisions, "\n") + "\n"
		err := from.Stream(ctx, input, pack, "pack-objects", "--quiet", "--revs", "--window=0", "--compression=0", "--stdout")
		_ = pack.Close()
		packing <- err
	}()
	unpackErr := to.pipe(ctx, packed, io.Discard, "unpack-objects", "-q")
	_ = packed.CloseWithError(unpackErr)
	return errors.Join(<-packing, unpackErr)
}
