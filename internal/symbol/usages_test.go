package symbol

import (
	"slices"
	"strings"
	"testing"

	"gatekeeper/internal/index"
)

func TestUsagesHaveEveryCallThatGitGrepFinds(t *testing.T) {
	p := newProject(t, "calls.txtar", "")
	p.write("big.js", strings.Repeat("// Filler.\n", 2000)+"formatPrice(10)\n")
	p.git("add", "big.js")
	f := p.finder(false)
	for query, name := range map[string]string{"formatPrice": "formatPrice", "Till.round": "round"} {
		found := p.only(f, query)
		all := slices.Concat(found.Usages, f.Possible([]Found{found}))
		listed := placesOf(all)
		for line := range strings.Lines(p.git("grep", "--line-number", "--extended-regexp", name+`(\?\.)?\(`, "--", ":!.env", ":!src/lib/money.ts")) {
			fields := strings.SplitN(line, ":", 3)
			if !slices.Contains(listed, fields[0]+":"+fields[1]) {
				t.Errorf("%s lacks %s", query, line)
			}
		}
		leaks := func(u index.Usage) bool { return u.Path == ".env" || strings.Contains(u.Context, "EXCLUDED-TEXT") }
		if slices.ContainsFunc(all, leaks) {
			t.Errorf("%s shows what is secret or excluded: %+v", query, all)
		}
	}
	possible := f.Possible([]Found{p.only(f, "Till.round")})
	if last := possible[len(possible)-1]; last.Path != "src/typed.ts" || !strings.Contains(last.Other, "Cart.round") {
		t.Errorf("a call of another type's method is not last and marked: %+v", possible)
	}
}

func TestComponentsDeclareAndUse(t *testing.T) {
	p := newProject(t, "calls.txtar", "")
	f := p.finder(false)
	for query, want := range map[string][]string{
		"formatPrice":  {"page.html:1", "src/Cost.svelte:2", "src/Cost.svelte:3", "src/Price.vue:3", "src/Price.vue:6", "src/Price.vue:7"},
		"onlyInMarkup": {"src/Cost.svelte:2", "src/Cost.svelte:5"},
		"save":         {"src/Price.vue:3"},
	} {
		if found := p.only(f, query); !slices.Equal(placesOf(found.Usages), want) || found.References != len(want) {
			t.Errorf("%s is used at %v, want %v", query, placesOf(found.Usages), want)
		}
	}
	if named, _ := f.Named(t.Context(), "commentedOut"); len(named) > 0 {
		t.Errorf("a script in a comment was read: %+v", named)
	}
	if got := p.only(f, "src/Price.vue:formatPrice:7"); got.Path != "src/lib/money.ts" ||
		got.Provenance() != "From the index." {
		t.Errorf("with no server, a use leads to %+v", got)
	}
}
