package codebase

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gatekeeper/internal/config"
	"gatekeeper/internal/index"
	"gatekeeper/internal/text"
)

// indexed writes files into a folder, and opens its index.
func indexed(t *testing.T, root string, files map[string]string) *index.Index {
	t.Helper()
	for name, content := range files {
		if err := text.WriteFile(filepath.Join(root, name), []byte(content)); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("GATEKEEPER_HOME", t.TempDir())
	home, err := config.FindHome()
	if err != nil {
		t.Fatal(err)
	}
	ix, err := index.Open(t.Context(), index.Options{Home: home, Dir: root, NoSearch: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(ix.Close)
	return ix
}

func TestEverySignCanBeUsed(t *testing.T) {
	topics := []topic{
		errorHandling, components, state, async, stores, outsideCalls, formats, events, frameworks, mocking, endToEnd,
	}
	for _, all := range signs() {
		for _, s := range all {
			if s.then != nil {
				s.then()
			}
			if !slices.Contains(topics, s.topic) || len(s.modules)+len(s.needles) == 0 {
				t.Errorf("%+v", s)
			}
		}
	}
}

func TestRelevantIsFreshAndKeepsToTheStep(t *testing.T) {
	root := t.TempDir()
	ix := indexed(t, root, map[string]string{
		"go.mod":          "module m\nrequire (\n\tx.io/used v1.2.3\n\tx.io/other v1.0.0\n)\n",
		"pay/pay.go":      "package pay\nimport \"x.io/used\"\n// FIXME: OLD\nfunc Pay() { used.Do() }\n",
		"pay/pay_test.go": "package pay\nimport \"testing\"\nfunc TestPay(t *testing.T) {}\n",
		"mail/mail.go":    "package mail\n// FIXME: ELSEWHERE\nfunc Send() {}\n",
	})
	check := func(ix *index.Index, want, unwanted string) {
		t.Helper()
		got := fmt.Sprint(Relevant(ix, "Round refunds down", []string{"pay/pay.go", "new.go"}, nil))
		for word := range strings.FieldsSeq(want + " " + unwanted) {
			if strings.Contains(got, word) != slices.Contains(strings.Fields(want), word) {
				t.Errorf("wrong about %s in:\n%s", word, got)
			}
		}
	}
	check(ix, "OLD pay_test.go v1.2.3", "ELSEWHERE x.io/other")

	_, err := Update(t.Context(), ix, Options{Explain: func(context.Context, []Question) (map[string]string, error) {
		return map[string]string{Architecture: "LEDGER is in `pay/pay.go:4`.\n\nPOSTMAN is in `mail/mail.go:3`."}, nil
	}})
	name := Folder + "/PATTERNS.md"
	stored, readErr := os.ReadFile(filepath.Join(root, name))
	if err != nil || readErr != nil {
		t.Fatal(err, readErr)
	}
	notes := "\nRefunds round to CENTS.\n\n" + strings.Repeat("UNRELATED words about mail. ", 80)
	check(indexed(t, root, map[string]string{name: string(stored) + notes}), "LEDGER CENTS", "POSTMAN UNRELATED")
	check(indexed(t, root, map[string]string{"pay/pay.go": "package pay\n// FIXME: NEW\n"}), "NEW CENTS", "OLD LEDGER")
}
