package main

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/tiktoken-go/tokenizer/codec"

	"gatekeeper/internal/index/tokens"
)

// The reference ends a piece at the first line break of these, where tiktoken's pattern takes the last.
var spacedBlankLine = regexp.MustCompile(`[\r\n][\s\pZ\x85]*[\t\pZ\x85][\r\n]+`)

func TestCountsAreThoseOfTiktoken(t *testing.T) {
	reference := codec.NewO200kBase()
	compare := func(s string) {
		t.Helper()
		s = spacedBlankLine.ReplaceAllString(s, "\n")
		if want, err := reference.Count(s); err != nil || tokens.Count(s) != want {
			t.Fatalf("%.300q has %d tokens, want %d (%v)", s, tokens.Count(s), want, err)
		}
	}
	bits := []string{
		"a", "the", "Parse", "HTTP", "é", "Ж", "жук", "ǅ", "ʰ", "語", "です", "\u0301",
		"ा", "1", "2024", "½", "٣", "😀", "_", "/", ".", "->", "'", "'s", "'LL", "'re",
		" ", "  ", "\t", "\n", "\r\n", "\u00a0", "\u3000", "\u0085", "\x00",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		var s strings.Builder
		for range random.IntN(10) {
			s.WriteString(bits[random.IntN(len(bits))])
		}
		compare(s.String())
	}
	sources := os.DirFS("../../internal/index")
	names, _ := fs.Glob(sources, "*.go")
	for _, name := range names {
		source, _ := fs.ReadFile(sources, name)
		compare(string(source))
	}
}

// longestPiece is where Count cuts a run.
const longestPiece = 512

func TestLongRunsAreCountedClosely(t *testing.T) {
	for _, unit := range []string{"a", " ", "=", "語", "xyzzy"} {
		s := strings.Repeat(unit, 20_000)
		want, _ := codec.NewO200kBase().Count(s)
		if got := tokens.Count(s); got < want*99/100 || got > want+2*len(s)/longestPiece {
			t.Errorf("a run of %q has %d tokens, want about %d", unit, got, want)
		}
	}
}
