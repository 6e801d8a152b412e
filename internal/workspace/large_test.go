package workspace

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"testing"
)

func TestALargeLooseFileIsCopiedFromTheCheckoutUnlessTheUserChangedIt(t *testing.T) {
	s := newSite(t)
	checkout := s.pool.checkout
	content := make([]byte, largeObject+1)
	_, _ = rand.Read(content)
	s.check(os.WriteFile(filepath.Join(checkout.Root, "same"), content, 0o755))
	s.sh(checkout.Root, `mkdir in; cp same in/edited; cp same deleted; touch -t 200101010000 same
		git -c core.compression=0 add .; git commit -qm Large; echo mine >>in/edited; rm deleted`)
	var err error
	s.view.Head, err = checkout.Head(t.Context())
	s.check(err)
	s.view.Tree, err = checkout.Tree(t.Context(), s.view.Head.Commit)
	s.check(err)

	w := s.lease("run")
	s.sh(w.Root, "test -x same; cmp same in/edited; cmp same deleted; cmp same "+filepath.Join(checkout.Root, "same"))
	info, err := os.Stat(filepath.Join(w.Root, "same"))
	s.check(err)
	if info.ModTime().Year() != 2001 {
		t.Error("git wrote the file that could have been copied")
	}
}
