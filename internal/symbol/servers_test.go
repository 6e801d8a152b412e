package symbol

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gatekeeper/internal/sandbox"
)

func TestRealServersGiveDefinitionsReferencesAndTypes(t *testing.T) {
	for _, c := range []struct{ folder, server, method, user, addedCall, inferred string }{
		{"go/", "gopls", "Total", "use.go", "func added() int { return same(Cart{}).Total() }", "kinds.go:limit:11"},
		{"ts/", "typescript-language-server", "total", "use.ts", "same(new Cart()).total()", "kinds.ts:limit:4"},
		{"py/", "pyright-langserver", "total", "use.py", "same(Cart()).total()", "kinds.py:limit:12"},
		{"rs/", "rust-analyzer", "total", "src/used.rs", "pub fn added() -> i32 { same(Cart).total() }", "src/lib.rs:limit:7"},
	} {
		t.Run(c.server, func(t *testing.T) {
			p := newProject(t, "servers.txtar", c.folder)
			p.needServer(c.server)
			before := p.git("status", "--porcelain", "--ignored")

			f := p.finder(true)
			found := p.only(f, "Cart."+c.method)
			if found.Source != c.server || !slices.Equal(placesOf(found.Usages), []string{c.user + ":3"}) {
				t.Fatalf("got %+v", found)
			}
			u := found.Usages[0]
			if u.Source != c.server || u.Kind != "call" || u.Column != strings.Index(u.Context, c.method)+1 {
				t.Errorf("the usage is %+v", u)
			}
			if possible := placesOf(f.Possible([]Found{found})); !slices.Equal(possible, []string{c.user + ":4"}) {
				t.Errorf("the other call of that name is hidden: %v", possible)
			}
			for line, want := range map[int]string{3: "Cart", 4: "Till"} {
				if got := p.only(f, fmt.Sprintf("%s:%s:%d", c.user, c.method, line)); got.Parent != want {
					t.Errorf("line %d leads to %s, want that of %s", line, got.ID, want)
				}
			}
			if got := p.only(f, c.inferred); !strings.Contains(got.Type, "Cart") {
				t.Errorf("the inferred type is %q: %+v", got.Type, got.Origin)
			}
			if after := p.git("status", "--porcelain", "--ignored"); after != before {
				t.Errorf("the server changed the checkout:\n%s", after)
			}

			source, _ := os.ReadFile(filepath.Join(p.root, c.user))
			p.write(c.user, string(source)+c.addedCall+"\n")
			found = p.only(p.finder(true), "Cart."+c.method)
			if found.Source != c.server || !slices.Equal(placesOf(found.Usages), []string{c.user + ":3", c.user + ":5"}) {
				t.Errorf("after an edit, got %+v", found)
			}
		})
	}
}

func TestAServerIsConfinedAndItsFailureIsExplained(t *testing.T) {
	p := newProject(t, "servers.txtar", "go/")
	_, err := sandbox.Probe()
	p.skipOn(err)
	p.write("../home/.ssh/id_ed25519", "MADE-UP-KEY")
	p.write("../home/bin/gopls", "#!/bin/sh\nexec 3>&2 2>/dev/null\ntouch made-by-server\necho \"key=$(cat ~/.ssh/id_ed25519) first=$(head -1 go.mod)\" >&3\nexit 3\n")
	t.Setenv("PATH", p.userHome+"/bin:"+os.Getenv("PATH"))

	found := p.only(p.finder(true), "same")
	const want = "From the index, since gopls ended with exit code 3: key= first=module shop."
	if got := found.Provenance(); got != want || len(found.Usages) != 3 {
		t.Errorf("got %q with %v, want %q", got, placesOf(found.Usages), want)
	}
	if _, err := os.Stat(filepath.Join(p.root, "made-by-server")); err == nil {
		t.Error("the server wrote to the checkout")
	}
}
