package memory

import (
	"testing"

	"gatekeeper/internal/config"
	"gatekeeper/internal/index/embed"
	"gatekeeper/internal/record"
)

func TestWithAModelAMemoryIsFoundByItsMeaningOrItsWords(t *testing.T) {
	home, settings := config.HomeAt(t.TempDir()), config.DefaultIndex()
	memories := []*record.Memory{{Text: "Pay the bank"}, {Text: "Start the car engine"}, {Text: "Send a letter by zqx"}}
	if found := Search(home, settings, memories, "automobile", 1); len(found) > 0 {
		t.Errorf("with no model, found %q", found[0].Text)
	}
	if err := embed.Install(home.ModelFile(), "../index/embed/testdata/half", "half"); err != nil {
		t.Fatal(err)
	}
	for query, want := range map[string]int{"money": 0, "automobile": 1, "zqx": 2} {
		if found := Search(home, settings, memories, query, 1); len(found) != 1 || found[0] != memories[want] {
			t.Errorf("%q finds %v, want %q", query, found, memories[want].Text)
		}
	}
}
