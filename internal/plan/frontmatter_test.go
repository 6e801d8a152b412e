package plan

import (
	"strings"
	"testing"
)

func TestFrontMatterIsDecodedKeyByKey(t *testing.T) {
	for frontMatter, want := range map[string]string{
		"---\ntitle: \"Say \\\"hi\\\"\" # A remark\n---":               `Say "hi"`,
		"---\ntitle: 'It''s done'\nabout: not: YAML\n---":              "It's done",
		"---\ntitle: >\n  Over two\n  lines\n\nstep_level: 2\n---":     "Over two lines",
		"---\ntitle: Fix #12\n---":                                     "Fix #12",
		"---\ntitle: Auth: part two\n---":                              "Auth: part two",
		"---\ntitle: Mine\nlast updated: today\n---":                   "Mine",
		"---\ntitle: Mine\nlast updated: today\nabout: not: YAML\n---": "Mine",
		"---\n\"title\": Quoted key\n---":                              "Quoted key",
		"---\ntitle: Mine\nabout: \"It has a\ntitle: inside\"\n---":    "Mine",
		"---\ntitle:Tight\n---":                                        "Tight",
		"+++\ntitle = \"Caf\\u00e9\"\n+++":                             "Café",
	} {
		p, err := Parse(frontMatter+"\n## Step 1: A\nDo it.\n", "plan.md")
		if err != nil || p.Title != want {
			t.Errorf("%q: got %+v, %v, want %q", frontMatter, p, err, want)
		}
	}
}

func TestHugeFrontMatterIsRefused(t *testing.T) {
	source := "---\nlist: [" + strings.Repeat("a,", maxFrontMatter/2) + "]\n---\n## Step 1: A\nDo it.\n"
	if _, err := Parse(source, "plan.md"); err == nil ||
		!strings.HasPrefix(err.Error(), "plan.md has over 1 MB of front matter") {
		t.Errorf("got %v", err)
	}
	if _, err := ParseTemplate("huge", source); err != nil {
		t.Errorf("as a template, before it is filled: %v", err)
	}
}
