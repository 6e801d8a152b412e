package secret

import (
	"compress/gzip"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
)

func TestEveryPartOfTheRulesIsUnderstood(t *testing.T) {
	source, err := gzip.NewReader(strings.NewReader(packedRules))
	if err != nil {
		t.Fatal(err)
	}
	meta, err := toml.NewDecoder(source).Decode(new(ruleSet))
	if err != nil {
		t.Fatal(err)
	}
	for _, key := range meta.Undecoded() {
		if !slices.Contains([]string{"title", "minVersion", "description"}, key[len(key)-1]) {
			t.Errorf("the rules have a key that scan ignores: %s", key)
		}
	}
	for _, r := range rules().Rules {
		if strings.Contains(r.ID, "generic") && r.ID != genericRule {
			t.Errorf("%s is a generic rule that scan does not know as one", r.ID)
		}
	}
}
