package index

import (
	"slices"
	"testing"
)

func TestAFileIsTiedToItsClosestTestAndToWhatItUses(t *testing.T) {
	ix := newProject(t, map[string]string{
		"go.mod":                "module shop\n",
		"money/money.go":        "package money\nfunc Cents() int { return 0 }\n",
		"cart/cart.go":          "package cart\nimport \"shop/money\"\nfunc Total() int { return money.Cents() }\nfunc Empty() {}\n",
		"cart/tax.go":           "package cart\nfunc Tax() {}\n",
		"cart/unused.go":        "package cart\nfunc Cents() {}\n",
		"cart/all_test.go":      "package cart\nfunc check() { Total(); Empty(); Tax() }\n",
		"cart/cart_test.go":     "package cart\nfunc checkCart() { Total() }\n",
		"money/unused_test.go":  "package money\nfunc check() { Cents() }\n",
		"pkg/__init__.py":       "from .notes import save_note\n",
		"pkg/notes.py":          "def save_note():\n    pass\n",
		"tests/test_storage.py": "import pkg\n\ndef test_it():\n    pkg.save_note()\n",
	}).open()
	for file, want := range map[string]string{
		"cart/cart.go":   "cart/cart_test.go", // Another uses more of it.
		"cart/tax.go":    "cart/all_test.go",
		"cart/unused.go": "", // One is named after it, and calls another Cents.
		"pkg/notes.py":   "tests/test_storage.py",
	} {
		if got := must(ix.TiesOf(file))(t).Test; got != want {
			t.Errorf("%s is tested by %q, want %q", file, got, want)
		}
	}
	callsCents := func(e Edge) bool { return e.To == "money/money.go" && slices.Equal(e.Symbols, []string{"Cents"}) }
	if edges := must(ix.TiesOf("cart/cart.go"))(t).Dependencies; !slices.ContainsFunc(edges, callsCents) {
		t.Errorf("got the edges %v", edges)
	}
}
