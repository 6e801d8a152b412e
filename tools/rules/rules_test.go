package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"

	gitleaks "github.com/zricethezav/gitleaks/v8/config"
	"github.com/zricethezav/gitleaks/v8/detect"

	"gatekeeper/internal/secret"
)

func TestTheEmbeddedRulesAreThoseOfGitleaks(t *testing.T) {
	packed, err := os.ReadFile("../../" + packedRules)
	if err != nil {
		t.Fatal(err)
	}
	source, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(source); err != nil || string(got) != gitleaks.DefaultConfig {
		t.Errorf("gitleaks.toml.gz is stale (%v); run go generate", err)
	}
}

// example writes a random text that a pattern is likely to match.
func example(random *rand.Rand, re *syntax.Regexp, out *strings.Builder) {
	least, most := 1, 1
	switch re.Op {
	case syntax.OpLiteral:
		literal := string(re.Rune)
		if re.Flags&syntax.FoldCase != 0 && random.IntN(2) == 0 {
			literal = strings.ToLower(literal)
		}
		out.WriteString(literal)
	case syntax.OpCharClass:
		var ascii []rune
		for i := 0; i < len(re.Rune); i += 2 {
			for c := max(re.Rune[i], '\t'); c <= min(re.Rune[i+1], '~'); c++ {
				ascii = append(ascii, c)
			}
		}
		if len(ascii) > 0 {
			out.WriteRune(ascii[random.IntN(len(ascii))])
		}
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		out.WriteByte(byte('a' + random.IntN(26)))
	case syntax.OpAlternate:
		example(random, re.Sub[random.IntN(len(re.Sub))], out)
		return
	case syntax.OpStar, syntax.OpQuest:
		least = 0
	case syntax.OpPlus:
		most = 30
	case syntax.OpRepeat:
		if least, most = re.Min, min(re.Max, re.Min+20); re.Max < 0 {
			most = re.Min + 20
		}
	}
	for range least + random.IntN(most-least+1) {
		for _, sub := range re.Sub {
			example(random, sub, out)
		}
	}
}

func TestScanFindsWhatTheDetectorOfGitleaksDoes(t *testing.T) {
	reference, err := detect.NewDetectorDefaultConfig()
	if err != nil {
		t.Fatal(err)
	}
	reference.IgnoreGitleaksAllow = true
	files := []string{
		"", "main.go", "site/index.php", "main.tf", "deploy.yaml", "nuget.config", "keys/client.p12", "go.sum", "recipe.bb",
	}
	around := [][2]string{
		{"", ""}, {"first\nauth_token = \"", "\"\nlast"}, {"x: ", " # gitleaks:allow"}, {"RUN --mount=type=secret,", ""},
		{"LICENSE = \"MIT\" ", ""}, {"import { a } from 'b'; ", "\r"},
	}
	random, fired := rand.New(rand.NewPCG(1, 2)), map[string]bool{}
	compare := func(file, content string) {
		var want, got []string
		for _, found := range reference.Detect(detect.Fragment{FilePath: file, Raw: content}) { //nolint:staticcheck // Version 8 takes no other type.
			want, fired[found.RuleID] = append(want, fmt.Sprintf("%s %q", found.RuleID, found.Secret)), true
		}
		for _, found := range secret.Scan(file, content) {
			got = append(got, fmt.Sprintf("%s %q", found.Rule, found.Value))
		}
		slices.Sort(want)
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("in %q, %q\n got %s\nwant %s", file, content, got, want)
		}
	}
	for _, between := range []string{"", "---\n"} {
		compare("deploy.yaml", "kind: Secret\n"+between+"data:\n  password: "+strings.Repeat("cXo4", 5)+"\n")
	}
	for _, r := range reference.Config.GetOrderedRules() {
		if r.Regex == nil {
			continue
		}
		parsed, _ := syntax.Parse(r.Regex.String(), syntax.Perl)
		rounds := 2 * len(files)
		if len(r.Allowlists) > 0 {
			rounds *= 10
		}
		for round := range rounds {
			var made strings.Builder
			example(random, parsed, &made)
			file, ends := files[round%len(files)], around[random.IntN(len(around))]
			content := ends[0] + made.String() + ends[1] + "\n"
			if round%2 == 1 {
				content = strings.Join(r.Keywords, " ") + "\n" + content
			}
			compare(file, content)
		}
	}
	for _, r := range reference.Config.GetOrderedRules() {
		if !fired[r.RuleID] {
			t.Errorf("no example set off %s", r.RuleID)
		}
	}
}
