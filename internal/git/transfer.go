package git

import (
	"context"
	"errors"
	"io"
	"strings"
)

// CopyTree gives a repository that has all of base a tree of another's, given the changes between the two.
func CopyTree(ctx context.Context, from, to *Repo, base, tree Tree, changes []Change) error {
	if copyLoose(from.objects(), to.objects(), tree, changes) == nil {
		return nil
	}
	return CopyObjects(ctx, from, to, string(tree), "^"+string(base))
}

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
