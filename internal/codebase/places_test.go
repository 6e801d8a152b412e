package codebase

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

// documented returns the text of all the documents of some files.
func documented(t *testing.T, root string, files map[string]string) (all string) {
	if _, err := Update(t.Context(), indexed(t, root, files), Options{}); err != nil {
		t.Fatal(err)
	}
	documents, err := Read(root)
	if err != nil {
		t.Fatal(err)
	}
	for _, d := range documents {
		all += d.Markdown
	}
	return all
}

func TestDocumentsSayWhereAThingIsAddedAndWhatToImitate(t *testing.T) {
	files := map[string]string{
		"shop/__init__.py": "VERSION = 1\n", "shop/base.py": "class Payment:\n    pass\n", "shop/pay/__init__.py": "\n",
		"tests/test_card.py": "def test_card():\n    pass\n", "migrations/001_start.sql": "", "migrations/002_more.sql": "",
	}
	for _, name := range []string{"bank", "card", "cash", "mock"} {
		files["shop/pay/"+name+".py"] = fmt.Sprintf("from shop.base import Payment\n\nclass By%s(Payment):\n    pass\n", name)
		files["shop/registry.py"] += fmt.Sprintf("from shop.pay.%s import By%[1]s\n", name)
	}
	got := documented(t, t.TempDir(), files)
	for _, want := range []string{
		"| A kind of `Payment` (`shop/base.py:1`) | `shop/pay` | `shop/pay/card.py:3` | `shop/registry.py:2` |",
		"| A migration | `migrations` | `migrations/002_more.sql:1` |",
		"| `shop/pay` | `shop/pay/card.py` | `tests/test_card.py` |",
		"`shop/__init__.py:1`: the package `shop`",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("want %s in:\n%s", want, got)
		}
	}
}

// In each project the first test passes and the second fails, so a command that passes ran one alone.
func TestTheCommandForOneTestRunsJustThatTest(t *testing.T) {
	for program, c := range map[string]struct {
		files map[string]string
		ran   string
	}{
		"go": {map[string]string{
			"api/go.mod":        "module api\n",
			"api/pay/a_test.go": "package pay\nimport \"testing\"\n/*\nfunc TestGone(t *testing.T) {}\n*/\nfunc TestPay(t *testing.T) {}\nfunc TestPayMore(t *testing.T) { t.Fail() }\n",
		}, "api/pay\t"},
		"python": {map[string]string{
			"tests/test_a.py": "import unittest\nclass Pay(unittest.TestCase):\n    def test_one(self): pass\n    def test_two(self): self.fail()\n",
		}, "Ran 1 test"},
		"pytest": {map[string]string{"tests/test_a.py": "def test_one(): pass\ndef test_one_more(): assert False\n"}, "1 passed"},
		"node": {map[string]string{
			"a.test.mjs": "import test from 'node:test'\ntest('pays a bill', () => {})\ntest('other', () => { throw 1 })\n",
		}, "pass 1"},
	} {
		if _, err := exec.LookPath(program); err != nil {
			t.Logf("not run: %v", err)
			continue
		}
		root := t.TempDir()
		_, rest, _ := strings.Cut(documented(t, root, c.files), "## Running one test\n\n- `")
		command, _, _ := strings.Cut(rest, "`")
		cmd := exec.Command("sh", "-c", command)
		cmd.Dir = root
		if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), c.ran) ||
			strings.Contains(string(out), "no tests") {
			t.Errorf("%s: %q: %v\n%s", program, command, err, out)
		}
	}
}
