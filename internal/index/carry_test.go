package index

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gatekeeper/internal/config"
)

func (p project) carriedLinks() (*Index, [][]link) {
	ix := must(Open(p.Context(), Options{Home: p.home, Dir: p.dir, CarryLinks: true}))(p.T)
	p.Cleanup(ix.Close)
	return ix, ix.links()
}

func TestCarriedLinksFollowEdits(t *testing.T) {
	files := languages(t)
	files["shop/go.mod"] = "module shop\n"
	files["shop/cart/cart.go"] = "package cart\ntype Cart struct{}\nfunc (Cart) Total() int { return 0 }\nfunc New() Cart { return Cart{} }\n"
	files["shop/cart/cart_test.go"] = "package cart\nfunc check() { New().Total(); Discount() }\n"
	files["shop/main.go"] = "package main\nimport \"shop/cart\"\nfunc main() { c := cart.New(); c.Total(); cart.Tax() }\n"
	p := newProject(t, files)
	p.carriedLinks()
	const bag = "package cart\ntype Bag struct{}\nfunc (Bag) Total() int { return 1 }\ntype Cart struct{}\nfunc (Cart) Total() int { return 0 }\n"
	for _, edit := range []struct{ what, file, body string }{
		{"symbols move down", "shop/cart/cart.go", bag + "func New() Cart { return Cart{} }\n"},
		{"a result changes type", "shop/cart/cart.go", bag + "func New() Bag { return Bag{} }\n"},
		{"a file declares what its neighbour calls", "shop/cart/a.go", "package cart\nfunc Discount() {}\n"},
		{"a file declares what an importer calls", "shop/cart/a.go", "package cart\nfunc Tax() {}\nfunc Discount() {}\n"},
		{"a file goes", "shop/cart/a.go", ""},
		{"the module is renamed", "shop/go.mod", "module store\n"},
	} {
		if p.write(edit.file, edit.body); edit.body == "" {
			p.check(os.Remove(filepath.Join(p.dir, edit.file)))
		}
		ix, carried := p.carriedLinks()
		for file, want := range (project{t, p.dir, config.HomeAt(t.TempDir())}).open().links() {
			if !slices.Equal(carried[file], want) {
				t.Errorf("after %s, %s has the links %v, want %v", edit.what, ix.files[file].Path, carried[file], want)
			}
		}
	}
}

func TestCarriedLinksAreNotTakenForExact(t *testing.T) {
	files := languages(t)
	files["far/deep/sum.ts"] = "export const one = 1\n"
	files["far/middle/index.ts"] = "export * from '../deep/sum'\n"
	files["far/user/app.ts"] = "import { total } from '../middle'\ntotal()\n"
	p := newProject(t, files)
	p.carriedLinks()
	p.write("far/deep/sum.ts", "export function total() {}\n")
	ix, carried := p.carriedLinks()
	app, _ := ix.position("far/user/app.ts")
	if len(carried[app]) > 0 {
		t.Error("a file that the edit reaches only through a re-export was resolved again")
	}
	if len(p.open().links()[app]) == 0 {
		t.Error("an index that does not carry links lacks the use of total")
	}
}
