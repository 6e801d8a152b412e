package git

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
)

// CopyReachable gives a repository the objects that some revisions reach in another.
// A revision that starts with ^ leaves out what it reaches.
func CopyReachable(ctx context.Context, from, to *Repo, revisions []string) error {
	return copyPacked(ctx, from, to, revisions, "--revs")
}

// CopyObjects gives a repository some objects of another that borrows from it. It walks no tree, so its
// time does not depend on the repository's size.
func CopyObjects(ctx context.Context, borrower, to *Repo, ids []string) error {
	return copyPacked(ctx, borrower, to, ids, "--local")
}

func copyPacked(ctx context.Context, from, to *Repo, input []string, options ...string) error {
	packed, pack := io.Pipe()
	packing := make(chan error, 1)
	go func() {
		args := slices.Concat([]string{"pack-objects", "--quiet", "--window=0", "--compression=0", "--stdout"}, options)
		err := from.Stream(ctx, strings.Join(input, "\n")+"\n", pack, args...)
		_ = pack.Close()
		packing <- err
	}()
	unpackErr := to.pipe(ctx, packed, io.Discard, "unpack-objects", "-q")
	_ = packed.CloseWithError(unpackErr)
	return errors.Join(<-packing, unpackErr)
}
