package index

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gatekeeper/internal/index/embed"
	"gatekeeper/internal/index/syntax"
	"gatekeeper/internal/index/tokens"
)

func TestRankingRules(t *testing.T) {
	ix := newProject(t, map[string]string{
		"http/parse.go":      "package http\n\n// ParseHTTPRequest reads one.\nfunc ParseHTTPRequest() {}\n",
		"http/serve.go":      "package http\n\nfunc serve() {\n\tParseHTTPRequest()\n\tParseHTTPRequest()\n}\n",
		"http/parse_test.go": "package http\n\nfunc TestParseHTTPRequest() {\n\tParseHTTPRequest()\n\tParseHTTPRequest()\n}\n",
		"billing/invoice.py": "def total():\n    return retry_limit\n",
		"mail/send.py":       "def total():\n    return 'the invoice is retried'\n",
		"README.md":          "Requests are parsed. 请求解析失败\n",
		"schema.sql":         "create table customers (id int);\n",
	}).open()
	for query, want := range map[string]string{
		"ParseHTTPRequest":                      "http/parse.go",
		"parsing http requests":                 "http/parse.go",
		"parse_http_request":                    "http/parse.go",
		"invoice total":                         "billing/invoice.py",
		"mail: wrong total":                     "mail/send.py",
		"retry limit":                           "billing/invoice.py",
		"describe ParseHTTPRequest (README.md)": "README.md",
		"customer":                              "schema.sql",
		"解析":                                    "README.md",
		"the":                                   "mail/send.py",
	} {
		if got := ranked(t, ix, Query{Text: query}); len(got) == 0 || got[0] != want {
			t.Errorf("%q ranks %q, want %s first", query, got, want)
		}
	}
	for query, want := range map[string]string{"ParseHTTPRequest": "http/serve.go", "a test of ParseHTTPRequest": "http/parse_test.go"} {
		if got := ranked(t, ix, Query{Text: query}); got[1] != want {
			t.Errorf("%q ranks %q, want %s second", query, got, want)
		}
	}
	if got := ranked(t, ix, Query{Text: "zebra"}); got != nil {
		t.Errorf("a word that is nowhere ranks %q", got)
	}
	first := must(ix.RankFiles(Query{Text: "ParseHTTPRequest"}))(t)[0]
	if !slices.Contains(first.Reasons, "declares ParseHTTPRequest") || len(first.Places) == 0 ||
		first.Places[0].First != 3 {
		t.Errorf("the first file is %+v", first)
	}
}

func TestImportsRankFilesThatShareNoWord(t *testing.T) {
	ix := newProject(t, map[string]string{
		"checkout.ts": "import { r } from './a'\nexport function checkout() {}\n",
		"a.ts":        "export const r = 1\n",
		"b.ts":        "export const r = 1\n",
	}).open()
	got := must(ix.RankFiles(Query{Text: "checkout"}))(t)
	if len(got) != 2 || got[1].Path != "a.ts" || got[1].Reasons[0] != "imported by checkout.ts" {
		t.Errorf("got %+v", got)
	}
}

func TestHistoryRanksFilesThatShareNoWord(t *testing.T) {
	p := newProject(t, nil)
	p.git("init", "--quiet")
	for i, message := range []string{"Stop the flicker on resize", "", "Round prices down", "Less flicker"} {
		p.write(fmt.Sprintf("f%d é.go", i%3), fmt.Sprint("package p // ", i))
		p.commit(message)
		p.commit("An empty commit")
		p.open()
	}
	for query, want := range map[string]string{"it flickers again": "f0 é.go", "price rounding": "f2 é.go"} {
		fresh := newProject(t, nil)
		fresh.dir = p.dir
		for _, ix := range []*Index{p.open(), fresh.open()} {
			if got := ranked(t, ix, Query{Text: query}); !slices.Equal(got, []string{want}) {
				t.Errorf("%q ranks %q, want %s", query, got, want)
			}
			if got := ranked(t, ix, Query{Text: query, Without: []Evidence{ByHistory}}); got != nil {
				t.Errorf("without history, %q ranks %q", query, got)
			}
		}
	}
}

func TestMeaningFindsWhatWordsCannot(t *testing.T) {
	p := newProject(t, map[string]string{
		"a.go": "package a\n\nfunc startCarEngine() {}\n",
		"b.go": "package a\n\nfunc payBankCash() {}\n",
		"c.go": "package a\n\nfunc sendLetter() {}\n",
	})
	if got := must(p.open().Search(Query{Text: "automobile"}))(t); len(got) != 0 {
		t.Fatalf("with no model, got %+v", got)
	}
	p.check(embed.Install(p.home.ModelFile(), "embed/testdata/half", "half"))
	ix := p.open()
	for query, want := range map[string]string{"automobile": "startCarEngine", "money": "payBankCash", "mail": "sendLetter", "sendLetter": "sendLetter"} {
		if got := must(ix.Search(Query{Text: query}))(t); len(got) == 0 || got[0].Symbol != want || ix.parsed != 0 {
			t.Errorf("%q finds %+v, want %s first", query, got, want)
		}
	}
}

