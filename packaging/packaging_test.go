package main

import (
	"strings"
	"testing"
)

func TestNoticesCoverWhatIsLinkedAndEmbedded(t *testing.T) {
	got, err := notices("..")
	if err != nil {
		t.Fatal(err)
	}
	wanted := []string{
		"\ngithub.com/spf13/cobra v", "Apache License", "The Go Authors",
		"\nhtmx\n", "\nhighlight\n", "\ngitleaks\n", "Unicode, Inc.",
	}
	packages, err := goCommand("..", "list", "-deps", "./cmd/gatekeeper")
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range packages {
		if grammar, ok := strings.CutPrefix(path, "github.com/smacker/go-tree-sitter/"); ok {
			wanted = append(wanted, "["+strings.Split(grammar, "/")[0]+"]")
		}
	}
	for _, want := range wanted {
		if !strings.Contains(string(got), want) {
			t.Errorf("the notices lack %q", want)
		}
	}
	if strings.Contains(string(got), "github.com/chromedp/") {
		t.Error("the notices have a module that only tests use")
	}
}

func TestManPagesHaveFlagsExamplesAndTheVersion(t *testing.T) {
	pages := manPages("v1.2.3")
	for name, wanted := range map[string][]string{
		"gatekeeper":          {".TH GATEKEEPER 1", "gatekeeper-plan-show(1)"},
		"gatekeeper-plan-new": {`"gatekeeper v1.2.3"`, ".TP\n\\fB-t, --template TEMPLATE", "gatekeeper plan new login"},
	} {
		for _, want := range wanted {
			if page := string(pages["share/man/man1/"+name+".1"]); !strings.Contains(page, want) {
				t.Errorf("%s lacks %q:\n%s", name, want, page)
			}
		}
	}
}