func TestChunksAndOptions(t *testing.T) {
	const sum = "def %s(rows):\n    result = 0\n    for row in rows:\n        result += row.amount\n    return result\n"
	ix := newProject(t, map[string]string{
		"a.py":      "import os\n\n\nclass Ledger:\n    size = 1\n\n    # The amount owed.\n    def owed(self):\n        return self.amount\n\n\n" + fmt.Sprintf(sum, "total"),
		"lib/b.py":  fmt.Sprintf(sum, "add_up"),
		"notes.txt": strings.Repeat("filler\n", 200) + "amount\n",
	}).open()
	places := func(q Query) string {
		var found []string
		for _, m := range must(ix.Search(q))(t) {
			found = append(found, fmt.Sprintf("%s:%d-%d %s", m.Path, m.Line, m.EndLine, m.Symbol))
		}
		slices.Sort(found)
		return strings.Join(found, ", ")
	}
	like := must(ix.Excerpt("a.py", 12, 16))(t)
	for _, c := range []struct {
		Query
		want string
	}{
		{Query{Text: "amount", Languages: []syntax.Language{syntax.Python}}, "a.py:12-16 total, a.py:7-9 Ledger.owed, lib/b.py:1-5 add_up"},
		{Query{Text: "amount", Globs: []string{"*.txt"}}, "notes.txt:171-201 "},
		{Query{Text: "amount", Globs: []string{"lib"}}, "lib/b.py:1-5 add_up"},
		{Query{Text: "amount owed", Limit: 1}, "a.py:7-9 Ledger.owed"},
		{Query{Text: "amount owed", Threshold: 0.6}, "a.py:7-9 Ledger.owed"},
		{Query{Like: &like, Limit: 1}, "lib/b.py:1-5 add_up"},
	} {
		if got := places(c.Query); got != c.want {
			t.Errorf("%+v finds %q, want %q", c.Query, got, c.want)
		}
	}
	m := must(ix.Search(Query{Text: "owed", Context: 2}))(t)[0]
	if got := fmt.Sprintf("%v %q %q", m.Highlights, m.Before, m.After); got != `[{7 18 owed} {8 9 owed}] ["    size = 1" ""] ["" ""]` {
		t.Errorf("got %s", got)
	}
}

func TestAnyTextIsAQuery(t *testing.T) {
	p := newProject(t, languages(t))
	p.check(embed.Install(p.home.ModelFile(), "embed/testdata/half", "half"))
	ix := p.open()
	pieces := rapid.SliceOf(rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"Open", "disk", "`", "\"", "AND", "NEAR(", "*", "-", ".", "::",
		": ", " ", "\n", "_", "\xff", "\x00", "../", "main.go", "file",
	})))
	for seed := range 300 {
		query := strings.Join(pieces.Example(seed), "")
		previous := 1.0
		for _, m := range must(ix.Search(Query{Text: query, Limit: 5}))(t) {
			if !(m.Score > 0 && m.Score <= previous) {
				t.Fatalf("%q has the score %v after %v", query, m.Score, previous)
			}
			previous = m.Score
		}
		for _, f := range must(ix.RankFiles(Query{Text: query}))(t) {
			if !(f.Score > 0 && f.Score <= 1) || len(f.Reasons) == 0 {
				t.Fatalf("%q ranks %+v", query, f)
			}
		}
		ix.Symbols(query)
	}
}

func TestMapKeepsItsBudget(t *testing.T) {
	ix := newProject(t, languages(t)).open()
	for budget := 1; budget < 1200; budget += 1 + budget/8 {
		o := MapOptions{
			Tokens:    budget,
			NamesOnly: budget%2 == 0,
			Docs:      budget%3 == 0,
			Focus:     []string{"", "cart total", "zebra"}[budget%5%3],
		}
		m := must(ix.Map(o))(t)
		if n := tokens.Count(m.Text); n > budget || n != m.Tokens || budget > 50 && n < budget*8/10 {
			t.Errorf("%+v gives %d tokens, and says %d", o, n, m.Tokens)
		}
	}
	golden(t, "map.golden", must(ix.Map(MapOptions{Tokens: 200, Docs: true, Focus: "the cart's total"}))(t).Text)
}

func TestMapRanksByUseAndFocus(t *testing.T) {
	files := map[string]string{
		"zcore.py": "def unused(): pass\ndef popular(): pass\n", "lonely.py": "def export_report(): pass\n",
	}
	for i := range 8 {
		files[fmt.Sprintf("user%d.py", i)] = "from zcore import popular\ndef run(): popular()\n"
	}
	ix := newProject(t, files).open()
	for focus, want := range map[string]string{"": "zcore.py\n- def popular()", "exporting reports": "lonely.py\n- def export_report()"} {
		if got := must(ix.Map(MapOptions{Tokens: 16, Focus: focus}))(t).Text; !strings.Contains(got, want) {
			t.Errorf("with the focus %q, the map is %q", focus, got)
		}
	}
}
